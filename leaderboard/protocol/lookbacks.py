"""How many rows a fit needs, and so which lookbacks it can hold."""

from collections.abc import Sequence

_MIN_EXAMPLES, _AMPLE_EXAMPLES = 10, 20
_MAX_BURN_IN = 250  # rows; covers the wavelet networks' window, their burn-in and their examples


def rows_to_learn(first: int, longest: int) -> int:
    """The rows that a fit needs if its first example is at row `first`. A short window needs fewer examples."""
    return first + longest + min(_MIN_EXAMPLES + first, _AMPLE_EXAMPLES)


def fitting_lookbacks(lookbacks: Sequence[int], rows: int, longest: int) -> tuple[int, ...]:
    """Those that a fit of `rows` holds three times over; else the shortest, halved until it can be learned."""

    def can_learn(lookback: int) -> bool:
        return rows_to_learn(lookback, longest) + longest - 1 <= rows  # with the gap before the early-stopping rows

    if ample := tuple(one for one in lookbacks if 3 * one + 2 * longest <= rows and can_learn(one)):
        return ample
    shortest = min(lookbacks)
    while shortest > 1 and not can_learn(shortest):
        shortest //= 2
    return (shortest,)


def rows_for_every_model(lookbacks: Sequence[int], rows: int, longest: int) -> int:
    """The shortest fit on which every built-in model runs that runs on a fit of `rows`."""
    return min(rows, max(3 * max(lookbacks), _MAX_BURN_IN) + 2 * longest)
