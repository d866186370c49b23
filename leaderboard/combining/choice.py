"""The weights of `ensemble` and `auto`, as functions of the validation forecasts alone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.combining.blending import WORST_MEMBER, Weights
from leaderboard.combining.evidence import evidence
from leaderboard.protocol.task import Task
from leaderboard.scoring.baselines import baseline_by_series, usual_baseline
from leaderboard.scoring.comparisons import PairwiseTests
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.panel import Panel, SeriesPanel

NEAR_BEST = 0.75  # of the best model's gain, below which another adds nothing to `auto`
_SHARES = np.linspace(0, 1, 11)
_MIN_WEIGHT = 0.05  # not worth a refit


@dataclass(frozen=True)
class Choice:
    """The weights of each series that gave evidence, and those of any other."""

    own: Mapping[str, Weights]
    suite_wide: Weights

    def of(self, series: Iterable[str]) -> dict[str, Weights]:
        return {name: dict(self.own.get(name, self.suite_wide)) for name in series}


def ensemble(validation: Panel, learned: Sequence[str]) -> Choice:
    """Equal weights for the learned models, without those that are far behind the best of them."""
    losses = 1 - np.nan_to_num(Losses.of(_among(validation, learned)).skill)
    kept = [model for model, loss in zip(learned, losses, strict=True) if loss <= WORST_MEMBER * losses.min()]
    return Choice({}, dict.fromkeys(kept, 1 / len(kept)))


def auto(validation: Panel, baselines: Sequence[str], tried: int) -> Choice:
    """The best baseline, moved towards the best of the other models as far as the evidence goes.

    `tried` counts those models' configurations that were scored on these rows, with every trial of their tuning.
    """
    task, rivals = validation.task, [model for model in validation.seeds if model not in baselines]
    naive_losses = Losses.of(_among(validation, baselines))
    if not naive_losses.cells:
        return Choice({}, {baselines[0]: 1.0})
    validation = replace(validation, parts=tuple(validation.parts[index] for index in naive_losses.counted))
    naive = usual_baseline(naive_losses, baselines)
    by_series = baseline_by_series(naive_losses, baselines, naive)
    contests = [_Contest(part, task, by_series[part.series.name]) for part in validation.parts]
    support = evidence(validation, baselines, tried) if rivals else np.zeros(len(contests))
    held = _challengers(contests, rivals, support)
    own = {one.part.series.name: _completed(some, one.baseline) for one, some in zip(contests, held, strict=True)}
    usual = {model: float(np.mean([some.get(model, 0) for some in own.values()])) for model in rivals}
    moved = np.mean([not set(some).isdisjoint(rivals) for some in own.values()])
    return Choice(own, _completed(usual if moved > 0.5 else {}, naive))


@dataclass(frozen=True)
class _Contest:
    """One series, and the baseline to beat in it."""

    part: SeriesPanel
    task: Task
    baseline: str

    def forecasts(self, models: Sequence[str]) -> list[Floats]:
        return [self.part.forecasts[model] for model in models]

    def gains(self, forecasts: Sequence[Floats]) -> Floats:
        """The log loss that each forecast saves; and below that, its standard error."""
        named = {str(index): one for index, one in enumerate([self.part.forecasts[self.baseline], *forecasts])}
        gaps = PairwiseTests(
            Losses.of(Panel(self.task, (replace(self.part, forecasts=named),), dict.fromkeys(named, (0,))))
        )
        return np.stack([gaps.gap[1:, 0], np.nan_to_num(gaps.error[1:, 0] + 1e-9, nan=1e3)])

    def blends(self, forecast: Floats, shares: Iterable[float]) -> list[Floats]:
        """The baseline, moved each share of the way to a forecast."""
        base = self.part.forecasts[self.baseline]
        return [base + share * (forecast - base) for share in shares]


def _challengers(contests: Sequence[_Contest], rivals: Sequence[str], support: Floats) -> list[Weights]:
    """For each series, the weight of each model that is no baseline."""
    weights = np.zeros((len(contests), len(rivals)))
    if supported := [one for one, some in zip(contests, support, strict=True) if some]:
        weights[support > 0] = support[support > 0, None] * _best_weights(supported, rivals)
    return [dict(zip(rivals, row, strict=True)) for row in weights.tolist()]


def _best_weights(contests: Sequence[_Contest], rivals: Sequence[str]) -> Floats:
    """Series × models: a mix of those with the most gain, at the share that saves most loss.

    Both are drawn towards what is best over all these series.
    """
    gains, errors = np.stack([_best_gains(one, rivals) for one in contests], axis=1)
    trust = _trust(gains, errors)[:, None]
    merit = (trust * gains + (1 - trust) * gains.mean(axis=0)).clip(1e-12)
    mixes = np.maximum(merit / merit.max(axis=1, keepdims=True) - NEAR_BEST, 0)
    mixes /= mixes.sum(axis=1, keepdims=True)
    curves = np.array([_curve(one, rivals, mix) for one, mix in zip(contests, mixes, strict=True)])
    shares = trust * _SHARES[curves.argmax(axis=1), None] + (1 - trust) * _SHARES[curves.mean(axis=0).argmax()]
    # Whatever the other series say, a mix that went astray in this one is not held in it.
    safe = np.where(curves > -np.log(WORST_MEMBER), _SHARES, 0).max(axis=1, keepdims=True)
    return np.asarray(np.minimum(shares, safe) * mixes)


def _best_gains(contest: _Contest, rivals: Sequence[str]) -> Floats:
    """Each model's gain, whole or halved, whichever is more; and below that, its standard error."""
    gains = contest.gains([one for own in contest.forecasts(rivals) for one in contest.blends(own, (0.5, 1))])
    half, whole = gains[:, ::2], gains[:, 1::2]
    return np.where(whole[0] > half[0], whole, half)


def _trust(gains: Floats, errors: Floats) -> Floats:
    """How far each series' own gains count against the suite's: more, the more the series really differ."""
    leaders = np.unique(gains.argmax(axis=1))
    noise = np.square(errors[:, leaders]).mean(axis=1)
    between = max(gains[:, leaders].var(axis=0, ddof=1).mean() - np.median(noise), 0) if len(gains) > 1 else 0
    return np.asarray(between / (between + noise))


def _curve(contest: _Contest, rivals: Sequence[str], mix: Floats) -> Floats:
    """The gain from each share of a mix of the models."""
    return np.asarray(contest.gains(contest.blends(np.tensordot(mix, contest.forecasts(rivals), axes=1), _SHARES))[0])


def _completed(held: Weights, baseline: str) -> Weights:
    """The rest goes to the baseline. Weights are rounded, so that no machine's last digit makes a new attempt."""
    percents = {model: int(100 * weight + 1e-6) for model, weight in held.items() if weight >= _MIN_WEIGHT}
    percents[baseline] = 100 - sum(percents.values())
    return {model: percent / 100 for model, percent in percents.items() if percent}


def _among(panel: Panel, models: Sequence[str]) -> Panel:
    return replace(panel, seeds={model: panel.seeds[model] for model in models})
