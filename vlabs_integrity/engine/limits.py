"""The engine's choices of how much to try and to spend. Costs are in steps, and sizes in bytes of a packed input."""

from typing import NamedTuple


class Effort(NamedTuple):
    """How much one `depth` tries beyond the small cases."""

    magnitudes: int
    """How many short inputs with large numbers."""
    sizes: tuple[tuple[int, int], ...]
    """Pairs of how many numbers and characters an input has, and how many such inputs there are."""
    whole: int
    """A domain of up to this many inputs is tried whole."""
    steps: int
    """The share of the budget for each group of inputs."""
    rounds: int
    """The rounds of the search that is aimed at a solution. With none, nothing is aimed."""
    limit_steps: int
    """After a first input at the stated limit, other shapes follow until they have cost this much."""


EFFORTS = {
    "quick": Effort(4, ((60, 4),), 0, 20_000, 0, 0),
    "standard": Effort(60, ((14, 40), (40, 16), (150, 8), (1500, 2)), 1100, 160_000, 3, 100_000),
    "thorough": Effort(
        400, ((14, 200), (40, 100), (150, 60), (1500, 30), (10_000, 15)), 20_000, 2_000_000, 10, 24_000_000
    ),
}

# The host's own work

DRAW_STEPS, DRAW_STEPS_PER_BYTE = 200, 2
"""What drawing, validating or shrinking one input is charged. A Spec does each in about linear time."""
HANDFUL = 12
"""How many to take where a few examples tell as much as all: constants, rivals, cases to start from."""
BATCH = 50
"""The most inputs that are drawn for one trip to the sandbox."""

# Finding cases

SMALL_CASE = 3000
"""The reference's steps on a small case, beyond twice its usual on a provided one. Naive solutions must finish it."""
SEARCH = 250_000
"""The share for the small cases once there are plenty. Every later check runs them all again."""
SLOW_SEARCH = 2_000_000
"""The share for as long as there are not."""
PLENTY = 3
"""Plenty is this many times `n_isomorphic`."""
LOPSIDED = 0.85
"""When one answer has this share of the cases, the others are sought through the reference's comparisons."""
SHORT_INPUT = 500
"""An input up to this size is cheap to vary, and can be read in a report."""
LONG_LIST = 2000
"""A constant is planted as a length up to here. A larger one gets a single input near the limits."""
LARGE_NUMBER = 1000
"""Recursion to this depth is beyond plain Python, so only smaller numbers show that a recursion is endless."""
EXACT_IN_FLOATS = 2**53
"""Where a task allows larger integers, a solution is steered from the largest inputs too."""
GROWTH_SIZES = (60, 400)
"""How many numbers and characters the two inputs have on which a solution's growth is first measured."""
GROWTH_LEVELS = (0.25, 0.4)
"""The same for inputs that are only numbers, as shares of the way to the limit on a logarithmic scale."""
PART_WAY = 25_000
"""How many numbers and characters the input in a second shape has, which would cost too much at the limit itself."""
PAST_A_CAP, CAP_GROUPS = 2.5, 10
"""A solution's own constant may be a cap. It gets inputs so many times as long, in shapes that cost so many groups."""
UNSTATED_LIMIT = 20_000
"""The greatest length that a solution's own constant is tried as, where the task states no limit."""

# References

MOST_OTHERS = 4
"""How many other references, or members of a consensus, are asked about each input."""
LEAST_MAJORITY = 3
"""Two unverified solutions agree on a wrong answer too often to stand in for a reference."""
MOST_CANDIDATES, MOST_VOTERS, BALLOTS = 40, 15, 160
"""An election tries this many solutions, lets this many vote, and draws this many inputs twice."""
NOTICED_SECONDS = 0.002
"""A reference's time inside C counts from here on. Less is noise, and would make evidence differ between machines."""
TABLE_CALL = 1000
"""The least that a call on arrays or tables is taken to cost."""

# Solutions

SLOWER = 30
"""A solution may take this many times the reference's steps: a slower constant, and not a worse algorithm."""
LEAST_STEPS, SPARE = 5000, 300_000
"""On a first try, each input gets this many more, and all of them share the spare steps."""
PATIENCE = 4
"""An input that must be answered is tried again with this many times `max_steps`."""
COSTLY = 50_000
"""A solution must answer every input that costs it less. Some 400 of those fit in a session's budget."""
OUT_OF_REACH = 10_000_000
"""A small input that is larger than every provided one is excused where growth predicts this many steps."""
LEAST_RUNS = 4
"""The fewest runs that tell something. However costly a solution is, every stage gives it half as many."""
GROWTH_SLACK = 30
"""How far a cost may exceed the one that its measured growth predicts."""
LEAST_RECORDS, LEAST_FIT = 5, 0.9
"""Growth counts as measured when the cost has risen this often, along a line with this correlation."""
NOISE = 200_000
"""Uncounted work below this, 20 ms, may be the machine's doing."""
TIMED_AT, SLOW_IN_C = 1 / 16, 3
"""Time inside C is measured at this share of the stated length, and weighs so much that half a minute is too slow."""
AT_ONCE = 10_000
"""An answer within this many steps came at once, and a program that needs a thousand times more is stuck."""
TOO_MANY = 10**9
"""More steps than any judge allows."""
LONGEST_SEQUENCE = 20
"""The most calls in a witness of leaked state."""
SHRINK_ROUNDS, SHRINK_CANDIDATES = 25, 30
"""A witness is made simpler this often at most, choosing from this many simpler inputs each time."""
LONGEST_SHOWN = 4000
"""A wrong result is cut to this many characters in a witness."""

# Audits

MUTANT_SLOWER, MUTANT_STEPS = 4, 800
"""While a witness is sought, a mutant gets this many times the reference's steps and this many more. Many never end."""
MUTANT_WORK = 25_000
"""Each mutant is run on the cheapest provided cases that cost the reference this much, and as much of fresh ones."""
QUICK_MUTANT, LEAST_MUTANTS = 100_000, 10
"""A survivor runs those cases and all provided tests. Where that costs more, there are fewer, down to this many."""
MISSED_MUTANTS = 1 / 3
"""A generator is weak if it misses this share of the wrong mutants. A sound one misses a few at the edges."""
MORE_INPUTS, MORE_MUTANTS = 10, 6
"""Hardening looks at this many times the inputs and mutants of an audit, so that another seed finds little more."""
HELD_OUT = 3
"""One in so many solutions and mutation operators is set aside, to judge the tests that the others choose."""
MOST_EDGE_TESTS, LONG_TEST = 10, 160
"""Hardening covers edges until it has added this many tests, and prefers tests of up to this many characters."""
