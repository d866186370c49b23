"""The Python interface to a finished model's lookbacks and inputs."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from leaderboard.arrays import Floats
from leaderboard.engine.discovery.registry import ModelSpec, name_of
from leaderboard.engine.evaluation import choose_device
from leaderboard.engine.explanation import lookback_skills, reliance
from leaderboard.engine.refit import load_model
from leaderboard.engine.workers.cache import Cache
from leaderboard.engine.workers.pool import Pool
from leaderboard.engine.workers.scheduler import run_routine
from leaderboard.errors import InputError
from leaderboard.results import Run
from leaderboard.store import run_folder
from leaderboard.store.writer import RunWriter
from leaderboard.suites.plan import PHASES, Phase


@dataclass(frozen=True)
class Explanation:
    """`lookbacks` has a row for each that the model could choose, and `reliance` one for each input."""

    model: str
    lookbacks: pd.DataFrame
    reliance: pd.DataFrame

    def records(self) -> dict[str, list[dict[str, Any]]]:
        """Both tables as JSON values."""
        tables = {"lookbacks": self.lookbacks, "reliance": self.reliance}
        return {
            name: json.loads(table.to_json(orient="records", double_precision=15)) for name, table in tables.items()
        }


def explain(run: Run | str | Path, model: ModelSpec, *, jobs: int | None = None) -> Explanation:
    """Refit a model of a run, to show the lookback that hindsight prefers and the inputs that it relies on.

    Every lookback is scored on the test rows, so each counts as an attempt in the folder's later verdicts.
    """
    run = Run.of(run)
    name = name_of(model)
    found, setup = load_model(run.manifest, name, [model])
    record, plan = run.manifest.models[name], run_folder.read_plan(run.folder, run.manifest)
    # A class from a notebook has no source to compare.
    if record.code != found.code and found.sources.files:
        raise InputError(f"The code or the libraries of {found.name} have changed. Run the evaluation again first.")
    with Pool(jobs) as pool, RunWriter.open(run.folder) as writer:
        task = replace(setup.task, device=choose_device(record.device, [found], pool))
        cache, fitted = Cache(run.folder / "cache"), (plan, replace(setup, task=task), record.seeds)
        skills = run_routine(found, lookback_skills(*fitted), pool, cache)
        rises = run_routine(found, reliance(*fitted), pool, cache)
        explanation = Explanation(
            found.name, _lookback_table(skills, record.params.get("lookback")), _reliance_table(rises)
        )
        variants = (record.model_copy(update={"params": {**record.params, "lookback": one}}) for one in skills)
        writer.add_explanation(record, explanation.records(), map(run.manifest.attempt, variants))
    return explanation


def _lookback_table(skills: Mapping[int, Mapping[Phase, float]], chosen: int | None) -> pd.DataFrame:
    table = pd.DataFrame(
        {"lookback": list(skills)} | {f"{phase}_skill": [row[phase] for row in skills.values()] for phase in PHASES}
    )
    return table.assign(
        chosen=table["lookback"] == chosen, best_in_hindsight=table["test_skill"] == table["test_skill"].max()
    )


def _reliance_table(rises: Mapping[str, Floats]) -> pd.DataFrame:
    table = pd.DataFrame(
        {"input": label, "loss_rise": rise.mean(), "loss_rise_sd": rise.std(ddof=1)} for label, rise in rises.items()
    )
    harm = table["loss_rise"].clip(lower=0)
    return table.assign(share=harm / harm.sum()).sort_values("loss_rise", ascending=False, ignore_index=True)
