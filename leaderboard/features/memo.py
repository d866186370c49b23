"""Remembering features by the rows that they come from."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from leaderboard.arrays import digest
from leaderboard.data.series import Series

P = ParamSpec("P")
Array = TypeVar("Array", bound=NDArray[Any])

_MEMORY: LRUCache[Hashable, Any] = LRUCache(maxsize=192 * 2**20, getsizeof=lambda array: array.nbytes + 1024)


def memoised(function: Callable[P, Array]) -> Callable[P, Array]:
    """Decorate a pure function so that it remembers its array, by the exact content of its arguments.

    Each process keeps the latest 192 MiB of results. A result for more rows is never cut down to answer for fewer:
    that would hide a feature's look-ahead.

    Parameters
    ----------
    function : callable
        It takes series, arrays and hashable values, and returns a new array.

    Returns
    -------
    callable
        The same function, whose arrays are now read-only.

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard.features.memo import memoised
    >>> @memoised
    ... def running_total(values):
    ...     return values.cumsum()
    >>> running_total(np.arange(5.0)) is running_total(np.arange(5.0))
    True
    """

    @wraps(function)
    def remembering(*args: P.args, **kwargs: P.kwargs) -> Array:
        key = (function, *map(_content, args), *((name, _content(value)) for name, value in kwargs.items()))
        result: Array | None = _MEMORY.get(key)
        if result is None:
            result = function(*args, **kwargs)
            result.flags.writeable = False
            if _MEMORY.getsizeof(result) <= _MEMORY.maxsize:
                _MEMORY[key] = result
        return result

    return remembering


def _content(argument: Any) -> Any:
    if isinstance(argument, Series):
        return argument.name, argument.fingerprint
    return digest(argument) if isinstance(argument, np.ndarray) else argument
