"""Put forecasts made elsewhere on a board: list the rows to fill, then create, check and add a submission."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leaderboard.data.channels import HOLIDAY, comes_from
from leaderboard.data.readers.options import ReadOptions
from leaderboard.data.steps import with_step_numbers
from leaderboard.disk import saving
from leaderboard.engine.discovery.lineup import groups
from leaderboard.errors import InputError, unknown
from leaderboard.protocol.task import BUDGETS
from leaderboard.results import Run
from leaderboard.results.export import write_table
from leaderboard.submissions import columns, storage
from leaderboard.submissions.checks import check_name, checked_answers
from leaderboard.submissions.document import MAX_BYTES, Submission, parse, quoted
from leaderboard.submissions.grid import Grid, SubmittedForecasts
from leaderboard.submissions.scales import SCALES, Scale
from leaderboard.submissions.tables import table_answers
from leaderboard.suites.loading import load_problem
from leaderboard.suites.plan import make_plan
from leaderboard.suites.suite import Suite, builtin_suites, load_suite, validated

__all__ = ["add_submission", "check_submissions", "create_submission", "submission_template"]

On = Run | Suite | str | Path


def submission_template(on: On, to: str | Path | None = None, *, data_dir: str | Path | None = None) -> pd.DataFrame:
    """List the test rows that a submission must forecast, without their outcomes.

    Parameters
    ----------
    on : Run, Suite, str or Path
        A run, or a suite: its name, its file or a `Suite`. Open a run's folder with `leaderboard.load` first.
    to : str or Path, optional
        A new .csv, .parquet or .json file to write them to. By default nothing is written.
    data_dir : str or Path, optional
        A folder with the suite's data, in place of its own files and sources. A run takes none.

    Returns
    -------
    DataFrame
        One row for each `series`, `issue_time` and `horizon`, with its `target_time` and an empty `forecast`. It also
        has each series' `unit` if the transform divides by one.

    Examples
    --------
    >>> from leaderboard.submitting import submission_template
    >>> submission_template("planted-signal").head(2)
          series issue_time target_time  horizon  forecast
    0  planted-1 2015-06-15  2015-06-16        1       NaN
    1  planted-1 2015-06-15  2015-06-18        3       NaN
    """
    grid, _ = _subject(on, data_dir)
    table = with_step_numbers(grid.table(grid.blank())).drop(columns=["seed", "actual"]).astype({"series": str})
    if any(one.unit != 1 for one in grid.series.values()):
        table["unit"] = table["series"].map({name: one.unit for name, one in grid.series.items()})
    if to is not None:
        if (path := Path(to)).exists():
            raise InputError(f"{path} exists, and may hold your forecasts. Choose another name.")
        if path.suffix.lower() == ".json":
            _write(path, grid.submission(grid.blank(), {"name": "my-model"}).encoded())
        elif path.suffix.lower() in (".csv", ".parquet"):
            write_table(table, path)
        else:
            raise InputError(f"Cannot write a template to {path}: the name must end in .csv, .parquet or .json.")
    return table


def create_submission(
    on: On,
    name: str,
    forecasts: pd.DataFrame | str | Path | None = None,
    *,
    model: str | None = None,
    values: Scale | None = None,
    to: str | Path | None = None,
    description: str = "",
    authors: str = "",
    pretrained: bool = False,
    data_dir: str | Path | None = None,
    **reading: Any,
) -> bytes:
    """Make a submission from a table of forecasts, or from a model of a run.

    Parameters
    ----------
    on : Run, Suite, str or Path
        The run or the suite whose test rows are forecast, as for `submission_template`.
    name : str
        The entry's name on the board: up to 80 characters.
    forecasts : DataFrame, str or Path, optional
        A filled template, a Nixtla frame from `cross_validation` or `predict`, or a file of either.
        docs/how-to/submissions.md lists the columns. Without it, `on` must be a run, and `model` one of its models.
    model : str, optional
        Which model to take from a table that holds several, or from the run.
    values : {"changes", "levels", "transformed", "steps"}, optional
        What the table's numbers are: changes of the transformed value, values in the data's own units, transformed
        values, or one-row changes. By default the table's columns decide, and otherwise they are changes.
    to : str or Path, optional
        A .json file to write. Only an earlier submission of the same name is replaced. By default nothing is written.
    description, authors : str, optional
        Text to keep with the entry.
    pretrained : bool, default False
        Whether the model learned from outside data, which may hold the test period.
    data_dir : str or Path, optional
        A folder with the suite's data, in place of its own files and sources. A run takes none.
    **reading
        How to read a file of forecasts: `date_order`, `decimal`, `sheet` and `encoding`.

    Returns
    -------
    bytes
        The submission's JSON, which `add_submission` takes.

    Raises
    ------
    InputError
        If a row is missing, extra or not a finite number. The message names the first few.

    Examples
    --------
    >>> import json
    >>> from leaderboard.submitting import create_submission, submission_template
    >>> table = submission_template("planted-signal").assign(forecast=0.001)
    >>> content = create_submission("planted-signal", "always-up", table)
    >>> json.loads(content)["model"]["name"]
    'always-up'
    """
    if values not in (None, *SCALES):
        raise unknown("kind of values", str(values), SCALES)
    if to is not None and Path(to).suffix.lower() != ".json":
        raise InputError(f"Cannot write a submission to {to}: the name must end in .json.")
    if to is not None and Path(to).is_file() and not _is_replaceable(Path(to), name):
        raise InputError(f"{to} exists, and is not an earlier submission named {quoted(name)}. Choose another file.")
    details: dict[str, Any] = {"name": name, "description": description, "authors": authors, "pretrained": pretrained}
    grid, _ = _subject(on, data_dir)
    if forecasts is not None:
        options = validated(ReadOptions, {key: value for key, value in reading.items() if value}, "options")
        table = columns.read(forecasts if isinstance(forecasts, pd.DataFrame) else Path(forecasts), options)
        answers = table_answers(columns.layout(table, model), grid, values, options)
    elif isinstance(on, Run) and model:
        answers = _answers_of(on, model)
        if record := on.manifest.models.get(model):
            details |= {
                "reads": _columns_read(record.reads, on.manifest.suite),
                "pretrained": pretrained or record.pretrained,
            }
    else:
        raise InputError("Give a table of forecasts with --from, or a run and one of its models with --model.")
    content = grid.submission(answers, details).encoded()
    checked_answers(parse(content), grid)
    if to is not None:
        _write(Path(to), content)
    return content


def check_submissions(
    paths: str | Path | Sequence[str | Path], on: On | None = None, *, data_dir: str | Path | None = None
) -> pd.DataFrame:
    """Check submission files, without putting them on a board. Two files may not share an entry's name.

    Parameters
    ----------
    paths : str, Path, or a list of those
        Files, or folders of them.
    on : Run, Suite, str or Path, optional
        The run or the suite to check against. By default, the built-in suite that each file names.
    data_dir : str or Path, optional
        A folder with the suite's data, in place of its own files and sources. A run takes none.

    Returns
    -------
    DataFrame
        One row for each `file`. A valid one has its `model` and its `contents` in a few words; any other has the
        `reason` why it would be refused.

    Examples
    --------
    >>> from leaderboard.submitting import check_submissions, create_submission, submission_template
    >>> table = submission_template("planted-signal").assign(forecast=0.001)
    >>> _ = create_submission("planted-signal", "always-up", table, to="always-up.json")
    >>> check_submissions("always-up.json")
                 file      model                             contents reason
    0  always-up.json  always-up  11,880 forecasts, without quantiles   None
    """
    subjects = {} if on is None else {"": _subject(on, data_dir)}
    rows: list[tuple[str | None, ...]] = []
    for path in _files([paths] if isinstance(paths, str | Path) else paths):
        try:
            submission = parse(read_submission(path))
            suite = submission.suite if on is None else ""
            if suite not in subjects:
                subjects[suite] = _subject(_builtin(suite), data_dir)
            _check(submission, *subjects[suite])
            subjects[suite][1].append(submission.model.name)
            rows.append((str(path), submission.model.name, contents(submission), None))
        except InputError as error:
            rows.append((str(path), None, None, str(error)))
    return pd.DataFrame(rows, columns=["file", "model", "contents", "reason"], dtype=object)


def add_submission(run: Run | str | Path, content: bytes) -> str:
    """Check a submission and put it on a run's board, whole or not at all. An evaluation may be running.

    Parameters
    ----------
    run : Run, str or Path
        A run, or its folder. Open it again to see the entry.
    content : bytes
        What `create_submission` returned, or the bytes of a submission file.

    Returns
    -------
    str
        The entry's name on the board.

    Raises
    ------
    InputError
        If the submission does not match the run's test rows, or its name is taken.

    Examples
    --------
    >>> import leaderboard
    >>> from leaderboard.submitting import add_submission, create_submission, submission_template
    >>> run = leaderboard.evaluate("planted-signal", "zero", budget="quick", out="contest", progress=False)
    >>> table = submission_template(run).assign(forecast=0.001)
    >>> add_submission(run, create_submission(run, "always-up", table))
    'always-up'
    >>> list(leaderboard.load("contest").submissions)
    ['always-up']
    """
    run = Run.of(run)
    submission = parse(content)
    _check(submission, *_subject(run, None))
    storage.store_submission(run.folder, submission, content)
    return submission.model.name


def read_submission(path: Path) -> bytes:
    """A file's bytes, of which one past the limit is enough to refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def contents(submission: Submission) -> str:
    """What a submission holds, in a few words."""
    rows = sum(len(part.issue_times) for part in submission.series) * len(submission.task.horizons)
    seeds = f" under each of {len(submission.seeds)} seeds" if submission.seeds[1:] else ""
    return f"{rows:,} forecasts{seeds}, {'with' if submission.quantile_levels else 'without'} quantiles"


