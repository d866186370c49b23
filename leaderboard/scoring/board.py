"""Every score that a board shows."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from leaderboard.protocol.target import skill
from leaderboard.scoring.blending import AUTO, ENSEMBLE
from leaderboard.scoring.cautions import cautions
from leaderboard.scoring.comparisons import tie_groups
from leaderboard.scoring.flags import flags
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.metrics import Accuracy
from leaderboard.scoring.panel import Panel
from leaderboard.scoring.ranking import CELL_MEANS
from leaderboard.scoring.seeds import seed_errors, seed_tables
from leaderboard.scoring.stability import best_periods
from leaderboard.scoring.uncertainty import uncertainty_tables
from leaderboard.scoring.verdict import Judgement, best_baseline, detectable_gain, judge, verdict_sentence


def score(
    panel: Panel,
    validation: Panel | None,
    baselines: Sequence[str],
    tried: int = 0,
    trailing_mean: int = 1,
    unmatched: int = 0,
) -> dict[str, pd.DataFrame]:
    """The tables `models`, `cells`, `seeds`, `warnings`, and `summary`, which has one row.

    `tried` counts the configurations that were ever scored on these rows, baselines aside, and `unmatched` the
    submissions that are kept but not in the panel. No submission bears on what is said of the models run here.
    """
    losses = Losses.of(panel)
    verified = losses.among([model for model in losses.models if model not in panel.submitted])
    seeds, seed_models = seed_tables(panel, losses, baselines)
    judged = partial(judge, baselines=baselines, seed_errors=seed_errors(seeds))
    judgement, best = judged(verified, tried=tried), best_baseline(verified, baselines)
    interval_cells, interval_models = uncertainty_tables(panel, validation)
    cells = _cells(panel, losses).merge(interval_cells, on=["model", "series", "horizon"])
    models = _verdicts(verified, judgement).assign(
        tie_group=tie_groups(verified), validation_skill=Losses.of(validation).skill if validation else np.nan
    )
    # Their weights were fitted to those very rows.
    models.loc[models["model"].isin([ENSEMBLE, AUTO]), "validation_skill"] = np.nan
    if panel.submitted:
        tries = judgement.configurations + _novel(panel) + unmatched
        submitted = _verdicts(losses, judged(losses, tried=tries, exact=True))
        models = pd.concat([models, submitted[submitted["model"].isin(panel.submitted)]], ignore_index=True)
    models["flags"] = models["model"].map(flags(panel)).astype(object)
    models["validation_rank"] = models["validation_skill"].rank(method="min", ascending=False)
    means = cells.groupby("model", as_index=False)[list(CELL_MEANS)].mean()
    for more in (seed_models, means, interval_models, best_periods(losses, best)):
        models = models.merge(more, on="model")
    detectable = detectable_gain(panel, verified, best, judgement.configurations)
    # What would be odd in a model is plain in an `auto` that stayed with the baselines.
    naive = [name for name in baselines if name in panel.seeds]
    stayed = AUTO in panel.seeds and all(part.twin(AUTO, naive) for part in panel.parts)
    warnings = cautions(models[models["model"] != AUTO] if stayed else models, cells, trailing_mean, panel.submitted)
    summary = {
        "verdict": verdict_sentence(verified, judgement, baselines, detectable),
        "best_baseline": best if best in baselines else None,
        "detectable_gain": detectable,
        "configurations_tried": judgement.configurations,
        "dates": len(losses.calendar.dates),
        "outcomes": losses.calendar.outcomes,
        "counted_cells": losses.cells,
    }
    return {
        "models": models,
        "cells": cells,
        "seeds": seeds,
        "warnings": pd.DataFrame({"text": list(warnings)}, dtype=object),
        "summary": pd.DataFrame([summary]),
    }


def _verdicts(losses: Losses, judgement: Judgement) -> pd.DataFrame:
    columns = {"verdict": judgement.verdicts, "p_value": judgement.p_values}
    return pd.DataFrame({"model": losses.models, **losses.skills(), **columns})


def _novel(panel: Panel) -> int:
    """How many submissions are a further try. One that repeats an earlier model's forecasts is not."""
    models = list(panel.seeds)
    return sum(
        not any(all(part.twin(model, [other]) for part in panel.parts) for other in models[: models.index(model)])
        for model in panel.submitted
    )


def _cells(panel: Panel, losses: Losses) -> pd.DataFrame:
    frames, horizons = [], np.array(panel.task.horizons)
    for part, loss in zip(panel.parts, losses.parts, strict=True):
        accuracy, count = Accuracy(part, panel.task), len(part.origins)
        facts = {"series": loss.name, "horizon": horizons, "n": count, "outcomes": np.maximum(count // horizons, 1)}
        for model, means in zip(losses.models, loss.means, strict=True):
            own = {"counted": loss.zero_means > 0, "skill": skill(means[:, None], loss.zero_means[:, None])}
            frames.append(pd.DataFrame({"model": model, **facts, **own, **accuracy.of(model)}))
    return pd.concat(frames, ignore_index=True)
