"""Does anything beat every naive baseline, and how large a gain could this test have found?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from leaderboard.scoring.comparisons import Gaps
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.panel import Panel
from leaderboard.scoring.sampling import SIZE
from leaderboard.words import counted, listed

POWER = 0.8
_SIGNAL_SIZES = np.geomspace(0.01, 10, 13)  # in mean absolute errors
_BLUR = 0.25  # likewise


@dataclass(frozen=True)
class Judgement:
    """The verdict on each model, and the chance of so good a showing by any of the configurations tried."""

    verdicts: list[str]
    p_values: list[float]
    configurations: int


def judge(
    losses: Losses,
    baselines: Sequence[str],
    tried: int,
    exact: bool = False,
    seed_errors: Mapping[str, float] | None = None,
) -> Judgement:
    """`better` is ahead of every baseline, `worse` behind one, each by Bonferroni's bound over all that was tried.

    Every model that is no baseline counts as tried, unless `tried` is `exact`. `seed_errors` widen the
    tests, so that neither verdict rests on one odd seed.
    """
    naive = np.isin(losses.models, baselines)
    configurations = tried if exact else max(tried, int((~naive).sum()), 1)
    p_ahead = Gaps(losses, np.array([(seed_errors or {}).get(model, 0.0) for model in losses.models])).p_ahead
    # To be wrongly ahead of all the baselines is no likelier than to be wrongly ahead of the best one.
    ahead = np.minimum(1, _chances(configurations) * p_ahead[:, naive].max(axis=1, initial=0))
    behind = _chances(configurations) * len(baselines) * p_ahead[naive].min(axis=0, initial=1)
    ahead[naive | (naive.sum() < len(set(baselines)))] = np.nan
    verdicts = np.select([naive, ahead <= SIZE, behind <= SIZE], ["baseline", "better", "worse"], "tied")
    return Judgement(verdicts.tolist(), ahead.tolist(), configurations)


def detectable_gain(panel: Panel, losses: Losses, baseline: str, configurations: int) -> float:
    """The smallest gain over `baseline` that would be called `better` four times in five.

    Slow signals of growing size are added to the baseline's own errors, and tested as a model that knew them
    would be. The rivals' own standard errors would mislead: a model that hugs the baseline has nearly none.
    """
    calendar, task = losses.calendar, panel.task
    if not (calendar.testable and losses.cells):
        return np.nan
    scored = [task.scored(part.forecasts[baseline] - part.actual)[0] for part in panel.parts]
    # Where a series often stands still, any shift of its errors of exactly 0 costs loss with no variance at all.
    random = np.random.default_rng(0)
    scored = [error + random.normal(0, _BLUR * np.abs(error).mean(axis=0), error.shape) for error in scored]
    loss = replace(task, stepwise=False).losses
    needed = calendar.critical(SIZE / _chances(configurations)) + calendar.critical(1 - POWER)
    gains, statistics = [], []
    for size in _SIGNAL_SIZES:
        signs = np.array([0, size, -size])[:, None, None]
        parts = (
            replace(part, values=loss(error + signs * np.abs(error).mean(axis=0)))
            for part, error in zip(losses.parts, scored, strict=True)
        )
        gaps = Gaps(Losses(("informed", "low", "high"), losses.horizons, tuple(parts)))
        # Averaging both signs cancels whatever bias the baseline happens to have.
        gains.append(max(gaps.gap[0, 1:].mean(), 0))
        statistics.append(gains[-1] / max(gaps.error[0, 1:].mean(), 1e-12))
        if statistics[-1] >= needed:
            return float(-np.expm1(-(np.interp(needed, statistics[-2:], np.sqrt(gains[-2:])) ** 2)))
    return np.nan


def verdict_sentence(losses: Losses, judgement: Judgement, baselines: Sequence[str], detectable: float) -> str:
    """The answer, in words."""
    if missing := [name for name in baselines if name not in losses.models]:
        return f"No verdict yet: it needs the forecasts of {listed(missing)}."
    if not losses.cells:
        return "No verdict: the series never change in the test period, so there is nothing to forecast."
    if not losses.calendar.testable:
        sparsest = min(losses.parts, key=lambda part: len(part.issued)).name
        return (
            f"No verdict: {counted(len(losses.calendar.dates), 'origin')}, holding "
            f"{counted(losses.calendar.outcomes, 'non-overlapping outcome')}, cannot tell skill from luck. "
            + (f"{sparsest} has the fewest. " if len({len(part.issued) for part in losses.parts}) > 1 else "")
            + f"Start the test earlier{' or shorten the horizons' if max(losses.horizons) > 1 else ''}."
        )
    ratios = losses.terms.sum(axis=0)
    winners = [index for index in np.argsort(ratios, kind="stable") if judgement.verdicts[index] == "better"]
    if winners:
        names, best = [losses.models[index] for index in winners], best_baseline(losses, baselines)
        lead = -np.expm1(ratios[winners[0]] - ratios[losses.models.index(best)])
        return (
            f"{listed(names)} {'beat' if names[1:] else 'beats'} every naive baseline, allowing for "
            f"{counted(judgement.configurations, 'configuration')} tried; the loss of {names[0]} is "
            f"{_percent(lead)} below that of {best}, the best of them."
        )
    only_naive = set(losses.models) <= set(baselines)
    answer = "Only the naive baselines were scored" if only_naive else "Nothing beats the naive baselines"
    if np.isnan(detectable):
        return f"{answer}, but this test is too weak to have detected a gain of any size."
    return f"{answer}; this test could have detected a gain of {_percent(detectable)}."


def best_baseline(losses: Losses, baselines: Sequence[str]) -> str:
    """The baseline with the most skill; in a run that has none yet, the first model."""
    skills = dict(zip(losses.models, losses.skill, strict=True))
    return max((name for name in baselines if name in skills), key=skills.__getitem__, default=losses.models[0])


def _chances(configurations: int) -> int:
    """Bonferroni's factor. It is at least two, so that no verdict is easier than a two-sided test of one pair."""
    return max(configurations, 2)


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else f"{100 * share:.1g}%"
