"""What the studies' tables and plots have in common."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from leaderboard.results.formats import chance, percent, signed_percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MISSING = "–"


def table(columns: Mapping[str, Any], names: int = 1) -> str:
    """Markdown from columns by their headings. The first `names` are text, and the rest figures."""
    from leaderboard.cli.output.text import markdown_table

    cells = pd.DataFrame(columns)
    text = cells.astype(object).where(cells.notna(), MISSING).map(str)
    # An interval's brackets are no link.
    return str(markdown_table(text, list(cells.columns[names:]))).replace(r"\[", "[").replace(r"\]", "]")


def shown(values: pd.Series, form: Callable[[float], str]) -> pd.Series:
    return values.map(form, na_action="ignore")


def signed(value: float) -> str:
    return f"{signed_percent(value)}%"


def share(value: float) -> str:
    return f"{percent(value)}%"


def interval(rows: pd.DataFrame, label: str, form: Callable[[float], str] = signed) -> pd.Series:
    """Each figure, and in brackets its `_low` and `_high` if it has them."""

    def text(figure: float, low: float, high: float) -> str | None:
        bounds = "" if np.isnan(low) else f" [{form(low)}, {form(high)}]".replace("%", "")
        return None if np.isnan(figure) else form(figure) + bounds

    figures = rows[[label, f"{label}_low", f"{label}_high"]].to_numpy(float)
    return pd.Series([text(*row) for row in figures], rows.index, dtype=object)


def with_p(rows: pd.DataFrame, label: str = "gain", form: Callable[[float], str] = signed) -> pd.Series:
    """The same, with the p-value."""
    tails = ["" if np.isnan(p) else f", p {chance(p)}" for p in rows["p_value"]]
    texts = [text and text + tail for text, tail in zip(interval(rows, label, form), tails, strict=True)]
    return pd.Series(texts, rows.index, dtype=object)


def grid(rows: pd.DataFrame, cells: pd.Series, down: Mapping[str, str], across: str, heading: str = "{}") -> str:
    """A table with a row for each value of the columns `down`, which maps them to headings, in the rows' order."""
    keys = rows[list(down)].drop_duplicates()
    wide = rows.assign(cell=cells).pivot(index=list(down), columns=across, values="cell")
    whole = keys.join(wide, on=list(down))
    columns = {heading.format(value): whole[value] for value in rows[across].unique()}
    return table({title: whole[label] for label, title in down.items()} | columns, len(down))


def dot_plot(axes: "Axes", rows: pd.DataFrame, label: str, down: str, colour: str | None = None) -> None:
    """A figure in percent with its interval, on a line for each value of `down`, and a line at zero."""
    names = list(rows[down].unique())
    groups = list(rows.groupby(colour, sort=False)) if colour else [("", rows)]
    for place, (name, group) in enumerate(groups):
        heights = group[down].map(names.index).to_numpy(float) + 0.6 * (place - (len(groups) - 1) / 2) / len(groups)
        (dots,) = axes.plot(100 * group[label], heights, "o", markersize=4, label=name)
        axes.hlines(heights, 100 * group[f"{label}_low"], 100 * group[f"{label}_high"], color=dots.get_color())
    axes.axvline(0, color="grey", linewidth=0.8)
    axes.set_yticks(range(len(names)), map(str, names))
    axes.set_ylim(len(names) - 0.5, -0.5)
    if colour:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=1 if len(groups) > 2 else 2, frameon=False)
