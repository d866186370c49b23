"""The Python interface. The command line is a thin layer over it."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

import pandas as pd

from leaderboard.audit.conformance import conformance
from leaderboard.audit.models import ModelAudit
from leaderboard.audit.runs import audit_run
from leaderboard.audit.screening import covariate_notes
from leaderboard.combining import add_combinations
from leaderboard.data.notes import Note
from leaderboard.engine import registry
from leaderboard.engine.evaluation import Hardware, choose_device, run_plan
from leaderboard.engine.lineup import Models, adapters, line_up, with_baselines
from leaderboard.engine.manifest import UNHASHED
from leaderboard.engine.pool import TIME_LIMIT_S, Pool
from leaderboard.engine.store import MANIFEST
from leaderboard.errors import InputError, unknown
from leaderboard.live.settling import settle_run
from leaderboard.protocol.coverage import coverage_notes
from leaderboard.protocol.inspection import Inspection, board_notes, inspection
from leaderboard.protocol.loading import Settings, Subject, load_problem
from leaderboard.protocol.plan import make_plan
from leaderboard.protocol.suite import DEFAULT_MODELS_SUITE, builtin_suites, load_suite
from leaderboard.protocol.task import BUDGETS, Budget
from leaderboard.results import Run


def evaluate(
    frame_or_suite: Subject,
    models: Models | None = None,
    *,
    baselines: Models | None = None,
    budget: str | Budget = "standard",
    trials: int | None = None,
    seeds: int | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    device: str = "auto",
    ray: str | None = None,
    time_limit: float = TIME_LIMIT_S,
    audit: bool = False,
    progress: bool = True,
    **settings: Unpack[Settings],
) -> Run:
    """Tune, walk forward and store the models, beside the suite's naive baselines.

    `frame_or_suite` is a suite (its name, its TOML file or a `Suite`), or data: a DataFrame, a file, a source
    such as `yahoo:^GDAXI`, or a list or dict of those. `models` holds names, `FILE.py:Class` texts and `Adapter`
    subclasses; `default` stands for the suite's line-up. A model that fails, or takes more than `time_limit`
    seconds over one job, does not raise: see `Run.failures`.
    `baselines` holds further models, given in the same ways, that a winner must also beat.
    With `audit`, each model then goes through the look-ahead audit, and loses its rank if it leaks.

    The `settings` are the command line's: `horizons`, `transform`, `test_start`, `refit_every`, `start`, `end`,
    `covariates`, `held_out` and `data_dir`, and those that say how to read a table, such as `value_column`.
    """
    limits = chosen_budget(budget, trials, seeds)
    problem = load_problem(frame_or_suite, settings)
    suite, always = with_baselines(problem.suite, baselines)
    plan = make_plan(suite, problem.series, limits, problem.quotes)
    folder = Path(out) if out else Path("results", "runs", suite.name)
    chosen, scored = line_up(suite, models, always), problem.without(plan.left_out)
    notes = [*map(Note, coverage_notes(plan, problem.series)), *board_notes(scored, plan), *covariate_notes(plan)]
    with run_plan(plan, chosen, folder, Hardware(jobs, device, ray, time_limit), progress, notes) as manifest:
        if audit:
            auditor = ModelAudit(plan, scored.series, jobs=jobs, device=manifest.device, time_limit_s=time_limit)
            audit_run(folder, manifest, auditor, chosen.models, progress)
        add_combinations(folder, manifest)
    settle_run(folder, {part.series.name: part.series for part in plan.parts}, suite.trailing_mean)
    return Run(folder)


def inspect(data: Subject, **settings: Unpack[Settings]) -> Inspection:
    """How data is read, what is odd in it, and what `evaluate` would choose for it."""
    return inspection(data, settings)


def suite_text(run_or_suite: str | Path) -> str:
    """The TOML of a run's suite, with every default that was chosen for it, or of a built-in suite."""
    if str(run_or_suite) in builtin_suites() and not Path(run_or_suite, MANIFEST).exists():
        return builtin_suites()[str(run_or_suite)].read_text(encoding="utf-8")
    manifest = Run(run_or_suite).manifest
    # A baseline that was given as a class has no file to name.
    classes = [name for name, record in manifest.models.items() if record.code.startswith(UNHASHED)]
    lost = [name for name in manifest.suite.baselines if name in classes]
    kept = tuple(name for name in manifest.suite.baselines if name not in lost)
    comments = [
        f'# The baseline {name} was a Python class. Add it to `baselines` as "FILE.py:{name}".\n' for name in lost
    ]
    return "".join(comments) + manifest.suite.model_copy(update={"baselines": kept}).to_toml()


def load(run: str | Path) -> Run:
    """Open a run folder."""
    return Run(run)


def check_adapter(models: Models, *, jobs: int | None = None, device: str = "auto") -> pd.DataFrame:
    """Run the conformance suite: one row for each model and check, with `passed` and a `reason`.

    The table's `attrs["notes"]` say what the list named that was not checked.
    """
    chosen = adapters(load_suite(DEFAULT_MODELS_SUITE), models)
    with Pool(jobs) as pool:
        report = conformance(chosen.models, pool, choose_device(device, chosen.models, pool))
    report.attrs["notes"] = chosen.notes
    return report


def list_models() -> pd.DataFrame:
    """The installed models."""
    installed = {registry.shown(name): registry.summary(point) for name, point in registry.registered().items()}
    return pd.DataFrame((installed | registry.COMBINATIONS).items(), columns=["model", "description"])


def list_suites() -> pd.DataFrame:
    """The built-in suites."""
    return pd.DataFrame({"suite": name, "description": load_suite(name).description} for name in builtin_suites())


def chosen_budget(budget: str | Budget, trials: int | None, seeds: int | None) -> Budget:
    """A budget, or a named one, with the counts that are not None in place of its own."""
    if isinstance(budget, str) and budget not in BUDGETS:
        raise unknown("budget", budget, BUDGETS)
    counts = {label: count for label, count in [("trials", trials), ("seeds", seeds)] if count is not None}
    for label, count in counts.items():
        if not isinstance(count, int) or not 1 <= count <= 10_000:
            raise InputError(f"{label} must be a whole number from 1 to 10,000, not {count!r}.")
    return replace(BUDGETS[budget] if isinstance(budget, str) else budget, **counts)
