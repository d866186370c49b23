"""`leaderboard submission`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import leaderboard
from leaderboard.cli import options
from leaderboard.cli.app import app
from leaderboard.errors import InputError

if TYPE_CHECKING:
    from leaderboard.submitting import On

submission = Typer(
    help="Enter forecasts that were made elsewhere. They are re-scored, never trusted.",
    epilog="Example: leaderboard submission template --suite indices --to rows.csv",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.add_typer(submission, name="submission")

_Run = Annotated[Path | None, Argument(metavar="[RUN]", help="A run folder, unless --suite is given.")]


class Values(StrEnum):
    changes = "changes"
    levels = "levels"
    transformed = "transformed"
    steps = "steps"


@submission.command(epilog="Example: leaderboard submission template --suite indices --to rows.csv")
def template(
    to: Annotated[Path, Option(metavar="FILE.csv|.parquet|.json", help="A new file.", show_default=False)],
    run: _Run = None,
    suite: options.SuiteName = None,
    data_dir: options.DataDir = None,
) -> None:
    """Write the rows to fill, without their outcomes."""
    from leaderboard.submitting import submission_template

    _say(f"Wrote {len(submission_template(_on(run, suite), to, data_dir=data_dir)):,} rows to fill to {to}.")


@submission.command(
    epilog="Example: leaderboard submission create --suite indices --from rows.csv --name mine --to mine.json"
)
def create(
    name: Annotated[str, Option("--name", metavar="NAME", help="The name on the board.", show_default=False)],
    to: Annotated[Path, Option(metavar="FILE.json", help="The file to write.", show_default=False)],
    run: _Run = None,
    suite: options.SuiteName = None,
    forecasts: Annotated[
        Path | None, Option("--from", metavar="FILE", help="A filled template, an export or a Nixtla frame.")
    ] = None,
    model: Annotated[str | None, Option(metavar="M", help="A model of that table, or else of the run.")] = None,
    values: Annotated[Values | None, Option(help="What the table's numbers are, if it does not show that.")] = None,
    description: Annotated[str, Option(metavar="TEXT", help="How the model works.", show_default=False)] = "",
    authors: Annotated[str, Option(metavar="TEXT", help="Who made it.", show_default=False)] = "",
    pretrained: Annotated[bool, Option("--pretrained", help="It learned from other data.")] = False,
    data_dir: options.DataDir = None,
    date_order: Annotated[str | None, Option(metavar="dmy|mdy|ymd", help="How to read 03/04/20.")] = None,
    decimal: Annotated[str | None, Option(metavar="point|comma", help="The decimal mark.")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="Of a text file that is not UTF-8.")] = None,
) -> None:
    """Make a submission from a table of forecasts, or from a run's model."""
    from leaderboard.submissions.document import parse
    from leaderboard.submitting import contents, create_submission

    content = create_submission(
        _on(run, suite),
        name,
        forecasts,
        model=model,
        values=values.value if values else None,
        to=to,
        description=description,
        authors=authors,
        pretrained=pretrained,
        data_dir=data_dir,
        date_order=date_order,
        decimal=decimal,
        sheet=sheet,
        encoding=encoding,
    )
    _say(f"Wrote {to}: {contents(parse(content))}.")


@submission.command(epilog="Example: leaderboard submission check mine.json --run results/runs/indices")
def check(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Submissions, or folders of them.")],
    run: Annotated[Path | None, Option("--run", metavar="RUN", help="A run folder.")] = None,
    suite: options.SuiteName = None,
    data_dir: options.DataDir = None,
) -> None:
    """Validate submissions against a run or a suite: by default, the built-in suite that each names."""
    from leaderboard.cli.output.text import printable
    from leaderboard.submitting import check_submissions

    report = check_submissions(files, _on(run, suite) if run or suite else None, data_dir=data_dir)
    for row in report[report["reason"].isna()].itertuples():
        _say(f"ok {row.file}: {row.model}, {row.contents}.")
    if refused := [printable(f"{row.file}: {row.reason}") for row in report.itertuples() if row.reason]:
        raise InputError("\n".join(refused))
    if report.empty:
        _say("There are no submissions to check.")


@submission.command(epilog="Example: leaderboard submission add results/runs/indices mine.json")
def add(
    run: options.RunFolder,
    file: Annotated[Path, Argument(metavar="FILE.json", help="A submission.", show_default=False)],
) -> None:
    """Check a submission and put it on a run's board."""
    from leaderboard.submitting import add_submission, read_submission

    _say(f"Added {add_submission(run, read_submission(file))} to {run}. `leaderboard show` gives its scores.")


def _on(run: Path | None, suite: str | None) -> "On":
    if run and not suite:
        return leaderboard.load(run)
    if suite and not run:
        return suite
    raise InputError("Give either a run folder or --suite.")


def _say(sentence: str) -> None:
    from leaderboard.cli.output.text import printable

    print(printable(sentence))
