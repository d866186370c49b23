"""Keeping a library's chatter off the terminal."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout


@contextmanager
def quiet() -> Iterator[None]:
    """Drop warnings, log records and whatever is printed. A failure still raises."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        # Warnings are also recorded, since statsmodels turns its own back on when it is first imported.
        with (
            warnings.catch_warnings(record=True, action="ignore"),
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            yield
    finally:
        logging.disable(before)
