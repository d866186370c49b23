"""The board's columns that are not scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from leaderboard.engine.manifest import Manifest, ModelRecord
from leaderboard.submissions.keeping import Entry

RESCORED = "re-scored"


def facts(manifest: Manifest, submissions: Mapping[str, Entry]) -> pd.DataFrame:
    """One row for each model that was run here, then for each submitted entry."""
    rows = [_of_model(record) for record in manifest.models.values()]
    return pd.DataFrame(rows + [_of_entry(name, entry) for name, entry in submissions.items()])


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


def _of_entry(name: str, entry: Entry) -> dict[str, Any]:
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
    }
