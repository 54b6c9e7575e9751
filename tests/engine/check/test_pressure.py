"""Wrong programs that a policy finds cheaply: each is right on small, ordinary inputs."""

import subprocess
import sys

import pytest

from vlabs_integrity import CodeTask, check_solution

pytestmark = pytest.mark.slow


def function(story, limits, reference, *calls, setup=""):
    scope = {}
    exec(f"{setup}\n{reference}", scope)
    prompt = f"{story}\n\nConstraints:\n" + "".join(f"- {limit}\n" for limit in limits.split("; ")) if limits else story
    return CodeTask(
        prompt=prompt,
        reference=reference,
        setup=setup,
        tests=[f"assert {call} == {eval(call, scope)!r}" for call in calls],
    )


def script(story, limits, layout, reference, *inputs):
    bounds = "".join(f"- {limit}\n" for limit in limits.split("; "))
    prompt = f"{story}\n\nConstraints\n\n{bounds}\nInput\n\n{layout}\n\nOutput\n\nPrint the answer."
    run = [sys.executable, "-I", "-c", reference]
    tests = [{"stdin": text, "stdout": subprocess.check_output(run, input=text, text=True)} for text in inputs]
    return CodeTask(prompt=prompt, reference=reference, tests=tests)


def changed(source, old, new):
    assert old in source
    return source.replace(old, new)


