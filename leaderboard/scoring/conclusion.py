"""From the verdict on each model to the answer of the whole board."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from leaderboard.scoring.answer import Verdict
from leaderboard.scoring.comparisons import PairwiseTests
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.power import origins_to_settle
from leaderboard.scoring.verdict import ModelVerdicts
from leaderboard.words import counted, listed, named_horizons

# A board says no only if gains above these are ruled out: for a model that leads, and for any.
SMALL_GAIN, LARGE_GAIN = 0.05, 0.15
_MAX_NAMED = 5
_GAINS = ["gain", "gain_low", "gain_high"]


def conclude(losses: Losses, verdicts: ModelVerdicts, baselines: Sequence[str], detectable: float) -> Verdict:
    if missing := [name for name in baselines if name not in losses.models]:
        return Verdict("unavailable", "No verdict yet.", f"It needs the forecasts of {listed(missing)}.")
    if not losses.cells:
        detail = "The series never change in the test period, so there is nothing to forecast."
        if losses.scales is not None and not losses.scales.any():
            detail = "Before the test the series only repeat themselves, which gives no scale for their errors."
        return Verdict("unavailable", "No verdict.", detail)
    table, best = verdicts.table, verdicts.reference
    rivals = table[table["verdict"] != "baseline"].sort_values("gain", ascending=False, kind="stable")
    if rivals.empty:
        detail = "" if np.isnan(detectable) else f"This test could have detected a gain of {_percent(detectable)}."
        return Verdict("unavailable", "Only the naive baselines were scored.", detail, best)
    winners = rivals[rivals["verdict"] == "better"]
    if len(winners):
        answer = _win(winners, verdicts)
    else:
        answer = _undecided(rivals, losses, verdicts) if _is_open(rivals).any() else _none(rivals, best)
    signals = rivals["model"][rivals["signal"] & (rivals["verdict"] != "better")].tolist()
    sentences = [answer.detail]
    if signals and winners.empty:
        sentences.append(
            f"The forecasts of {_some(signals)} carry real information that the baselines lack, "
            "though a lower loss is not shown."
        )
    return replace(answer, baseline=best, signals=tuple(signals), detail=" ".join(sentences))


def _win(winners: pd.DataFrame, verdicts: ModelVerdicts) -> Verdict:
    overall = winners[winners["better_overall"]]
    leader = (overall if len(overall) else winners).iloc[0]
    alike = overall if len(overall) else winners[winners["better_at"].map(leader["better_at"].__eq__)]
    names, rest = alike["model"].tolist(), winners["model"].drop(alike.index).tolist()
    where = "" if len(overall) else f" at {named_horizons(leader['better_at'])}"
    opening = "The"
    if overall.empty:
        first = f"At horizon {leader['better_at'][0]}, {leader['model']} gains {_percent(leader['gain_at'][0])}"
        opening = f"{first} on the best of them. Over all horizons, the"
    tried = counted(verdicts.configurations, "configuration")
    detail = f"{opening} loss of {_against(leader, verdicts.reference)}. This allows for {tried} tried."
    if rest:
        detail += f" {_some(rest)} {_verb('win', rest)} at {'some' if len(overall) else 'other'} horizons only."
    headline = f"{_some(names)} {_verb('beat', names)} every naive baseline{where}."
    return Verdict("win", headline, detail, winners=(*names, *rest), **_figures(leader))


def _is_open(rivals: pd.DataFrame) -> pd.Series:
    """For each model, whether a gain worth having is neither shown nor ruled out."""
    return ~(rivals["gain_high"] <= np.where(rivals["gain"] > 0, SMALL_GAIN, LARGE_GAIN))


def _none(rivals: pd.DataFrame, best: str) -> Verdict:
    most = max(float(rivals["gain_high"].max()), 0.0)
    gains = f"gains of more than {_percent(most)} on {best} are" if most else "any gain is"
    detail = f"For these models, over all horizons, {gains} ruled out.{_resting(rivals)}"
    return Verdict("none", "Nothing beats the naive baselines.", detail, ruled_out=most, **_figures(rivals.iloc[0]))


def _undecided(rivals: pd.DataFrame, losses: Losses, verdicts: ModelVerdicts) -> Verdict:
    # A model that only repeats the baseline leads nothing.
    leader = next((row for _, row in rivals.iterrows() if abs(row["gain"]) > 1e-9), rivals.iloc[0])
    long_run, unsettled = losses.long_run, rivals[_is_open(rivals)].iloc[0]
    detail = f"{leader['model'] if leader['gain'] > 0 else 'A baseline'} leads: "
    detail += f"the loss of {_against(leader, verdicts.reference)}."
    if losses.testable and unsettled["model"] != leader["model"]:
        detail += f" A gain of up to {_percent(unsettled['gain_high'])} by {unsettled['model']} is not ruled out."
    # In logarithms of the loss, where intervals are symmetric: how far an end is from the gain, and must come.
    gain, low, high, small, large = -np.log1p(-np.array([*unsettled[_GAINS], SMALL_GAIN, LARGE_GAIN], float))
    margin, wanted = (gain - low, max(gain, small - gain)) if gain > 0 else (high - gain, large - gain)
    if resting := _resting(rivals):
        return Verdict("undecided", "No win is shown for the panel as a whole.", detail + resting, **_figures(leader))
    if losses.few_origins:
        detail += _few_origins(losses, unsettled["model"], verdicts.reference)
        return Verdict("undecided", "Too little data to tell.", detail, **_figures(leader))
    needed = origins_to_settle(losses, margin, wanted, verdicts.independent)
    detail += f" The test has {counted(len(long_run.dates), 'origin')}"
    if not losses.testable:
        detail += f", holding {counted(long_run.outcomes, 'non-overlapping outcome')}, and needs at least {needed:,}."
    else:
        detail += f", and about {needed:,} would settle it." if needed else "."
    closer = ", lower --origin-every" * (losses.origin_every > max(losses.horizons))
    detail += f" Start it earlier{', shorten the horizons' * (len(losses.horizons) > 1)}{closer} or add data."
    return Verdict("undecided", "Too little data to tell.", detail, origins_needed=needed, **_figures(leader))


def _few_origins(losses: Losses, model: str, baseline: str) -> str:
    """Why they do not settle it, and what would."""
    origins, count = max(len(part.issued) for part in losses.parts), len(losses.counted)
    size = f" The test has {counted(origins, 'origin')} in {'each of ' * (count > 1)}{count:,} series"
    option = "lower --origin-every or start the test earlier" if losses.origin_every > 1 else "leave out --holdout"
    if not losses.testable:
        return f"{size}, too few to tell a gain from luck. Add series, or test at many origins: {option}."
    pair = losses.models.index(model), losses.models.index(baseline)
    if 2 * losses.shock_errors[pair] ** 2 > PairwiseTests(losses).error[pair] ** 2:
        return f"{size}, and a shock that they share could explain the gap. Test at many origins: {option}."
    return f"{size}. Add series, or test at many origins: {option}."


def _resting(rivals: pd.DataFrame) -> str:
    for row in rivals[rivals["rests_on"].notna()].itertuples():
        return f" The lead of {row.model} rests on one series, {row.rests_on}: evaluate that one alone, with --series."
    return ""


def _against(row: pd.Series, best: str) -> str:
    side = "below" if row["gain"] >= 0 else "above"
    text = f"{row['model']} is {_percent(abs(row['gain']))} {side} that of {best}, the best baseline"
    if np.isnan(row["gain_low"]):
        return text
    return f"{text} (95% interval of the gain: {row['gain_low']:+z.1%} to {row['gain_high']:+z.1%})"


def _figures(row: pd.Series) -> dict[str, Any]:
    figures = {label: float(row[label]) for label in _GAINS if np.isfinite(row[label])}
    return {"leader": row["model"], **figures}


def _some(names: list[str]) -> str:
    return listed(
        names if len(names) <= _MAX_NAMED else [*names[: _MAX_NAMED - 1], f"{len(names) - _MAX_NAMED + 1} more"]
    )


def _verb(verb: str, subjects: Sequence[str]) -> str:
    return verb if len(subjects) > 1 else f"{verb}s"


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else f"{100 * share:.1g}%"
