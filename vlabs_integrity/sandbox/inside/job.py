"""The requests that a child answers. Each is a method that yields lines of JSON; `sandbox/child.py` sends them."""

import ast
import contextlib
import decimal
import functools
import json
import random
from collections.abc import Callable, Iterator
from time import process_time, thread_time
from types import CodeType
from typing import Any

from vlabs_integrity.sandbox.inside import loops, scratch, set_up, steps
from vlabs_integrity.sandbox.inside.another_day import another_day
from vlabs_integrity.sandbox.inside.encode import encode
from vlabs_integrity.sandbox.inside.functions import UNKNOWN, FunctionProgram, Surroundings
from vlabs_integrity.sandbox.inside.harvest import Recorder, parameters_of
from vlabs_integrity.sandbox.inside.hunt import HuntLimits, Known, differences
from vlabs_integrity.sandbox.inside.instrument import Instrumented, Patch
from vlabs_integrity.sandbox.inside.needs import needs_of
from vlabs_integrity.sandbox.inside.outcomes import (
    DONE,
    FAILED,
    NOT_RUN,
    OUT_OF_STEPS,
    OUTSIDE_CONTRACT,
    PYTHON_DEPTH,
    TOO_LARGE,
    allow_depth,
    allowed_depth,
    attempt,
)
from vlabs_integrity.sandbox.inside.probing import Prober
from vlabs_integrity.sandbox.inside.scans import charge_scans
from vlabs_integrity.sandbox.inside.scripts import ScriptProgram, Streams
from vlabs_integrity.sandbox.inside.suite import Suite, Wrapper
from vlabs_integrity.sandbox.inside.timing import Clock, set_timer
from vlabs_integrity.sandbox.inside.watch import Notes, watched

_REWRITES = {"scans_charged": charge_scans, "set_up_kept": set_up.keep_set_up, "loops_cut": loops.cut_loops}
_Limits = tuple[float, float, float]
"""The fields of a Clock."""
_PROBING = 100_000
_CHEAP_LOAD = 2000
"""A program that loads within these steps can be loaded anew for each call."""
_AFFORDABLE_LOAD = 1_000_000
"""One that loads within these is loaded anew after a run that was cut short, and may have left a table half full."""
_CHARACTERS_PER_STEP = 4
_MOST_SENT = 64 << 20
_RECURSION = '{"raised":[["RecursionError"'


def _defined(source: str, name: str) -> Any:
    scope: dict[str, Any] = {"__name__": "kind"}
    exec(source, scope)
    return scope[name]


def _restore_process() -> None:
    """Undo what programs commonly set for the whole process."""
    allow_depth(PYTHON_DEPTH)
    decimal.setcontext(decimal.Context())


