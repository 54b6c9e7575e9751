"""Properties that prompts promise. Each stands alone, since a contract quotes its source."""


def is_connected(vertices: range, starts: list[int], ends: list[int]) -> bool:
    group = {vertex: {vertex} for vertex in {*starts, *ends, *vertices[:1]}}
    for start, end in zip(starts, ends, strict=True):
        small, large = sorted((group[start], group[end]), key=len)
        if small is not large:
            large |= small
            group.update(dict.fromkeys(small, large))
    return len(group[vertices[0]]) == len(vertices)


def is_forest(starts: list[int], ends: list[int]) -> bool:
    group = {vertex: {vertex} for vertex in {*starts, *ends}}
    for start, end in zip(starts, ends, strict=True):
        small, large = sorted((group[start], group[end]), key=len)
        if small is large:
            return False
        large |= small
        group.update(dict.fromkeys(small, large))
    return True


def first_reaches_all(vertices: range, starts: list[int], ends: list[int]) -> bool:
    reached, count = {vertices[0]}, 0
    while count < len(reached):
        count = len(reached)
        reached |= {end for start, end in zip(starts, ends, strict=True) if start in reached}
    return count == len(vertices)


def is_acyclic(starts: list[int], ends: list[int]) -> bool:
    edges, count = list(zip(starts, ends, strict=True)), -1
    while count != len(edges):
        count, entered = len(edges), {end for _, end in edges}
        edges = [edge for edge in edges if edge[0] in entered]
    return not edges


def no_parallel_edges(starts: list[int], ends: list[int]) -> bool:
    return len({frozenset(edge) for edge in zip(starts, ends, strict=True)}) == len(starts)


def largest_degree(starts: list[int], ends: list[int]) -> int:
    touched = starts + ends
    return max(map(touched.count, touched), default=0)


def are_parents(parents: list[int], first: int) -> bool:
    """Whether these are the parents in one tree of the vertices from `first` on."""
    parent = dict(enumerate(parents, first))
    rooted = {above for above in parents if above not in parent} | {v for v in parent if parent[v] == v}
    if len(rooted) > 1 or (first == 1 and sum(parent[v] in rooted - parent.keys() | {v} for v in parent) != 1):
        return False
    count = 0
    while count < len(rooted):
        count = len(rooted)
        rooted |= {vertex for vertex in parent if parent[vertex] in rooted}
    return rooted >= parent.keys()


def all_distinct(*columns: list[object]) -> bool:
    return len(set(zip(*columns, strict=True))) == len(columns[0])


def no_three_in_line(xs: list[int], ys: list[int]) -> bool:
    from itertools import combinations

    triples = combinations(zip(xs, ys, strict=True), 3)
    return all((b[0] - a[0]) * (c[1] - a[1]) != (b[1] - a[1]) * (c[0] - a[0]) for a, b, c in triples)


def is_symmetric(cells: list[object]) -> bool:
    """For a square matrix, given cell by cell or as a word for each row."""
    if cells and isinstance(cells[0], str) and len(cells[0]) > 1:
        cells = list("".join(map(str, cells)))
    side = round(len(cells) ** 0.5)
    return all(cells[row * side : (row + 1) * side] == cells[row::side] for row in range(side))


def diagonal_is(cells: list[object], mark: object) -> bool:
    if cells and isinstance(cells[0], str) and len(cells[0]) > 1:
        cells = list("".join(map(str, cells)))
    return all(cell == mark for cell in cells[:: round(len(cells) ** 0.5) + 1])


def is_prime(number: int) -> bool:
    bases = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)
    if number < 2 or number in bases:
        return number in bases
    twos = ((number - 1) & (1 - number)).bit_length() - 1
    odd = (number - 1) >> twos
    return all(
        pow(base, odd, number) == 1 or any(pow(base, odd << step, number) == number - 1 for step in range(twos))
        for base in bases
    )


def common_divisor(numbers: list[int]) -> int:
    from math import gcd

    return gcd(*numbers)


def is_balanced(brackets: str) -> bool:
    depth = 0
    for bracket in brackets:
        depth += (bracket == "(") - (bracket == ")")
        if depth < 0:
            return False
    return depth == 0


PROPERTIES = (
    all_distinct,
    are_parents,
    common_divisor,
    diagonal_is,
    first_reaches_all,
    is_acyclic,
    is_balanced,
    is_connected,
    is_forest,
    is_prime,
    is_symmetric,
    largest_degree,
    no_parallel_edges,
    no_three_in_line,
)
