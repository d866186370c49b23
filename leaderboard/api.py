"""The Python interface. The command line is a thin layer over it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import pandas as pd

from leaderboard.audit.conformance import conformance
from leaderboard.audit.models import ModelAudit
from leaderboard.audit.runs import audit_run
from leaderboard.audit.screening import screen_covariates
from leaderboard.engine import registry
from leaderboard.engine.evaluation import Hardware, choose_device, run_plan
from leaderboard.engine.pool import Pool
from leaderboard.engine.registry import Model, ModelSpec
from leaderboard.engine.store import MANIFEST
from leaderboard.errors import InputError, unknown
from leaderboard.protocol.inspection import Inspection, board_notes, inspection
from leaderboard.protocol.loading import Settings, Subject, load_problem
from leaderboard.protocol.plan import make_plan
from leaderboard.protocol.suite import DEFAULT_MODELS_SUITE, Suite, builtin_suites, load_suite
from leaderboard.protocol.task import BUDGETS, Budget
from leaderboard.results import Run

Models = ModelSpec | Sequence[ModelSpec]


def evaluate(
    frame_or_suite: Subject,
    models: Models | None = None,
    *,
    budget: str = "standard",
    trials: int | None = None,
    seeds: int | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    device: str = "auto",
    ray: str | None = None,
    audit: bool = False,
    progress: bool = True,
    **settings: Unpack[Settings],
) -> Run:
    """Tune, walk forward and store the models, beside the suite's naive baselines.

    `frame_or_suite` is a suite (its name, its TOML file or a `Suite`), or data: a DataFrame, a file, a source
    such as `yahoo:^GDAXI`, or a list or dict of those. `models` holds names, `FILE.py:Class` texts and `Adapter`
    subclasses; `default` stands for the suite's line-up. A model that fails does not raise: see `Run.failures`.
    With `audit`, each model then goes through the look-ahead audit, and loses its rank if it leaks.

    The `settings` are the command line's: `horizons`, `transform`, `test_start`, `refit_every`, `start`, `end`,
    `covariates` and `data_dir`, and those that say how to read a table, such as `value_column`.
    """
    limits = chosen_budget(budget, trials, seeds)
    problem = load_problem(frame_or_suite, settings)
    suite, plan = problem.suite, make_plan(problem.suite, problem.series, limits)
    folder = Path(out) if out else Path("results", "runs", suite.name)
    notes = [*board_notes(problem, plan), *screen_covariates(plan)]
    chosen = line_up(suite, models, suite.baselines)
    manifest = run_plan(plan, chosen, folder, Hardware(jobs, device, ray), progress, notes)
    if audit:
        audit_run(
            folder, manifest, ModelAudit(plan, problem.series, jobs=jobs, device=manifest.device), chosen, progress
        )
    return Run(folder)


def inspect(data: Subject, **settings: Unpack[Settings]) -> Inspection:
    """How data is read, what is odd in it, and what `evaluate` would choose for it."""
    return inspection(data, settings)


def suite_text(run_or_suite: str | Path) -> str:
    """The TOML of a run's suite, with every default that was chosen for it, or of a built-in suite."""
    if str(run_or_suite) in builtin_suites() and not Path(run_or_suite, MANIFEST).exists():
        return builtin_suites()[str(run_or_suite)].read_text(encoding="utf-8")
    return Run(run_or_suite).manifest.suite.to_toml()


def load(run: str | Path) -> Run:
    """Open a run folder."""
    return Run(run)


def check_adapter(models: Models, *, jobs: int | None = None, device: str = "auto") -> pd.DataFrame:
    """Run the conformance suite: one row for each model and check, with `passed` and a `reason`."""
    chosen = line_up(load_suite(DEFAULT_MODELS_SUITE), models)
    with Pool(jobs) as pool:
        return conformance(chosen, pool, choose_device(device, chosen, pool))


def list_models() -> pd.DataFrame:
    """The installed models."""
    return pd.DataFrame(
        {"model": name, "description": registry.summary(point)} for name, point in registry.registered().items()
    )


def list_suites() -> pd.DataFrame:
    """The built-in suites."""
    return pd.DataFrame({"suite": name, "description": load_suite(name).description} for name in builtin_suites())


def line_up(suite: Suite, models: Models | None, always: Sequence[str] = ()) -> list[Model]:
    """The models that a user's list stands for, after those that always run."""
    if isinstance(models, str):
        models = [name.strip() for name in models.split(",") if name.strip()]
    asked = ["default"] if models is None else list(models) if isinstance(models, Sequence) else [models]
    if not asked:
        raise InputError("The list of models is empty. `leaderboard list models` shows what there is.")
    default = suite.models or load_suite(DEFAULT_MODELS_SUITE).models or ()
    found = registry.resolve([*always, *(one for spec in asked for one in (default if spec == "default" else [spec]))])
    unnamed = set(default) - {*always, *asked} if "default" in asked else set()
    return [replace(model, optional=model.name in unnamed) for model in found]


def chosen_budget(name: str, trials: int | None, seeds: int | None) -> Budget:
    """A named budget, with the counts that are not None in place of its own."""
    if name not in BUDGETS:
        raise unknown("budget", name, BUDGETS)
    counts = {label: count for label, count in [("trials", trials), ("seeds", seeds)] if count is not None}
    for label, count in counts.items():
        if not isinstance(count, int) or not 1 <= count <= 10_000:
            raise InputError(f"{label} must be a whole number from 1 to 10,000, not {count!r}.")
    return replace(BUDGETS[name], **counts)