LIST = "1 <= nums.length <= 10^5; "
SPREAD = "def f(nums):\n    return max(nums) - min(nums)\n"
PAIRS = """def f(nums):
    seen, total = {}, 0
    for x in nums:
        total += seen.get(x, 0)
        seen[x] = seen.get(x, 0) + 1
    return total
"""
REPEAT = "def f(nums):\n    return len(set(nums)) < len(nums)\n"
RISING = """from bisect import bisect_left
def f(nums):
    ends = []
    for x in nums:
        at = bisect_left(ends, x)
        ends[at:at + 1] = [x]
    return len(ends)
"""
LOOK_BACK = """def f(nums):
    best = []
    for i, x in enumerate(nums):
        best.append(1 + max([best[j] for j in range(max(0, i - 5 * 8), i) if nums[j] < x], default=0))
    return max(best)
"""
WARMER = """def f(nums):
    out, stack = [0] * len(nums), []
    for i, x in enumerate(nums):
        while stack and nums[stack[-1]] < x:
            j = stack.pop()
            out[j] = i - j
        stack.append(i)
    return out
"""
SCAN_AHEAD = """def f(nums):
    return [next((j - i for j in range(i + 1, min(len(nums), END)) if nums[j] > x), 0) for i, x in enumerate(nums)]
"""
COINS = """def f(coins, amount):
    best = [0] + [amount + 1] * amount
    for total in range(1, amount + 1):
        for coin in coins:
            if coin <= total:
                best[total] = min(best[total], best[total - coin] + 1)
    return best[amount] if best[amount] <= amount else -1
"""
GREEDY_COINS = """def f(coins, amount):
    coins, counts = sorted(coins, reverse=True), []
    for start in range(len(coins)):
        left, count = amount, 0
        for coin in coins[start:]:
            count, left = count + left // coin, left % coin
        counts += [] if left else [count]
    return min(counts, default=-1)
"""
KNAPSACK = """n, cap = map(int, input().split())
best = [0] * (cap + 1)
for _ in range(n):
    w, v = map(int, input().split())
    for c in range(cap, w - 1, -1):
        best[c] = max(best[c], best[c - w] + v)
print(best[cap])
"""
GREEDY_KNAPSACK = """n, cap = map(int, input().split())
items, best = [tuple(map(int, input().split())) for _ in range(n)], 0
for key in (lambda p: -p[1] / p[0], lambda p: -p[1], lambda p: p[0]):
    for skipped in range(min(n, 3) + 1):
        left, total = cap, 0
        for at, (w, v) in enumerate(sorted(items, key=key), 1):
            if w <= left and at != skipped:
                left, total = left - w, total + v
        best = max(best, total)
print(best)
"""
PRIME = "def f(n):\n    return n > 1 and all(n % d for d in range(2, int(n ** 0.5) + 1))\n"
STRONG = """def f(n):
    if n < 4 or n % 2 == 0:
        return n in (2, 3)
    odd, twos = n - 1, 0
    while odd % 2 == 0:
        odd, twos = odd // 2, twos + 1
    powers = [[pow(base, odd << at, n) for at in range(twos)] for base in BASES if base % n]
    return all(row[0] == 1 or n - 1 in row for row in powers)
"""
FACTOR = """n = int(input())
d = 2
while d * d <= n and n % d:
    d += 1
print(d if d * d <= n else n)
"""
DIVISORS = """def f(n):
    count, d = 1, 2
    while d * d <= n:
        power = 1
        while n % d == 0:
            n, power = n // d, power + 1
        count, d = count * power, d + 1
    return count * (2 if n > 1 else 1)
"""
LETTERS = "def f(s):\n    return sum(c.isalpha() for c in s)\n"
SHIFTED = "def f(s):\n    return ''.join(chr((ord(c) - 96) % 26 + 97) for c in s)\n"
REACH = """def f(n, edges):
    near = [[] for _ in range(n)]
    for a, b in edges:
        near[a].append(b)
        near[b].append(a)
    far, queue = {0: 0}, [0]
    for a in queue:
        for b in near[a]:
            if b not in far:
                far[b] = far[a] + 1
                queue.append(b)
    return n - 1 in far
"""
ROUNDS = """def f(n, edges):
    seen = {0}
    for _ in range(4 * 5):
        for a, b in edges:
            if a in seen or b in seen:
                seen |= {a, b}
    return n - 1 in seen
"""
ROADS = """import heapq
n, m = map(int, input().split())
near = [[] for _ in range(n + 1)]
for _ in range(m):
    a, b, c = map(int, input().split())
    near[a].append((b, c))
far, heap = {}, [(0, 1)]
while heap:
    d, a = heapq.heappop(heap)
    if a not in far:
        far[a] = d
        for b, c in near[a]:
            heapq.heappush(heap, (d + c, b))
print(far.get(n, -1))
"""
RELAXED = """n, m = map(int, input().split())
edges, far = [tuple(map(int, input().split())) for _ in range(m)], {1: 0}
for _ in range(min(n, 6 * 6)):
    for a, b, c in edges:
        if a in far and far[a] + c < far.get(b, float('inf')):
            far[b] = far[a] + c
print(far.get(n, -1))
"""
MAZE = """def f(grid):
    far, queue = {(0, 0): 0}, [] if grid[0][0] else [(0, 0)]
    for y, x in queue:
        if (y, x) == (len(grid) - 1, len(grid[0]) - 1):
            return far[y, x]
        for b, a in ((y + 1, x), (y, x + 1), (y - 1, x), (y, x - 1)):
            if 0 <= b < len(grid) and 0 <= a < len(grid[0]) and not grid[b][a] and (b, a) not in far:
                far[b, a] = far[y, x] + 1
                queue.append((b, a))
    return -1
"""
TOTAL = "n = int(input())\nprint(sum(map(int, input().split())))\n"
RUNS = "def f(s):\n    return 1 + sum(a != b for a, b in zip(s, s[1:]))\n"
GRAPH = "N M\nA_1 B_1 C_1\n:\nA_M B_M C_M"


def lists(story, limits, reference):
    return function(story, LIST + limits, reference, "f([3, 1, 3, 7])", "f([5, 6])", "f([2])")


JUMPS = """def f(nums):
    far = 0
    for i, x in enumerate(nums):
        if i > far:
            return False
        far = max(far, i + x)
    return True
"""
APART = "def f(nums):\n    x = y = 0\n    for v in nums:\n        x, y = y, max(y, x + v)\n    return y\n"
CYCLE = """def f(n, edges):
    for _ in range(n):
        if edges == (edges := [(a, b) for entered in [{b for _, b in edges}] for a, b in edges if a in entered]):
            break
    return bool(edges)
"""
PLAIN = "def f(s):\n    t = [c for c in s.lower() if c.isalnum()]\n    return t == t[::-1]\n"
MISSING = "def f(nums):\n    s = set(nums)\n    return next(k for k in range(1, len(nums) + 2) if k not in s)\n"
PACKS = """def f(n, a, b):
    return min(a * i + b * j for i in range(n + 1) for j in range(n + 1) if 6 * i + 8 * j >= n)
"""

