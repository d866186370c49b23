"""The board's columns that are not scores."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from leaderboard.combining.blending import WORST_MEMBER, Weights
from leaderboard.store.manifest import Manifest, ModelRecord
from leaderboard.submissions.storage import StoredSubmission
from leaderboard.suites.suite import ENSEMBLE

RESCORED = "re-scored"
_MAX_NAMED = 4


def facts(manifest: Manifest, submissions: Mapping[str, StoredSubmission]) -> pd.DataFrame:
    """One row for each model that was run here, then for each submitted entry."""
    rows = [
        _of_model(record) | {"holds": holds(record, manifest.suite.baselines)} for record in manifest.models.values()
    ]
    return pd.DataFrame(rows + [_of_entry(name, entry) for name, entry in submissions.items()])


def holds(record: ModelRecord, baselines: Collection[str]) -> str | None:
    """What a combination holds and why, in a sentence. None for any other model."""
    if not record.members:
        return None
    series = list(record.members.values())
    if record.name == ENSEMBLE:
        return (
            f"{record.name} is the mean of the learned models within {WORST_MEMBER - 1:.0%} of the best one's "
            f"validation loss: {', '.join(series[0])}."
        )
    moved = [weights for weights in series if not set(weights) <= set(baselines)]
    naive = " or ".join(dict.fromkeys(name for own in series if set(own) <= set(baselines) for name in own))
    if not moved:
        return f"{record.name} is {naive}, the best naive baseline on validation, where no model gave real evidence."
    shares = _shares(moved) + " on average" * any(weights != moved[0] for weights in moved)
    if not naive:
        return f"{record.name} holds {shares}, because validation gave real evidence against the naive baselines."
    return (
        f"{record.name} holds {shares} in {len(moved)} of {len(series)} series, where validation gave real evidence, "
        f"and is the naive {naive} elsewhere."
    )


def _shares(series: list[Weights]) -> str:
    means = pd.DataFrame(series).fillna(0).mean().sort_values(ascending=False, kind="stable")
    named = [f"{share:.0%} {name}" for name, share in means[means > 0.005].iloc[:_MAX_NAMED].items()]
    rest = means.iloc[len(named) :].sum()
    return ", ".join(named) + f" and {rest:.0%} others" * int(rest > 0.005)


def _of_model(record: ModelRecord) -> dict[str, Any]:
    return {
        "model": record.name,
        "status": record.status,
        "reason": record.reason,
        "time_s": record.tuning_time_s + record.test_time_s if record.status == "ok" else np.nan,
        "seeds": len(record.seeds),
        "stochastic": record.stochastic,
        "pretrained": record.pretrained,
        "trials": record.trials,
        "reads": " ".join(record.reads),
        "trust": "audited" if record.audit == "clean" else "checked",
    }


def _of_entry(name: str, entry: StoredSubmission) -> dict[str, Any]:
    header = entry.record and entry.record.header
    seeds = len(header.seeds) if header else 0
    return {
        "model": name,
        "status": "failed" if entry.reason else "ok",
        "reason": entry.reason,
        "seeds": seeds,
        "stochastic": seeds > 1,
        "pretrained": bool(header and header.model.pretrained),
        "reads": " ".join(header.model.reads if header else ()),
        "trust": RESCORED,
        "holds": None,
    }
