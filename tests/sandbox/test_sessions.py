"""A reference's process outlives the part of a check that started it, and must look new to the next."""

import pytest

from vlabs_integrity import Options
from vlabs_integrity.model.values import Call
from vlabs_integrity.sandbox.program import Program, Scaffold, pack_call
from vlabs_integrity.sandbox.session import Session

SOURCE = "import os\nseen = [0 for _ in range(3000)]\ndef f():\n    seen.append(0)\n    return os.getpid(), len(seen)\n"
COUNTER = Program(SOURCE, Scaffold(entry="f"))


def called(session, program=COUNTER):
    runner = session.start_reference(program)
    return runner, runner.observe({pack_call(Call(())): Call(())}, 100)[0]


def in_one_part(session, program=COUNTER):
    with session.separately() as inner:
        return called(inner, program)[1].expected.value


@pytest.fixture
def session():
    with Session(Options()) as session:
        yield session


def test_the_next_part_gets_the_same_process_with_a_new_module(session):
    first, second = in_one_part(session), in_one_part(session)
    assert first == second and first[1] == 3001


def test_a_process_that_ran_a_mutant_is_not_kept(session):
    with session.separately() as inner:
        runner, case = called(inner)
        runner.hunt([("def f():\n    return 0", 0, 1)], [case], wanted=1, scale=4, floor=100)
    assert in_one_part(session)[0] != case.expected.value[0]


def test_neither_another_program_nor_another_check_gets_the_process(session):
    process = in_one_part(session)[0]
    assert in_one_part(session, COUNTER._replace(source=f"{SOURCE}\n"))[0] != process
    process = in_one_part(session)[0]
    with Session(Options()) as other:
        assert in_one_part(other)[0] != process