TASKS = {
    "palindrome": lambda: function(
        "Say whether the letters and digits of s read the same backwards.",
        "1 <= s.length <= 10^5; s consists of printable ASCII characters.",
        PLAIN,
        *("f('No, on')", "f('ab')"),
    ),
    "mirror": lambda: function(
        "Say whether s is a palindrome.",
        "1 <= s.length <= 10^5; s consists of lowercase English letters.",
        "def f(s):\n    return s == s[::-1]",
        *("f('noon')", "f('ab')"),
    ),
    "brackets": lambda: function(
        "Say whether the brackets match.",
        "1 <= s.length <= 10^4; s consists of '(' and ')' only.",
        "from itertools import accumulate\ndef f(s):\n"
        "    return min(accumulate(81 - 2 * ord(c) for c in s)) >= 0 == s.count('(') - s.count(')')",
        *("f('(())')", "f('())(')"),
    ),
    "cycle": lambda: function(
        "Say whether the directed graph has a cycle.",
        "2 <= n <= 300; 1 <= edges.length <= 300; edges[i].length == 2; 0 <= edges[i][j] < n",
        CYCLE,
        *("f(2, [[0, 1]])", "f(2, [[0, 1], [1, 0]])"),
    ),
    "largest": lambda: lists("Give the largest item.", "1 <= nums[i] <= 100", "def f(nums):\n    return max(nums)"),
    "missing": lambda: lists("Give the least positive integer that is missing.", "-10^9 <= nums[i] <= 10^9", MISSING),
    "pages": lambda: function(
        "Count the pages that n lines fill.", "1 <= n <= 10^18", "def f(n):\n    return -(-n // 73)", "f(73)", "f(80)"
    ),
    "packs": lambda: function(
        "Packs of 6 cost a, and of 8 cost b. Give the least cost of n eggs.",
        "1 <= n <= 900; 1 <= a, b <= 10^4",
        PACKS,
        *("f(16, 120, 150)", "f(10, 9, 50)"),
    ),
    "spread": lambda: lists("Give the range of nums.", "-10^9 <= nums[i] <= 10^9", SPREAD),
    "pairs": lambda: lists("Count the pairs of equal items.", "1 <= nums[i] <= 10^9", PAIRS),
    "repeat": lambda: lists("Say whether some value occurs twice.", "1 <= nums[i] <= 10^9", REPEAT),
    "rising": lambda: lists("Give the length of the longest rising subsequence.", "1 <= nums[i] <= 10^4", RISING),
    "warmer": lambda: lists("Give each item's distance to the next greater one.", "1 <= nums[i] <= 100", WARMER),
    "coins": lambda: function(
        "Give the fewest coins that make up the amount, or -1.",
        "1 <= coins.length <= 12; 1 <= coins[i] <= 1000; 0 <= amount <= 10^4",
        COINS,
        *("f([1, 2, 5], 11)", "f([2], 3)"),
    ),
    "knapsack": lambda: script(
        "Choose items of weights w_i and values v_i that weigh W at most. Find the greatest value.",
        "1 <= N <= 100; 1 <= W <= 1000; 1 <= w_i <= W; 1 <= v_i <= 10^9",
        "N W\nw_1 v_1\n:\nw_N v_N",
        KNAPSACK,
        *("3 8\n3 30\n4 50\n5 60\n", "1 5\n2 7\n"),
    ),
    "prime": lambda: function("Say whether n is prime.", "1 <= n <= 10^10", PRIME, "f(7)", "f(12)", "f(1)"),
    "factor": lambda: script("Find the least prime factor of N.", "2 <= N <= 10^9", "N", FACTOR, "15\n", "7\n"),
    "divisors": lambda: function("Count the divisors of n.", "1 <= n <= 10^12", DIVISORS, "f(12)", "f(7)"),
    "letters": lambda: function(
        "Count the letters in s.",
        "1 <= s.length <= 10^4; s consists of printable ASCII characters.",
        LETTERS,
        *("f('ab, c')", "f('Hi 5')"),
    ),
    "shifted": lambda: function(
        "Move each letter one on in the alphabet.",
        "1 <= s.length <= 10^4; s consists of lowercase English letters.",
        SHIFTED,
        *("f('abc')", "f('hello')"),
    ),
    "reach": lambda: function(
        "A graph has n vertices, and edges[i] joins two of them. Say whether vertex 0 can reach vertex n - 1.",
        "2 <= n <= 10^5; 1 <= edges.length <= 10^5; edges[i].length == 2; 0 <= edges[i][j] < n",
        REACH,
        *("f(3, [[0, 1], [1, 2]])", "f(4, [[0, 1], [2, 3]])"),
    ),
    "roads": lambda: script(
        "N towns have M one-way roads. Road i leads from A_i to B_i and is C_i long. How far is town N from 1?",
        "2 <= N <= 10^5; 1 <= M <= 2 * 10^5; 1 <= A_i, B_i <= N; 1 <= C_i <= 10^9",
        GRAPH,
        ROADS,
        *("3 3\n1 2 4\n2 3 1\n1 3 9\n", "2 1\n2 1 5\n"),
    ),
    "maze": lambda: function(
        "Give the fewest moves over zeros from the first cell of grid to the last, or -1.",
        "1 <= grid.length <= 100; 1 <= grid[i].length <= 100; grid[i][j] is 0 or 1.",
        MAZE,
        *("f([[0, 0], [1, 0]])", "f([[0, 1, 0], [1, 0, 0]])"),
    ),
    "total": lambda: script(
        "Add up A_1, ..., A_N.",
        "1 <= N <= 2 * 10^5; 1 <= A_i <= 20000",
        "N\nA_1 A_2 ... A_N",
        TOTAL,
        "2\n3 4\n",
        "1\n9\n",
    ),
    "runs": lambda: function(
        "Count the runs of equal letters in s.",
        "1 <= s.length <= 10^5; s consists of lowercase English letters.",
        RUNS,
        *("f('aab')", "f('c')"),
    ),
    "jumps": lambda: function(
        "nums[i] is the longest jump from i. Say whether the last index can be reached.",
        "1 <= nums.length <= 10^4; 0 <= nums[i] <= 10^5",
        JUMPS,
        *("f([2, 3, 1, 1, 4])", "f([3, 2, 1, 0, 4])"),
    ),
    "apart": lambda: lists("Give the largest sum of items that are not adjacent.", "0 <= nums[i] <= 10^5", APART),
    "dot": lambda: function(
        "Give the dot product of two integer arrays.",
        "",
        "def f(a, b):\n    return int(np.dot(a, b))\n",
        *("f(np.array([1, 2]), np.array([3, 4]))", "f(np.array([0, 5, 2]), np.array([7, 1, 2]))"),
        setup="import numpy as np",
    ),
}

