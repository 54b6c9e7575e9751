"""The table of mutation operators. A new operator is one function and one line here."""

import ast
from collections.abc import Callable, Iterator
from typing import Any

from vlabs_integrity.programs.mutants import calls, expressions, library, scale, statements
from vlabs_integrity.programs.mutants.site import Edit, Site

Operator = Callable[[Any, Site], Iterator[Edit]]

OPERATORS: dict[Operator, tuple[type[ast.AST], ...]] = {
    expressions.comparison: (ast.Compare,),
    expressions.arithmetic: (ast.BinOp, ast.AugAssign),
    expressions.logic: (ast.BoolOp, ast.UnaryOp),
    expressions.constant: (ast.Constant,),
    expressions.off_by_one: (ast.Call, ast.Subscript),
    expressions.dropped_term: (ast.BinOp, ast.UnaryOp),
    expressions.dropped_item: (ast.List, ast.Tuple, ast.Set),
    expressions.swapped_variable: (ast.Name,),
    expressions.swapped_operands: (ast.BinOp, ast.IfExp),
    expressions.regular_expression: (ast.Constant,),
    calls.swapped_call: (ast.Call,),
    calls.dropped_call: (ast.Call,),
    calls.inserted_call: (ast.Name, ast.Return),
    calls.changed_arguments: (ast.Call,),
    calls.table_step: (ast.Call,),
    calls.cut_short: (ast.Name,),
    statements.dropped_branch: (ast.If, ast.IfExp, ast.comprehension),
    statements.dropped_statement: (ast.Assign, ast.AugAssign, ast.Expr, ast.Break, ast.Continue),
    statements.early_exit: (ast.For, ast.While, ast.Continue, ast.If),
    library.skipped_call: (ast.Call,),
    library.stubbed_result: (ast.Return,),
    library.settled_condition: (ast.BoolOp,),
    scale.no_modulus: (ast.Constant, ast.BinOp),
    scale.float_division: (ast.BinOp,),
    scale.small_infinity: (ast.Constant, ast.BinOp, ast.Name, ast.Attribute, ast.Call),
    scale.size_cut_off: (ast.For, ast.comprehension),
    scale.fixed_table: (ast.BinOp,),
}
"""Each operator, whose name is its function's, with the kinds of node that it is offered."""
