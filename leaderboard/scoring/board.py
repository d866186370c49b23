"""Every score that a board shows."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd

from leaderboard.protocol.skill import skill
from leaderboard.scoring.accuracy import Accuracy
from leaderboard.scoring.baselines import baseline_by_series, usual_baseline
from leaderboard.scoring.cautions import ScoreWarning, model_warnings, odd_series
from leaderboard.scoring.cells import cell_table, in_rows
from leaderboard.scoring.comparisons import tie_groups
from leaderboard.scoring.conclusion import conclude
from leaderboard.scoring.flags import flags
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.metric_inputs import Observed
from leaderboard.scoring.panel import Panel
from leaderboard.scoring.power import detectable_gain
from leaderboard.scoring.quantile_scores import uncertainty_tables
from leaderboard.scoring.ranking import cell_means
from leaderboard.scoring.seeds import seed_errors, seed_tables
from leaderboard.scoring.stability import best_periods
from leaderboard.scoring.verdict import ModelVerdicts, judge
from leaderboard.suites.suite import AUTO, ENSEMBLE


def score(
    panel: Panel,
    validation: Panel | None,
    baselines: Sequence[str],
    tried: int = 0,
    unmatched: int = 0,
) -> dict[str, pd.DataFrame]:
    """The tables `models`, `cells`, `seeds`, `warnings`, and `summary`, which has one row.

    `tried` counts the configurations that were ever scored on these rows, baselines aside, and `unmatched` the
    submissions that are kept but not in the panel. No submission bears on what is said of the models run here.
    """
    losses = Losses.of(panel)
    verified = losses.among([model for model in losses.models if model not in panel.submitted])
    seeds, seed_models = seed_tables(panel, losses, baselines)
    earlier = Losses.of(validation) if validation else None
    by_series = _baseline_by_series(panel, earlier, baselines)
    judged = partial(judge, panel, baselines=baselines, seed_errors=seed_errors(seeds), by_series=by_series)
    verdicts = judged(verified, tried=tried)
    best = verdicts.best_baseline
    interval_cells, interval_models = uncertainty_tables(panel, validation)
    cells = pd.concat([_cells(panel, validation, losses), interval_cells.iloc[:, 3:]], axis=1)
    own = _with_skills(verified, verdicts)
    models = own.assign(tie_group=tie_groups(verified), validation_skill=earlier.skill if earlier else np.nan)
    # Their weights were fitted to those very rows.
    models.loc[models["model"].isin([ENSEMBLE, AUTO]), "validation_skill"] = np.nan
    if panel.submitted:
        tries = verdicts.configurations + len(panel.submitted) + unmatched
        rows = pd.concat([own, _with_skills(losses, judged(losses, tried=tries))]).drop_duplicates("model")
        submitted = rows.set_index("model").loc[[_original(panel, name, baselines) for name in panel.submitted]]
        models = pd.concat([models, submitted.assign(model=panel.submitted)], ignore_index=True)
    models["flags"] = models["model"].map(flags(panel)).astype(object)
    models["validation_rank"] = models["validation_skill"].rank(method="min", ascending=False)
    means = cell_means(cells).reset_index()
    for more in (seed_models, means, interval_models, best_periods(losses, best)):
        models = models.merge(more, on="model")
    detectable = detectable_gain(panel, verified, best, verdicts.independent)
    # What would be odd in a model is plain in an `auto` that stayed with the baselines.
    naive = [name for name in baselines if name in panel.seeds]
    stayed = AUTO in panel.seeds and all(part.twin(AUTO, naive) for part in panel.parts)
    warnings = model_warnings(models[models["model"] != AUTO] if stayed else models, cells, panel.submitted)
    origins = int(np.diff(panel.edges).max())
    summary = {
        "answer": json.dumps(asdict(conclude(verified, verdicts, baselines, detectable))),
        "best_baseline": best if best in baselines else None,
        "detectable_gain": detectable,
        "configurations_tried": verdicts.configurations,
        "independent_tries": verdicts.independent,
        "dates": origins if losses.few_origins else len(losses.long_run.dates),
        "outcomes": max(origins // losses.overlap, 1) if losses.few_origins else losses.long_run.outcomes,
        "counted_cells": losses.cells,
    }
    return {
        "models": models,
        "cells": cells,
        "seeds": seeds,
        "warnings": pd.DataFrame(
            [*odd_series(losses, by_series, best), *warnings], columns=ScoreWarning._fields, dtype=object
        ),
        "summary": pd.DataFrame([summary]),
    }


def _with_skills(losses: Losses, verdicts: ModelVerdicts) -> pd.DataFrame:
    table = verdicts.table
    return pd.concat([table.iloc[:, :4], pd.DataFrame(losses.skills()), table.iloc[:, 4:]], axis=1)


def _original(panel: Panel, submitted: str, baselines: Sequence[str]) -> str:
    """The rival run here whose forecasts, and so whose verdict, a submission repeats; or else itself."""
    rivals = [name for name in panel.seeds if name not in (*baselines, *panel.submitted)]
    return next((name for name in rivals if all(part.twin(submitted, [name]) for part in panel.parts)), submitted)


def _baseline_by_series(panel: Panel, validation: Losses | None, baselines: Sequence[str]) -> dict[str, str]:
    """The baseline that validation picks for each series of a panel, as `auto` picks it."""
    if not (validation and len(panel.parts) > 1 and set(baselines) <= set(validation.models)):
        return {}
    usual = usual_baseline(validation, baselines)
    return {part.series.name: usual for part in panel.parts} | baseline_by_series(validation, baselines, usual)


def _cells(panel: Panel, validation: Panel | None, losses: Losses) -> pd.DataFrame:
    batches = map(Accuracy, Observed.batches(panel, validation))
    table = cell_table(panel, ([accuracy.of(model) for model in panel.seeds] for accuracy in batches))
    counts, overlaps = np.diff(panel.edges)[:, None], -(-np.array(panel.task.horizons) // panel.task.origin_every)
    facts = {
        "n": counts,
        "outcomes": np.maximum(counts // overlaps, 1),
        "counted": losses.counts,
        "skill": skill(losses.means[..., None], losses.zero_means[..., None]),
    }
    for place, (label, grid) in enumerate(facts.items(), 3):
        table.insert(place, label, in_rows(panel, grid))
    return table