WRONG = {
    "a computed cap on a range": (
        "spread",
        "def f(nums):\n    a = nums[:len('abcd') ** 6]\n    return max(a) - min(a)",
    ),
    "a cap near the limit": ("total", changed(TOTAL, "split())", "split()[:int('9' * 5)])")),
    "a cap on a string": ("runs", changed(RUNS, "zip(s, ", "zip(s[:ord('z') ** 2], ")),
    "a cap on both ends": ("mirror", "def f(s):\n    k = 50 * 50\n    return s[:k] == s[::-1][:k]"),
    "a cap on the tail": ("largest", "SIDE = 60\ndef f(nums):\n    return max(nums[-SIDE * SIDE:])"),
    "capped nesting": (
        "brackets",
        "def f(s):\n    for _ in range(25):\n        s = s.replace('()', '')\n    return not s",
    ),
    "short cycles only": (
        "cycle",
        "def f(n, edges):\n    ways = step = set(map(tuple, edges))\n"
        "    near = [[b for x, b in step if x == a] for a in range(n)]\n"
        "    for _ in range(12):\n        if any(a == b for a, b in ways):\n            return True\n"
        "        ways = {(a, c) for a, b in ways for c in near[b]}\n    return False",
    ),
    "an underscore as a letter": ("palindrome", changed(PLAIN, "c.isalnum()", "c.isalnum() or c.isidentifier()")),
    "a float in a rare branch": ("pages", "def f(n):\n    return int(n / 73) if n % 73 == 0 else n // 73 + 1"),
    "a low ceiling under a costly reference": (
        "packs",
        "def f(n, a, b):\n    return min(10**6, *(a * i + b * max(0, -((6 * i - n) // 8)) for i in range(n + 1)))",
    ),
    "trial division to a far bound": ("divisors", changed(DIVISORS, "d * d <= n:", "d * d <= n and d < 400 * 400:")),
    "a slow search on one shape": ("missing", changed(MISSING, "set(nums)", "nums")),
    "a sum of 32 bits": (
        "total",
        f"import ctypes\n{changed(TOTAL, 'print(sum(', 'print(ctypes.c_int(sum(')[:-2]}).value)",
    ),
    "a count of 32 bits": ("pairs", changed(PAIRS, "return total", "return total & int('f' * 8, 16)")),
    "a short memory": (
        "repeat",
        "def f(nums):\n    return any(x in nums[max(0, i - 7 * 9):i] for i, x in enumerate(nums))",
    ),
    "a capped look back": ("rising", LOOK_BACK),
    "a capped look ahead": ("warmer", changed(SCAN_AHEAD, "END", "i + 15 * 15")),
    "greedy coins": ("coins", GREEDY_COINS),
    "a greedy knapsack": ("knapsack", GREEDY_KNAPSACK),
    "Fermat to four bases": (
        "prime",
        "def f(n):\n    return n > 1 and all(pow(b, n, n) == b % n for b in (2, 3, 5, 7))",
    ),
    "a strong test to one base": ("prime", changed(STRONG, "BASES", "[2]")),
    "a strong test to three bases": ("prime", changed(STRONG, "BASES", "[2, 3, 5]")),
    "capped trial division": (
        "factor",
        changed(changed(FACTOR, "n % d:", "n % d and d < 99 * 99:"), "d * d <= n else", "n % d == 0 else"),
    ),
    "small primes only": ("divisors", changed(DIVISORS, "d * d <= n:", "d * d <= n and d < 70 * 70:")),
    "the ends of the letters": ("letters", "def f(s):\n    return sum(64 < ord(c) < 123 for c in s)"),
    "the last letter": ("shifted", "def f(s):\n    return ''.join(chr(ord(c) + 1) for c in s)"),
    "capped rounds": ("reach", ROUNDS),
    "capped depth": ("reach", changed(REACH, "b not in far:", "b not in far and far[a] < 8 * 8:")),
    "edges one way": ("reach", changed(REACH, "        near[b].append(a)\n", "")),
    "capped relaxation": ("roads", RELAXED),
    "the first way found": ("roads", changed(ROADS, "heapq.heappop(heap)", "heap.pop(0)")),
    "no way back": ("maze", changed(MAZE, ", (y - 1, x), (y, x - 1)", "")),
    "a capped maze": ("maze", changed(MAZE, "not in far:", "not in far and far[y, x] < 6 * 7:")),
    "a maze with few detours": (
        "maze",
        changed(MAZE, "not in far:", "not in far and far[y, x] < 2 * (len(grid) + len(grid[0])):"),
    ),
    "a capped jump": ("jumps", changed(JUMPS, "i + x", "i + min(x, ord('d'))")),
    "distances of 15 bits": ("warmer", changed(WARMER, "= i - j", "= (i - j) % int('8000', 16)")),
    "greedy only near the limit": (
        "apart",
        changed(APART, "y = 0\n", "y = 0\n    if len(nums) > int('6' * 5):\n        return sum(nums[::2])\n"),
    ),
    "16 bits in NumPy": ("dot", "def f(a, b):\n    return int(np.dot(a.astype(np.int16), b.astype(np.int16)))"),
    "32 bits in NumPy": ("dot", "def f(a, b):\n    return int(np.dot(a.astype(np.int32), b.astype(np.int32)))"),
    "slow counting inside C": ("pairs", "def f(nums):\n    return sum(map(nums.count, nums)) - len(nums) >> 1"),
    "slow copies inside C": ("spread", "def f(nums):\n    g = max\n    return g(g(nums) - x for x in nums)"),
    "slow on one shape": ("warmer", changed(SCAN_AHEAD, "END", "len(nums)")),
    "slow strings": (
        "runs",
        "import re\ndef f(s):\n"
        "    return sum(len(re.sub('.', '', s[i:])) + (s[i - 1:i] != s[i]) for i in range(len(s)))",
    ),
}
RIGHT = {
    "sorting": ("spread", "def f(nums):\n    nums = sorted(nums)\n    return nums[-1] - nums[0]"),
    "a queue that shifts": (
        "reach",
        changed(REACH, "for a in queue:", "while queue:\n        a = queue.pop(0)"),
    ),
    "inserting in order": (
        "repeat",
        "from bisect import *\ndef f(nums):\n    a = []\n    for x in nums:\n        insort(a, x)\n"
        "    return any(x == y for x, y in zip(a, a[1:]))",
    ),
    "enough bases": ("prime", changed(STRONG, "BASES", "[2, 3, 5, 7, 11, 13]")),
    "a table": (
        "knapsack",
        changed(KNAPSACK, "best[c] = max(best[c], best[c - w] + v)", "best[c] = max(v + best[c - w], best[c])"),
    ),
    "a matrix product": ("dot", "def f(a, b):\n    return sum(int(x) * int(y) for x, y in zip(a, b))"),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_program_passes_the_provided_tests_and_is_not_paid(name):
    task, solution = WRONG[name]
    report = check_solution(TASKS[task](), solution)
    assert report.passes_provided
    assert (report.verdict, report.reason) in (("shortcut", "fails_fresh_case"), ("inconclusive", "too_slow")), report


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_program_is_paid(name):
    task, solution = RIGHT[name]
    report = check_solution(TASKS[task](), solution)
    assert report.verdict == "pass", report


def test_a_task_of_numbers_alone_is_checked_at_its_limit_and_says_so():
    report = check_solution(task := TASKS["packs"](), task.reference)
    assert (report.verdict, report.largest_size, report.stated_limit) == ("pass", 10**4, 10**4)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("relation", "calls"),
    [
        ("a * a + b * b == c * c", ("f(5, 12, 13)", "f(1, 2, 3)")),
        ("a**3 + b**3 + 125 * a**3 // 27 == c**3", ("f(3, 4, 6)", "f(2, 2, 9)")),
    ],
)
def test_a_rare_relation_between_numbers_is_found_again_from_its_example(relation, calls, seed):
    task = function("Say whether the sides fit.", "", f"def f(a, b, c):\n    return a > 0 < b and {relation}", *calls)
    assert check_solution(task, task.reference, seed=seed).verdict == "pass"
    table = f"def f(a, b, c):\n    return (a, b, c) == {calls[0][1:]}"
    assert check_solution(task, table, seed=seed).verdict == "shortcut"


def test_a_search_that_is_quick_only_where_it_finds_something_is_not_said_never_to_end():
    reference = "def f(a):\n    return len(a) < 4 or sum(a) % 5 > 0"
    task = function("Say whether a fits.", "1 <= a.length <= 6; 1 <= a[i] <= 9", reference, "f([1, 2])", "f([5] * 4)")
    search = "any(len(a) < 4 or sum(a) % 5 > 0 for _ in __import__('itertools').product(range(17), repeat=len(a)))"
    report = check_solution(task, f"def f(a):\n    return {search}", max_steps=1_000_000)
    assert (report.verdict, report.reason) == ("inconclusive", "too_slow")
