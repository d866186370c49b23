"""The live record: a pure function of the log."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from leaderboard.live.log import Log, LoggedForecast, Outcome, SeriesForecast
from leaderboard.protocol.skill import panel_skill
from leaderboard.protocol.task import Task
from leaderboard.words import counted

FEW_OUTCOMES = 30
PERCENTS = (80, 95)
_MODELS = ["model", "origins", "scored", "pending", "not_live", "repeated", "code_changed", "outcomes", "skill"]
_MODELS += ["best_baseline", "skill_over_best", "coverage_80", "coverage_95"]
_ROWS = ["model", "series", "made", "issue_time", "target_time", "horizon", "forecast", "actual"]
_ROWS += ["low_80", "high_80", "low_95", "high_95"]


@dataclass(frozen=True)
class LiveRecord:
    """The scores of the forecasts that were logged before their outcomes could be known. `Run.live` returns one.

    Attributes
    ----------
    models : DataFrame
        One row for each `model`: how many of its forecasts are `scored`, `pending` or `not_live`, its `skill`, and the
        coverage of its intervals. docs/methods/forecast.md defines every column.
    baselines : DataFrame
        The `skill` of each `model` against each `baseline`.
    forecasts : DataFrame
        The forecasts that count, with their intervals, and with `actual` once it is known.
    unreadable : int
        How many files of the log are missing, altered or from a newer release.

    Examples
    --------
    This series ends in 2019, so its forecast comes too late to count:

    >>> import leaderboard
    >>> run = leaderboard.evaluate("planted-signal", "ridge", budget="quick", progress=False)
    >>> _ = leaderboard.forecast(run, "ridge", jobs=1)
    >>> run.live().models.set_index("model").loc[["ridge"], ["scored", "pending"]]
           scored  pending
    model
    ridge       0        0
    """

    models: pd.DataFrame
    baselines: pd.DataFrame
    forecasts: pd.DataFrame
    unreadable: int

    @property
    def cautions(self) -> list[str]:
        """What must be read with the figures."""
        sentences = []
        if (most := self.models["outcomes"].max() if len(self.models) else 0) >= FEW_OUTCOMES:
            sentences.append("The live record has no test of significance: a small lead may be luck.")
        elif most:
            held = counted(int(most), "non-overlapping outcome")
            sentences.append(f"The live record rests on {held}. A handful proves nothing.")
        if changed := self.models["model"][self.models["code_changed"] > 0].tolist():
            sentences.append(f"Some live forecasts came from other code than was scored: {', '.join(changed)}.")
        if self.unreadable:
            sentences.append(
                f"The live record is incomplete: {counted(self.unreadable, 'file')} of its log "
                f"{'is' if self.unreadable == 1 else 'are'} missing, altered or from a newer leaderboard."
            )
        return sentences


def live_record(log: Log) -> LiveRecord:
    """Score the forecasts that count."""
    tally: dict[str, Counter[str]] = {issue.model: Counter() for issue in log.issues.values()}
    for issue in log.issues.values():
        tally[issue.model].update("not_live" if outlook.not_live else "repeated" for outlook in issue.outlooks)
    rows: list[dict[str, Any]] = []
    for number, issue, outlook in log.counted():
        outcome = log.outcomes.get((number, outlook.series))
        tally[issue.model]["repeated"] -= 1
        if outcome and outcome.too_late:
            tally[issue.model]["not_live"] += 1
        else:
            tally[issue.model]["code_changed"] += bool(issue.code_changed)
            rows += _rows(issue, outlook, outcome)
    table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=_ROWS)
    models, baselines = [], []
    for model, counts in tally.items():
        own = table[table["model"] == model]
        scored = own[own["actual"].notna()]
        against = dict(_skills(scored))
        baselines += [(model, name, figure) for name, figure in against.items()]
        best = min(against, key=against.__getitem__, default=None)
        models.append(
            {"model": model, "origins": own["issue_time"].nunique(), "scored": len(scored)}
            | {"pending": len(own) - len(scored), "outcomes": _non_overlapping(scored)}
            | {label: counts[label] for label in ("not_live", "repeated", "code_changed")}
            | {"skill": against.get("zero", np.nan), "best_baseline": best}
            | {"skill_over_best": against[best] if best else np.nan}
            | {f"coverage_{percent}": _coverage(scored, percent) for percent in PERCENTS}
        )
    return LiveRecord(
        pd.DataFrame(models, columns=_MODELS),
        pd.DataFrame(baselines, columns=["model", "baseline", "skill"]),
        table[_ROWS],
        log.unreadable,
    )


def _rows(issue: LoggedForecast, outlook: SeriesForecast, outcome: Outcome | None) -> Iterator[dict[str, Any]]:
    times, changes = (outcome.times, outcome.changes) if outcome else ([], [])
    actual = np.append(changes, np.full(len(issue.horizons) - len(changes), np.nan))
    task = Task(tuple(issue.horizons), issue.transform, issue.loss, issue.stepwise)
    forecast = outlook.change
    losses = task.losses(np.array([forecast, *outlook.baselines.values()]), actual).T.tolist()
    labels = ["loss", *(f"loss of {name}" for name in outlook.baselines)]
    shared = {"model": issue.model, "series": outlook.series, "made": issue.made, "issue_time": outlook.origin}
    for at, target in enumerate([*times, *outlook.targets[len(times) :]]):
        row = shared | {"target_time": target, "horizon": issue.horizons[at], "forecast": forecast[at]}
        for percent, (low, high) in outlook.bounds.items():
            row |= {f"low_{percent}": low[at], f"high_{percent}": high[at]}
        scale = f"{issue.transform} {issue.trailing_mean} {issue.loss} {issue.stepwise}"
        yield row | {"actual": actual[at], "scale": scale, **dict(zip(labels, losses[at], strict=True))}


def _skills(scored: pd.DataFrame) -> Iterator[tuple[str, float]]:
    """The board's skill, against each baseline on the rows that were logged with it."""
    for label in scored.columns[scored.columns.str.startswith("loss of ")]:
        cells = scored.dropna(subset=label).groupby(["series", "horizon", "scale"])[["loss", label]].sum()
        grids = (cells[one].unstack(["horizon", "scale"], fill_value=0).to_numpy(float) for one in cells)
        if len(cells) and not np.isnan(figure := float(panel_skill(*grids))):
            yield label.removeprefix("loss of "), figure


def _coverage(scored: pd.DataFrame, percent: int) -> float:
    return float(scored["actual"].between(scored[f"low_{percent}"], scored[f"high_{percent}"]).mean())


def _non_overlapping(scored: pd.DataFrame) -> int:
    """How many of the scored spans fit end to end. Series move together, so they add none."""
    count, reached = 0, pd.Timestamp.min
    longest = scored[scored["horizon"] == scored["horizon"].max()]
    for start, stop in longest.groupby("issue_time")["target_time"].min().items():
        if start >= reached:
            count, reached = count + 1, stop
    return count
