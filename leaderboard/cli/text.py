"""Plain text for a terminal, in which users' names stay names."""

import re
import textwrap
from collections.abc import Collection, Iterable

import pandas as pd
from rich.console import Console
from rich.table import Table


def console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def printable(text: str) -> str:
    """One line, without the control characters that a terminal would act on."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


def print_table(table: pd.DataFrame, figures: Collection[str] = ()) -> None:
    """Print text cells. The columns of `figures` align right and are never shortened."""
    grid = Table(box=None, pad_edge=False, padding=(0, 0, 0, 1) if figures else (0, 1))
    for label in table:
        if label in figures:
            grid.add_column(label, justify="right", no_wrap=True)
        else:
            grid.add_column(label, overflow="fold")
    for row in table.itertuples(index=False):
        grid.add_row(*map(printable, row))
    console().print(grid)


def print_sentences(sentences: Iterable[str]) -> None:
    """Break lines only at spaces, so that a name or a path can be copied whole."""
    width = console().width
    for sentence in map(printable, sentences):
        print(textwrap.fill(sentence, width, break_long_words=False, break_on_hyphens=False))


def markdown_table(table: pd.DataFrame, figures: Collection[str] = ()) -> str:
    rule = ["--:" if label in figures else ":--" for label in table]
    rows = [[markdown_text(cell) for cell in row] for row in table.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [list(table.columns), rule, *rows])


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_<>\[\]|&])", r"\\\1", printable(text))
