"""A logged forecast, as tables and in words."""

from collections.abc import Iterator
from datetime import datetime
from itertools import groupby

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats
from leaderboard.data.steps import are_steps, step_numbers, with_step_numbers
from leaderboard.live.dates import is_dated
from leaderboard.live.log import LoggedForecast, SeriesForecast
from leaderboard.protocol.transform import values_after
from leaderboard.words import some


def forecast_table(issue: LoggedForecast, outlook: SeriesForecast) -> pd.DataFrame:
    """One row for each horizon. `change`, `low_*` and `high_*` are changes of the transformed value."""
    changes = {"change": outlook.change}
    for percent, (low, high) in outlook.bounds.items():
        changes |= {f"low_{percent}": low, f"high_{percent}": high}
    levels = {
        f"level_{label}".removesuffix("_change"): _levels(issue, outlook, np.array(change))
        for label, change in changes.items()
    }
    table = pd.DataFrame(
        {"series": outlook.series, "issue_time": outlook.origin, "last_value": outlook.quoted}
        | {"horizon": issue.horizons, "target_time": outlook.targets, "estimated": outlook.is_estimated}
        | changes
        | levels
        | {"live": outlook.not_live is None}
    )
    return with_step_numbers(table)


def _levels(issue: LoggedForecast, outlook: SeriesForecast, changes: Floats) -> Floats:
    values = values_after(np.array(outlook.values[-1:]), changes, issue.transform, outlook.unit)
    if issue.transform == "returns":
        return values
    # The changes are within the range already, but for the rounding of the way back.
    low = -np.inf if outlook.lowest is None else outlook.lowest
    high = np.inf if outlook.highest is None else outlook.highest
    return np.where(changes == 0, outlook.quoted, outlook.quote_scale * values.clip(low, high))


def seed_table(issue: LoggedForecast) -> pd.DataFrame:
    rows = [
        (outlook.series, seed, horizon, change)
        for outlook in issue.outlooks
        for seed, changes in outlook.seeds.items()
        for horizon, change in zip(issue.horizons, changes, strict=True)
    ]
    return pd.DataFrame(rows, columns=["series", "seed", "horizon", "change"])


def format_forecast(issue: LoggedForecast, outlook: SeriesForecast) -> pd.DataFrame:
    """The table as text, with no more digits than the narrowest interval warrants."""
    table = forecast_table(issue, outlook)
    width = (table["level_high_80"] - table["level_low_80"]).min() or abs(outlook.quoted) or 1
    decimals = max(0, 2 - int(np.floor(np.log10(width))))
    largest = table.filter(like="level").abs().max(axis=None)
    form = f"z.{decimals}f" if len(f"{largest:.{decimals}f}") <= 9 else ".5g"

    def levels(label: str) -> pd.Series:
        return table[label].map(lambda level: format(level, form))

    if issue.transform == "log":
        change = np.expm1(table["change"]).map("{:+z.2%}".format)
    else:
        change = (table["level"] - table["last_value"]).map(lambda step: format(step, f"+{form}"))
    times = time_texts([*outlook.times[-2:], *outlook.targets])[-len(table) :]
    columns = {"h": table["horizon"].astype(str), "target": ["~" * outlook.is_estimated + time for time in times]}
    is_sum = issue.transform == "returns"
    columns |= {"return": levels("level")} if is_sum else {"level": levels("level"), "change": change}
    for percent in outlook.bounds:
        columns |= {
            f"{percent}% low": levels(f"level_low_{percent}"),
            f"{percent}% high": levels(f"level_high_{percent}"),
        }
    return pd.DataFrame(columns)


def time_texts(times: list[datetime]) -> list[str]:
    """With the clock, and its seconds, only if any of them needs it."""
    stamps = np.array(times, "datetime64[us]")
    if are_steps(stamps):
        return list(map(str, step_numbers(stamps)))
    unit = next((unit for unit in ("D", "m", "s") if (stamps == stamps.astype(f"datetime64[{unit}]")).all()), "ms")
    return [str(stamp).replace("T", " ") for stamp in stamps.astype(f"datetime64[{unit}]")]


def heading(issue: LoggedForecast, outlook: SeriesForecast) -> str:
    """The origin, and what a combination holds there."""
    mean = f", a mean of {issue.trailing_mean} rows," if issue.trailing_mean > 1 else ""
    origin = f"{outlook.series}{mean} was {outlook.quoted:.7g} at the origin, {time_texts(outlook.times)[-1]}."
    if not outlook.members:
        return origin
    ordered = sorted(outlook.members.items(), key=lambda pair: -pair[1])
    return f"{origin} {issue.model} is {', '.join(f'{weight:.0%} {name}' for name, weight in ordered)}."


def legend(issue: LoggedForecast) -> Iterator[str]:
    """How the figures came about."""
    first = issue.outlooks[0]
    seeds = f"Each forecast is the mean of {len(first.seeds)} seeds. " if len(first.seeds) > 1 else ""
    source = "the model's own" if first.own_quantiles else "from the model's past errors, scaled to recent volatility"
    yield f"h: rows ahead. {seeds}Intervals are {source}."
    if issue.transform == "returns":
        yield "Each figure is the sum of the next h returns, in the data's own unit."
    if any(outlook.quote_scale != 1 for outlook in issue.outlooks):
        yield "Levels start at the quoted price, and include any dividend that is paid before their date."
    if calendars := sorted({outlook.calendar for outlook in issue.outlooks if outlook.calendar}):
        yield f"Dates are sessions of {some(calendars)}."
    if any(outlook.in_utc and not is_dated(outlook.recent.times) for outlook in issue.outlooks):
        yield "Times are UTC."
    if any(outlook.is_estimated for outlook in issue.outlooks):
        yield "~: estimated from the spacing of the rows, without holidays."


def live_status(issue: LoggedForecast, repeated: frozenset[str]) -> Iterator[str]:
    """Which series' forecasts are live, and why the others are not."""

    def state(outlook: SeriesForecast) -> str:
        if outlook.not_live:
            return f"Not live, and never scored{{}}: {outlook.not_live}."
        if outlook.series in repeated:
            return "A repeat{}: only the first live forecast from this origin counts."
        return "Live{}: a later forecast or evaluation that brings the outcomes scores it."

    for text, group in groupby(sorted(issue.outlooks, key=state), key=state):
        names = [outlook.series for outlook in group]
        yield text.format(f" ({some(names)})" if len(names) < len(issue.outlooks) else "")
