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
    """Remember a pure function's array by the exact content of its arguments. The array is read-only.

    A result for more rows is never cut down to answer for fewer: that would hide a feature's look-ahead.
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
