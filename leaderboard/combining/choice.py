"""The weights of `ensemble` and `auto`, as functions of the validation forecasts alone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.combining.blending import WORST_MEMBER, Weights
from leaderboard.combining.evidence import evidence
from leaderboard.combining.selection import select
from leaderboard.scoring.baselines import baseline_by_series, usual_baseline
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.panel import Panel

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
    """The best baseline, moved towards the best mix of all the models as far as the evidence goes.

    `tried` counts the configurations, baselines aside, that were scored on these rows, with every trial of tuning.
    """
    rivals = [model for model in validation.seeds if model not in baselines]
    naive_losses = Losses.of(_among(validation, baselines))
    if not naive_losses.cells:
        return Choice({}, {baselines[0]: 1.0})
    validation = replace(validation, parts=tuple(validation.parts[index] for index in naive_losses.counted))
    naive = usual_baseline(naive_losses, baselines)
    by_series = baseline_by_series(naive_losses, baselines, naive)
    support = evidence(validation, baselines, tried) if rivals else np.zeros(len(by_series))
    models, held = list(validation.seeds), np.zeros((len(support), len(validation.seeds)))
    if parts := tuple(part for part, some in zip(validation.parts, support, strict=True) if some):
        places = np.array([models.index(by_series[part.series.name]) for part in parts])
        chosen = select(replace(validation, parts=parts), places)
        chosen *= chosen >= np.minimum(_MIN_WEIGHT, chosen.max(axis=1, keepdims=True))
        held[support > 0] = support[support > 0, None] * chosen / chosen.sum(axis=1, keepdims=True)

    def completed(weights: Floats, baseline: str) -> Weights:
        found = _completed(dict(zip(models, weights.tolist(), strict=True)), baseline)
        return {baseline: 1.0} if set(found).isdisjoint(rivals) else found

    if validation.task.few_origins:
        return Choice({}, completed(held[0], naive))
    own = {name: completed(row, baseline) for (name, baseline), row in zip(by_series.items(), held, strict=True)}
    moved = np.mean([not set(some).isdisjoint(rivals) for some in own.values()])
    usual = np.mean([[some.get(model, 0) for model in models] for some in own.values()], axis=0)
    return Choice(own, completed(usual * (moved > 0.5), naive))


def _completed(held: Weights, baseline: str) -> Weights:
    """The rest goes to the baseline. Weights are rounded, so that no machine's last digit makes a new attempt."""
    kept = {model: weight for model, weight in held.items() if weight >= _MIN_WEIGHT and model != baseline}
    # Rounded as a running sum, so that the baseline is not left what rounding took from each.
    ends = np.floor(100 * np.cumsum([0, *kept.values()]) + 0.1).astype(int)
    percents = dict(zip(kept, np.diff(ends).tolist(), strict=True))
    percents[baseline] = 100 - sum(percents.values())
    return {model: percent / 100 for model, percent in percents.items() if percent}


def _among(panel: Panel, models: Sequence[str]) -> Panel:
    return replace(panel, seeds={model: panel.seeds[model] for model in models})
