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
    """Tune the models, walk them forward, and rank them beside the naive baselines.

    The same call resumes a run that was stopped, and computes only what is new. A model that fails does not raise:
    see `Run.failures`. The parameters from `horizons` on are the `settings`, and None leaves one as the suite has it
    or as it is chosen from the data.

    Parameters
    ----------
    frame_or_suite : str, Path, Suite, DataFrame, Series, or a list or dict of tables
        A suite (its name, its TOML file or a `Suite`), or data: a DataFrame, a file, a source such as
        ``yahoo:^GDAXI``, or several of those. The keys of a dict name its tables.
    models : str, Adapter subclass, or a list of those, optional
        Names, groups such as ``fast``, ``FILE.py:Class`` texts and classes. One string may hold several, with commas
        between. The default is the suite's line-up, for which the group ``default`` also stands.
    baselines : str, Adapter subclass, or a list of those, optional
        Further models that a winner must also beat, given in the same ways.
    budget : {"quick", "standard", "full"} or Budget, default "standard"
        The caps on trials, seeds, training steps and network width.
    trials : int, optional
        Trials for each tunable model, in place of the budget's.
    seeds : int, optional
        Seeds for each stochastic model, in place of the budget's.
    out : str or Path, optional
        The run folder. The default is ``results/runs/<suite>``.
    jobs : int, optional
        Workers at a time. The default is one for each core. No forecast depends on it.
    device : {"auto", "cpu", "cuda"}, default "auto"
        Where networks train.
    ray : str, optional
        The address of a Ray cluster to run on; ``local`` starts one.
    time_limit : float, default 3600
        The seconds that one job may take before its model fails.
    audit : bool, default False
        Put each model through the look-ahead audit afterwards. One that leaks loses its rank.
    progress : bool, default True
        Show the plan and the progress on standard error.
    horizons : list of int or str, optional
        Rows ahead to forecast. A text may hold ranges, as ``"1-24"`` does.
    transform : {"log", "signed-log", "identity", "returns"}, optional
        The scale on which changes are taken.
    test_start : str, date, float or int, optional
        The first test origin: a date or a step, the share of the rows that come before it, or a negative count of
        rows from the end.
    refit_every : int or {"year", "quarter", "month", "never"}, optional
        Rows, or a calendar period, between fits.
    origin_every : int, optional
        Forecast from every Nth row only, counted from the first test origin.
    holdout : int, optional
        A competition's split: test on the last rows of each series, from one origin.
    season : int, optional
        The rows in a season, where the times do not tell it; 1 for none.
    holidays : str, optional
        A country, or a part of one, such as ``US`` or ``DE-BY``, whose public holidays the models are given.
    start : str, date or int, optional
        Leave out the rows before this date or step.
    end : str, date or int, optional
        Leave out the rows after this date or step.
    held_out : str or list of str, optional
        Series that are scored, but kept out of tuning and of pooled fits.
    data_dir : str or Path, optional
        Read ``<series>.csv`` from this folder instead of downloading.
    covariates : str or list of str, optional
        Further columns for the models: ``"a"`` is known at once, ``"b@2"`` two rows late, and ``"c@ahead"`` in advance.
    series : str or list of str, optional
        Keep only these series.
    time_column : str, optional
        The column of times.
    value_column : str or list of str, optional
        The columns to forecast.
    series_column : str or list of str, optional
        The columns that name each row's series, in a long table.
    bar_columns : dict, optional
        The column for each of ``open``, ``high``, ``low`` and ``volume``.
    steps : bool, optional
        The times are step numbers, even if they could be years or other dates.
    date_order : {"dmy", "mdy", "ymd"}, optional
        How to read a date such as 03/04/20.
    decimal : {"point", "comma"}, optional
        The decimal mark.
    duplicates : {"first", "last"}, optional
        The row to keep when a time has two values.
    sheet : str, optional
        The sheet of a workbook.
    encoding : str, optional
        The encoding of a text file that is not UTF-8.

    Returns
    -------
    Run
        The stored run, with its verdict, board and forecasts.

    Raises
    ------
    InputError
        If the data, a model's name or a setting cannot be used, or another evaluation is writing to the folder.

    Examples
    --------
    >>> import leaderboard
    >>> run = leaderboard.evaluate("controls", "ridge", budget="quick", progress=False)
    >>> run.folder.as_posix(), run.failures
    ('results/runs/controls', {})
    >>> run.board().set_index("model").loc["ridge", "verdict"]
    'better'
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
    """Carry out a request. `evaluate` and the command line both start their runs here.

    Parameters
    ----------
    request : EvaluationRequest
        What to evaluate, and how.
    observer : ProgressObserver, optional
        Hears how the run is going. By default nothing is shown.

    Returns
    -------
    Run
        The stored run.

    Examples
    --------
    >>> from leaderboard.api.evaluate import run_evaluation
    >>> from leaderboard.api.request import EvaluationRequest
    >>> request = EvaluationRequest("controls", "ridge", budget="quick", settings={"series": "walk-1"})
    >>> list(run_evaluation(request).series)
    ['walk-1']
    """
    observer, hardware = observer or ProgressObserver(), request.hardware()
    problem = load_problem(request.subject, request.settings)
    suite, always = with_baselines(problem.suite, request.baselines)
    plan = make_plan(suite, problem.series, request.limits(), problem.quotes)
    folder = Path(request.out) if request.out else Path("results", "runs", suite.name)
    chosen, scored = line_up(plan.suite, request.models, always), problem.without(plan.left_out)
    notes = [*map(Note, coverage_notes(plan, problem.series)), *board_notes(scored, plan), *covariate_notes(plan)]
    if plan.line_up and {*plan.line_up.models} <= {*chosen.names}:
        notes.append(Note(str(plan.line_up)))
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
