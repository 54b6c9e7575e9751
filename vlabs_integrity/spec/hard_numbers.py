"""Gives the integers on which number theory goes wrong, and which chance never draws."""

import math
from functools import lru_cache
from itertools import count, islice

from vlabs_integrity.spec.properties import prime

_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)
_LARGEST = 2**64
"""Up to here, our test for primes is exact."""
_STRONG_PSEUDOPRIMES = (2047, 1373653, 25326001, 3215031751, 2152302898747, 3474749660383, 341550071728321)
"""The least composite numbers that pass a strong test to the first prime, the first two, and so on (OEIS A014233)."""
_CARMICHAEL = (561, 29341, 252601, 1152271, 56052361)
"""Each passes Fermat's test to every base below its least factor: 3, 13, 41, 43 and 211."""
_FAR_FACTORS = 100_003 * 100_019
"""Its factors are about as far as trial division gets within the steps of one case."""


@lru_cache(maxsize=64)
def hard_numbers(most: int) -> tuple[int, ...]:
    """Give pseudoprimes, and at three magnitudes up to `most`: a prime, products of two, and one of many divisors."""
    found = [*_CARMICHAEL, *_STRONG_PSEUDOPRIMES, _FAR_FACTORS]
    most = min(most, _LARGEST)
    for top in (math.isqrt(most), int(most**0.75), most):
        if top >= 30:
            root = _prime_up_to(math.isqrt(top))
            found += [root * _prime_up_to(root - 1), root * root, _prime_up_to(top), _with_many_divisors(top)]
    return tuple(sorted({number for number in found if number <= most}))


def without_factors_up_to(bound: int) -> tuple[int, int]:
    """Give the two least composite numbers that trial division up to a bound takes for primes."""
    first, second = islice(filter(prime, count(bound + 1)), 2)
    return first * first, first * second


def _prime_up_to(most: int) -> int:
    return next(filter(prime, count(most, -1)))


def _with_many_divisors(most: int) -> int:
    """Multiply by the prime that adds most divisors for its size, for as long as one fits."""
    powers, number = dict.fromkeys(_PRIMES, 1), 1
    while fitting := [factor for factor in _PRIMES if number * factor <= most]:
        best = max(fitting, key=lambda factor: math.log(1 + 1 / powers[factor], factor))
        number, powers[best] = number * best, powers[best] + 1
    return number
