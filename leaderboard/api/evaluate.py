"""`evaluate`: tune, walk forward and store a board."""

from pathlib import Path
from typing import Unpack

from leaderboard.api.request import EvaluationRequest
from leaderboard.api.terminal_progress import observer_for
from leaderboard.audit.covariates import covariate_notes
from leaderboard.audit.models.check import ModelAudit
from leaderboard.audit.models.runs import audit_run
from leaderboard.combining.entries import add_combinations
from leaderboard.data.notes import Note
from leaderboard.engine.discovery.lineup import Models, line_up, with_baselines
from leaderboard.engine.evaluation import run_plan
from leaderboard.engine.progress import ProgressObserver
from leaderboard.engine.workers.pool import TIME_LIMIT_S
from leaderboard.live.actuals import record_actuals
from leaderboard.protocol.task import Budget
from leaderboard.results import Run
from leaderboard.suites.coverage import coverage_notes
from leaderboard.suites.inspection import board_notes
from leaderboard.suites.loading import Subject, load_problem
from leaderboard.suites.plan import make_plan
from leaderboard.suites.settings import Settings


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
    request = EvaluationRequest(
        frame_or_suite,
        models,
        baselines=baselines,
        budget=budget,
        trials=trials,
        seeds=seeds,
        out=out,
        jobs=jobs,
        device=device,
        ray=ray,
        time_limit=time_limit,
        audit=audit,
        settings=settings,
    )
    return run_evaluation(request, observer_for(progress))


def run_evaluation(request: EvaluationRequest, observer: ProgressObserver | None = None) -> Run:
    """Carry out a request. Every evaluation starts here."""
    observer, hardware = observer or ProgressObserver(), request.hardware()
    problem = load_problem(request.subject, request.settings)
    suite, always = with_baselines(problem.suite, request.baselines)
    plan = make_plan(suite, problem.series, request.limits(), problem.quotes)
    folder = Path(request.out) if request.out else Path("results", "runs", suite.name)
    chosen, scored = line_up(suite, request.models, always), problem.without(plan.left_out)
    notes = [*map(Note, coverage_notes(plan, problem.series)), *board_notes(scored, plan), *covariate_notes(plan)]
    with run_plan(plan, chosen, folder, hardware, observer, notes) as writer:
        if request.audit:
            auditor = ModelAudit(
                plan,
                scored.series,
                jobs=hardware.jobs,
                device=writer.manifest.device,
                observer=observer,
                time_limit_s=hardware.time_limit_s,
            )
            audit_run(writer, auditor, chosen.models)
        add_combinations(writer)
    record_actuals(folder, {part.series.name: part.series for part in plan.parts}, suite.trailing_mean)
    return Run(folder)
