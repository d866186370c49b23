"""Which naive baseline is the one to beat: on the whole board, and in each series."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leaderboard.scoring.comparisons import PairwiseTests
from leaderboard.scoring.losses import Losses

_ADAPTIVE, _AS_GOOD = "smoothed-level", 1.02
_CLEARLY = 2.5  # standard errors
_PLAINLY = -np.log(0.9)  # a tenth less loss at the first horizon, which luck does not bring even in a short test


def best_baseline(losses: Losses, baselines: Sequence[str]) -> str:
    """The baseline with the most skill; in a run that has none yet, the first model."""
    skills = dict(zip(losses.models, losses.skill, strict=True))
    return max((name for name in baselines if name in skills), key=skills.__getitem__, default=losses.models[0])


def usual_baseline(validation: Losses, baselines: Sequence[str]) -> str:
    """The baseline to go on with: the best, or the smoothed level if that is as good, since it can follow a shift."""
    best, losses = best_baseline(validation, baselines), dict(zip(validation.models, 1 - validation.skill, strict=True))
    is_average = best.startswith(("running-", "seasonal-me"))
    return _ADAPTIVE if is_average and _ADAPTIVE in baselines and losses[_ADAPTIVE] <= _AS_GOOD * losses[best] else best


def baseline_by_series(losses: Losses, baselines: Sequence[str], usual: str) -> dict[str, str]:
    """For each series the `usual` one, unless another is clearly better in it, which few origins cannot show."""
    if losses.few_origins:
        return {part.name: usual for part in losses.parts}
    naive, index, chosen = losses.among(baselines), list(baselines).index(usual), {}
    for part in naive.parts:
        whole = replace(naive, parts=(part,))
        best = int(np.nan_to_num(whole.skill).argmax()) if whole.cells else index
        if best != index:
            first = whole.at_horizon(whole.horizons[0]).by_series[0]
            is_clear = first[index] - first[best] > _PLAINLY or PairwiseTests(whole).statistic[best, index] > _CLEARLY
            best = best if is_clear else index
        chosen[part.name] = baselines[best]
    return chosen
