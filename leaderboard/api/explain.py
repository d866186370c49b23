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
    """What a model of a run looks back on and relies on, as `explain` gives it.

    Parameters
    ----------
    model : str
        The model's name on the board.
    lookbacks : DataFrame
        A row for each `lookback` that the model could choose, and none if it has no such parameter. It has the
        `validation_skill` and `test_skill` with the other parameters as tuned, and marks the one that was `chosen`
        and the `best_in_hindsight`. Only the chosen one's test skill is a fair test.
    reliance : DataFrame
        A row for each `input`, the most relied on first. `loss_rise` is the relative rise in test loss when the input
        is displaced in time, as a mean over the displacements, and `loss_rise_sd` is its standard deviation. `share`
        is the input's part of all the positive rises.

    Examples
    --------
    >>> import leaderboard
    >>> run = leaderboard.evaluate("controls", "ridge", series="planted-1", budget="quick", progress=False)
    >>> explanation = leaderboard.explain(run, "ridge")
    >>> list(explanation.reliance)
    ['input', 'loss_rise', 'loss_rise_sd', 'share']
    """

    model: str
    lookbacks: pd.DataFrame
    reliance: pd.DataFrame

    def records(self) -> dict[str, list[dict[str, Any]]]:
        """Give both tables as JSON values.

        Returns
        -------
        dict
            Under ``lookbacks`` and ``reliance``, a list with a dict for each row. A missing figure is None.

        Examples
        --------
        >>> import pandas as pd
        >>> from leaderboard.api.explain import Explanation
        >>> Explanation("mine", pd.DataFrame(), pd.DataFrame({"input": ["close"], "share": [1.0]})).records()
        {'lookbacks': [], 'reliance': [{'input': 'close', 'share': 1.0}]}
        """
        tables = {"lookbacks": self.lookbacks, "reliance": self.reliance}
        return {
            name: json.loads(table.to_json(orient="records", double_precision=15)) for name, table in tables.items()
        }


def explain(run: Run | str | Path, model: ModelSpec, *, jobs: int | None = None) -> Explanation:
    """Refit a model of a run, to show the lookback that hindsight prefers and the inputs that it relies on.

    Every lookback is scored on the test rows, so each counts as an attempt in the folder's later verdicts.
    The result is also stored with the run, for its pages and its report.

    Parameters
    ----------
    run : Run, str or Path
        A run, or its folder.
    model : str or Adapter subclass
        A scored model of the run, other than ``ensemble`` and ``auto``. Give your own as ``FILE.py:Class`` or as the
        class itself: no file that a run names is executed.
    jobs : int, optional
        Workers at a time. The default is one for each core.

    Returns
    -------
    Explanation
        The skill of each lookback, and the reliance on each input.

    Raises
    ------
    InputError
        If the run has no such model, its code has changed since, or an evaluation is writing to the folder.

    Examples
    --------
    >>> import leaderboard
    >>> run = leaderboard.evaluate("controls", "ridge", series="planted-1", budget="quick", progress=False)
    >>> explanation = leaderboard.explain(run, "ridge")
    >>> explanation.lookbacks.query("chosen")["lookback"].tolist()
    [64]
    >>> explanation.reliance["input"].tolist()
    ['close']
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