def _check(submission: Submission, grid: Grid, taken: list[str]) -> None:
    checked_answers(submission, grid)
    check_name(submission.model.name, taken)


def _subject(on: On, data_dir: str | Path | None) -> tuple[Grid, list[str]]:
    """The rows to fill, and the names that are taken."""
    if isinstance(on, Run):
        if data_dir:
            raise InputError("A run holds its own data, so it takes no data folder.")
        submitted = [entry.name for entry in on.submissions.values() if not entry.reason]
        return on.grid, [*on.manifest.line_up, *on.manifest.models, *submitted]
    problem = load_problem(on, {"data_dir": data_dir})
    suite, plan = problem.suite, make_plan(problem.suite, problem.series, BUDGETS["quick"], problem.quotes)
    series = {part.series.name: part.series for part in plan.parts}
    origins = {part.series.name: part.origins("test") for part in plan.parts}
    adjusted = [part.series.name for part in plan.parts if part.quotes is not None]
    return Grid(suite.name, plan.task, series, origins, adjusted), [*suite.baselines, *groups(plan.suite)["default"]]


def _builtin(name: str) -> Suite:
    """A stranger's file may choose among the built-in suites, but never point at a file."""
    if name not in builtin_suites():
        raise InputError(f"The suite {quoted(name)} is not built in. Say where it is, with --run or --suite.")
    return load_suite(name)


def _answers_of(run: Run, model: str) -> SubmittedForecasts:
    panel, values = run.panel(models=[model]), {}
    for part in panel.parts:
        values[part.series.name] = np.stack([part.forecasts[model], *part.quantiles.get(model, ())], axis=-1)
    return SubmittedForecasts(panel.seeds[model], values)


def _columns_read(channels: Sequence[str], suite: Suite) -> list[str]:
    """A covariate is named once, however many channels it has."""
    names = [*(covariate.name for covariate in suite.covariates), HOLIDAY]
    return list(dict.fromkeys(next((name for name in names if comes_from(one, name)), one) for one in channels))


def _files(paths: Sequence[str | Path]) -> Iterator[Path]:
    for path in map(Path, paths):
        if path.is_dir():
            yield from (one for one in sorted(path.rglob("[!.]*")) if not one.is_dir() and one.name != "README.md")
        else:
            yield path


def _is_replaceable(path: Path, name: str) -> bool:
    try:
        return not path.stat().st_size or parse(read_submission(path)).model.name == name
    except InputError:
        return False


def _write(path: Path, content: bytes) -> None:
    with saving(path) as file:
        file.write(content)
