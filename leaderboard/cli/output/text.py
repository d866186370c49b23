"""Text for a terminal, Markdown and LaTeX, in which users' names stay names."""

import re
import textwrap
from collections.abc import Collection, Iterable

import pandas as pd
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"${mark}$" for mark in "<>|"}
    | {mark: f"{{{mark}}}" for mark in "[*"}  # the end of the row before would take them as its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$", "²": "$^2$"}
)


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


def fit_to_terminal(table: pd.DataFrame, spare: Iterable[str]) -> pd.DataFrame:
    """Without as many of the `spare` columns, in order, as keep a table of figures within the terminal."""
    for label in spare:
        if sum(max(map(cell_len, [column, *table[column]])) + 1 for column in table) - 1 > console().width:
            table = table.drop(columns=label, errors="ignore")
    return table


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


def latex_table(table: pd.DataFrame, figures: Collection[str] = ()) -> str:
    """A `tabular` that needs no package."""
    rows = [table.columns, *table.itertuples(index=False)]
    head, *body = (" & ".join(map(latex_text, row)) + r" \\" for row in rows)
    alignment = "".join("r" if label in figures else "l" for label in table)
    return "\n".join(
        [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"]
    )


def latex_text(text: str) -> str:
    return printable(text).translate(_LATEX)