class Job:
    """One program, or one reference and its mutants."""

    _tree: Instrumented
    _program: Any
    _suite: Suite | None = None
    _streams: Streams | None = None
    _watched: CodeType | None = None
    _load_steps = _n_blocks = 0
    _was_cut_short = False
    _results_stay = False
    """False for a program that is loaded once and may go on changing an object that it returned."""

    def __init__(self, input_file: int, output_file: int) -> None:
        self._files = input_file, output_file
        self._known: dict[int, Known] = {}
        self._slow_calls: dict[Any, Known] = {}
        self._helpers: dict[str, FunctionProgram] = {}
        self._compiled: dict[Patch | str, tuple[CodeType, int]] = {}

    def load(self, spec: dict[str, Any], budget: int, limits: _Limits) -> Iterator[str]:
        """Compile the program and run its top level."""
        self._spec = spec
        steps.reached.clear()
        allow_depth(PYTHON_DEPTH)
        yield self._measured(Clock(*limits), budget, 0, self._load_in_either_order)[2]

    def reload(self, seconds: float) -> Iterator[str]:
        """Run the top level again in a new module, and say whether the remembered cases would come out the same."""
        set_timer(seconds)
        _restore_process()
        outcome = attempt(2 * self._load_steps + _CHEAP_LOAD, self._program.load)
        self._was_cut_short, self._slow_calls = False, {}
        yield json.dumps(self._streams is not None or self._results_stay) if outcome == DONE else outcome

    def _measured(
        self, clock: Clock, budget: int, size: int, action: Callable[..., str], *arguments: Any
    ) -> tuple[int, int, str]:
        """Do `action(budget, *arguments)`, and give its steps, its uncounted work, and the line that reports it."""
        set_timer(clock.seconds_for(budget))
        start = process_time()
        outcome = action(budget, *arguments)
        taken = budget - steps.left()
        uncounted = clock.uncounted(process_time() - start, taken + (size + len(outcome)) // _CHARACTERS_PER_STEP)
        return taken, uncounted, f"{taken}\t{uncounted}\t{len(steps.reached)}\t{self._n_blocks}\t{outcome}"

    def _load_in_either_order(self, budget: int) -> str:
        spec, outcome = self._spec, attempt(budget, self._load)
        if outcome.startswith('{"raised":[["NameError"') and spec["setup"] and self._streams is None:
            self._surroundings.setup_last = True
            outcome = attempt(budget, self._program.load)
        self._load_steps = budget - steps.left()
        self._reached_by_loading = frozenset(steps.reached)
        if outcome == DONE and self._streams is None:
            keeps_state = self._tree.keeps_state or "global " in spec["source"]
            is_wanted = spec["is_reference"] or spec["module_per_call"]
            self._surroundings.reload = is_wanted and keeps_state and self._load_steps < _CHEAP_LOAD
            self._results_stay = self._surroundings.reload or not keeps_state
        return outcome

    def _load(self) -> str:
        spec = self._spec
        self._setup = Instrumented(spec["setup"]).compile() if spec["setup"] else None
        self._seed = 0 if "rand" in spec["source"] or "shuffle" in spec["source"] else None
        if spec["entry"] is None:
            self._streams = Streams(*self._files, spec["setup"] + spec["source"])
        else:
            entry = compile(spec["entry"], "<entry>", "eval")
            self._surroundings = Surroundings(
                entry,
                self._setup,
                in_place=spec["in_place"],
                effects=spec["effects"],
                seed=self._seed,
                any_iterable=spec["any_iterable"],
                driver=_defined(spec["driver"], "play") if spec["driver"] else None,
            )
        source = spec["source"]
        if spec["rewrites"]:
            source = ast.parse(source)
            for rewrite in spec["rewrites"]:
                _REWRITES[rewrite](source)
            ast.fix_missing_locations(source)
        self._tree = Instrumented(source, patchable=spec["is_reference"])
        self._tree.speed_up_top_level()
        self._n_blocks = self._tree.n_branches
        self._program = self._make(self._tree.compile_traced())
        if spec["tests"]:
            self._suite = Suite(spec["tests"], spec["entry"], spec["tolerance"])
        outcome: str = self._program.load()
        return outcome

    def _make(self, code: CodeType) -> FunctionProgram | ScriptProgram:
        if self._streams is None:
            return FunctionProgram(code, self._surroundings)
        return ScriptProgram(code, self._setup, self._streams, self._seed)

    def test(self, budget: int, limits: _Limits) -> Iterator[str]:
        """Run the test code beside the program."""
        assert self._suite is not None
        yield self._measured(Clock(*limits), budget, 0, self._attempt, self._suite.run, self._program)[2]

    def _attempt(self, budget: int, action: Callable[..., str], *arguments: Any) -> str:
        """Run the program afresh if an earlier run may have left it in a state that it would never reach itself."""
        if self._was_cut_short and self._streams is None and self._load_steps < _AFFORDABLE_LOAD:
            attempt(2 * self._load_steps + _CHEAP_LOAD, self._program.load)
        set_up.lent.clear()
        loops.turns_left.clear()
        outcome = attempt(budget, action, *arguments)
        self._was_cut_short = outcome is OUT_OF_STEPS
        return outcome

    def harvest(self, probe: bool, budget: int, seconds: float) -> Iterator[str]:
        """Run the test code, and give its outcome, what was learned, and the arguments of each call."""
        assert self._suite is not None
        set_timer(seconds)
        recorder = Recorder(self._spec["source"])
        outcome = attempt(budget, self._suite.run, self._program, recorder)
        test_steps = budget - steps.left()
        if (
            self._results_stay
            and not self._surroundings.reload
            and not recorder.changes_arguments
            and not scratch.is_mounted
        ):
            self._slow_calls = recorder.slow
        facts = {
            "steps": test_steps,
            "parameters": parameters_of(self._program),
            "reloads": self._surroundings.reload,
            "complete": recorder.complete,
            "repeats": recorder.repeats,
            "changes_arguments": recorder.changes_arguments,
            "keywords": [keywords for _, keywords in recorder.calls],
        }
        if probe and outcome == DONE:
            set_timer(seconds * 4)
            prober = Prober(functools.partial(self._passes, 4 * (test_steps + self._load_steps) + _PROBING))
            strictness = prober.facts(changes_arguments=recorder.changes_arguments)
            facts["strictness"] = strictness | {"effects": prober.effects(self._spec["tests"])}
        yield from (outcome, json.dumps(facts), *(arguments for arguments, _ in recorder.calls))

    def _passes(self, budget: int, wrapper: Wrapper | None) -> bool:
        suite = self._suite
        assert suite is not None
        return attempt(budget, lambda: self._program.load() and suite.run(self._program, wrapper)) == DONE

    def needs(self, budget: int, seconds: float) -> Iterator[str]:
        """Say what the test code needs beyond computing."""
        set_timer(seconds)
        yield json.dumps(needs_of(lambda: self._passes(budget, None)))

    def drive(self, source: str, argument: Any, budget: int, seconds: float) -> Iterator[str]:
        """Give the result of `drive(program, suite, budget, argument)` in a kind's own source, which is not counted."""
        set_timer(seconds)
        yield encode(_defined(source, "drive")(self._program, self._suite, budget, argument))

    def run(
        self, inputs: list[Any], budgets: list[int], spare: int, total: float, depth: int, free: int, limits: _Limits
    ) -> Iterator[str]:
        """Run the program on each input of a `Batch`. Uncounted work beyond `free` counts towards the total."""
        clock, room = Clock(*limits), _MOST_SENT
        loading = self._load_steps if self._streams is None and self._surroundings.reload else 0
        for item, own in zip(inputs, budgets, strict=True):
            if room <= 0 or total <= 0:
                yield f"0\t0\t0\t0\t{NOT_RUN}"
                continue
            budget = own + loading + spare
            taken, uncounted, line = self._measured(clock, budget, len(item[0]), self._run_one, item, depth)
            spare, total, free = min(spare, budget - taken), total - taken - max(0, uncounted - free), free - uncounted
            free = max(0, free)
            # Huge results would use up the clock, and then none of them could be a witness.
            room -= _MOST_SENT if line.endswith(TOO_LARGE) else len(line)
            yield line

    def _run_one(self, budget: int, item: Any, depth: int) -> str:
        outcome = self._attempt(budget, self._program.run, item)
        if outcome.startswith(_RECURSION) and (usual := allowed_depth()) < depth:
            # A right program may recurse deeper than Python's own limit, which judges raise.
            allow_depth(depth)
            self._was_cut_short = True
            outcome = self._attempt(budget, self._program.run, item)
            allow_depth(usual)
        return outcome

    def watch(self, inputs: list[Any], budgets: list[int], seconds: float) -> Iterator[str]:
        """Give for each comparison of the program the ways that it went, and its closest operands."""
        set_timer(seconds)
        if self._watched is None:
            self._watched = watched(self._spec["source"])
        program, notes = self._make(self._watched), Notes()
        attempt(2 * self._load_steps + 1000, program.load)
        for notes.place, (item, budget) in enumerate(zip(inputs, budgets, strict=True)):
            attempt(budget, program.run, item)
        yield json.dumps(notes.rows())

    def observe(self, cases: list[tuple[int, Any]], filtered: bool, budget: int, seconds: float) -> Iterator[str]:
        """Run the reference, remember each case under its number, and give "steps, blocks, outcome" for it."""
        contract = self._define_contract() if filtered and self._spec["contract"] else None
        budget += self._load_steps
        for number, item in cases:
            set_timer(seconds)
            if contract and attempt(budget, self._apply_contract, contract, item) != DONE:
                yield f"0\t0\t{OUTSIDE_CONTRACT}"
                continue
            known = self._slow_calls.pop(item) if item in self._slow_calls else self._observe_one(item, budget)
            self._known[number] = known
            yield f"{known.steps}\t{sum([1 << block for block in known.blocks]):x}\t{known.outcome}"

    def remember(self, cases: list[tuple[int, Any, str, int, int]]) -> Iterator[str]:
        """Take in numbered cases that another child has observed: each input, outcome, steps and bits of blocks."""
        for number, item, outcome, taken, bits in cases:
            blocks = frozenset(block for block in range(bits.bit_length()) if bits >> block & 1)
            self._known[number] = Known(item, outcome, UNKNOWN, taken, blocks)
        yield DONE

    def _observe_one(self, item: Any, budget: int) -> Known:
        steps.reached.clear()
        outcome = attempt(budget, self._program.run, item)
        value = self._program.result if self._results_stay and not outcome.startswith(FAILED) else UNKNOWN
        return Known(item, outcome, value, budget - steps.left(), frozenset(steps.reached))

    def seconds_for(self, item: Any, budget: int, seconds: float) -> Iterator[str]:
        """Give the CPU time that one input takes. Under the backstop, that of the whole process moves only in ticks."""
        set_timer(seconds)
        start = thread_time()
        attempt(budget + self._load_steps, self._program.run, item)
        yield json.dumps(thread_time() - start)

    def blocks(self) -> Iterator[str]:
        """Say where each numbered block of the reference lies."""
        yield json.dumps(self._tree.block_spans)

    def repeat(self, inputs: list[Any], budget: int, seconds: float) -> Iterator[str]:
        """Give the outcomes once more, from a new load, with other random numbers and on another day."""
        holder = self._program if self._streams else self._surroundings
        seed = holder.seed
        holder.seed = None
        random.seed(1)
        set_timer(seconds)
        reads_clock = "time" in self._spec["source"] + self._spec["setup"]
        with another_day() if reads_clock else contextlib.nullcontext():
            attempt(budget + self._load_steps, self._program.load)
            outcomes = [attempt(budget + self._load_steps, self._program.run, item) for item in inputs]
        holder.seed = seed
        if reads_clock:
            attempt(budget + self._load_steps, self._program.load)
        yield from outcomes

    def hunt(
        self, stretches: list[tuple[Patch | str, int, int]], numbers: list[int], limits: HuntLimits
    ) -> Iterator[str]:
        """Find for each mutant or cheat where it differs from the reference on its stretch of these cases."""
        cases = [self._known[number] for number in numbers]
        for change, start, stop in stretches:
            set_timer(limits[3])
            prepared = self._prepare(change)
            if prepared is None:
                yield "invalid"
                continue
            program, block = prepared
            yield differences(program, block, cases, range(start, stop), limits, self._load_steps)

    def grade(self, changes: list[Patch | str], budget: int, seconds: float) -> Iterator[str]:
        """Run the test code on each mutant or cheat, and give "steps, outcome" for it."""
        budget += 2 * self._load_steps
        for change in changes:
            set_timer(seconds)
            prepared = self._prepare(change)
            outcome = OUT_OF_STEPS if prepared is None else attempt(budget, self._load_and_test, prepared[0])
            yield f"{budget - steps.left() if prepared else 0}\t{outcome}"

    def _load_and_test(self, program: Any) -> str:
        assert self._suite is not None
        program.load()
        return self._suite.run(program)

    def _prepare(self, change: Patch | str) -> tuple[FunctionProgram | ScriptProgram, int] | None:
        """Make a patched or a whole program anew, and give the block that an input must reach to tell it apart."""
        _restore_process()
        if change not in self._compiled:
            try:
                if isinstance(change, str):
                    self._compiled[change] = Instrumented(change).compile(), 0
                else:
                    self._compiled[change] = self._tree.compile_patched(change)
            except (SyntaxError, ValueError, KeyError, RecursionError):
                return None
        code, block = self._compiled[change]
        # What ran once may have been cached, so an input can depend on a block that it didn't enter.
        exact = self._streams is not None or (self._results_stay and block not in self._reached_by_loading)
        return self._make(code), block if exact else 0

    def apply(
        self, source: str, name: str, calls: list[Any], until_failure: bool, budget: int, seconds: float
    ) -> Iterator[str]:
        """Call a function of the task other than its program, such as `generate` or `check`, with each input."""
        set_timer(seconds)
        allow_depth(PYTHON_DEPTH)
        if source not in self._helpers:
            around = Surroundings(compile(name, "<entry>", "eval"), None, seed=0)
            outcome = attempt(budget, self._load_helper, source, around)
            if outcome != DONE:
                yield from (outcome for _ in calls)
                return
        outcome = DONE
        for call in calls:
            if not (until_failure and outcome.startswith(FAILED)):
                outcome = attempt(budget, self._helpers[source].run, call)
            yield outcome

    def _load_helper(self, source: str, around: Surroundings) -> str:
        helper = FunctionProgram(Instrumented(source).compile(), around)
        helper.load()
        helper.surroundings.seed = None
        self._helpers[source] = helper
        return DONE

    def _define_contract(self) -> Any:
        scope = dict(getattr(self._program, "scope", {}))
        exec(Instrumented(self._spec["contract"]).compile(), scope)
        return scope["__contract__"]

    def _apply_contract(self, contract: Any, item: Any) -> str:
        if self._streams is not None:
            contract(item[0])
        else:
            arguments, positional = self._program.arguments(item[0]), -len(item[1]) or None
            contract(*arguments[:positional], **dict(zip(item[1][::-1], arguments[::-1], strict=False)))
        return DONE
