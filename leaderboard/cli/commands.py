"""Each command: its options, one call of the Python interface, and a view of the answer."""

import sys
from enum import StrEnum
from pathlib import Path
from shlex import quote
from typing import Annotated

from typer import Argument, Exit, Option

import leaderboard
from leaderboard.cli import options
from leaderboard.cli.app import app
from leaderboard.errors import InputError


class Phase(StrEnum):
    test = "test"
    validation = "validation"


class Listing(StrEnum):
    models = "models"
    suites = "suites"


@app.command(epilog="Example: leaderboard evaluate --data prices.csv --models ridge,lightgbm --horizons 1,5")
@options.bundled
def evaluate(
    problem: options.Problem,
    models: options.ModelList = None,
    baselines: Annotated[
        list[str] | None, Option(metavar="A,B", help="Further models that a winner must beat: names or FILE.py:Class.")
    ] = None,
    budget: Annotated[str, Option(metavar="quick|standard|full", help="Trials, seeds and model size.")] = "standard",
    trials: Annotated[int | None, Option(metavar="N", help="Trials for each tunable model.")] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Seeds for each stochastic model.")] = None,
    out: Annotated[Path | None, Option(metavar="RUN", help="The run folder. Default: results/runs/<suite>.")] = None,
    jobs: options.Jobs = None,
    device: options.Device = "auto",
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on a Ray cluster; local starts one.")] = None,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="Fail a model whose single job takes longer.")] = 3600,
    audit: Annotated[bool, Option("--audit", help="Then audit each model for look-ahead, and mark the board.")] = False,
    *,
    reading: options.Reading,
) -> None:
    """Tune, walk forward and rank.

    The naive baselines always run. Run the same command again to resume. Exit status 1 means that a model
    failed or leaked; the others' results are stored.
    """
    from leaderboard.cli.board import print_board

    run = leaderboard.evaluate(
        problem.subject,
        options.listed(models),
        baselines=options.listed(baselines),
        budget=budget,
        trials=trials,
        seeds=seeds,
        out=out,
        jobs=jobs,
        device=device,
        ray=ray,
        time_limit=time_limit,
        audit=audit,
        **problem.settings(reading),
    )
    print_board(run)
    if not problem.suite:
        print(f"To edit these settings: leaderboard suite {quote(str(run.folder))} --to suite.toml", file=sys.stderr)
    raise Exit(1 if run.failures else 0)


@app.command(epilog="Example: leaderboard export results/runs/indices --to forecasts.csv")
def export(
    run: options.RunFolder,
    to: Annotated[Path, Option(metavar="FILE.csv|.parquet", help="The file to write.", show_default=False)],
    phase: Annotated[Phase, Option(help="Which folds.")] = Phase.test,
) -> None:
    """Write the forecast table of a run."""
    leaderboard.load(run).export(to, phase.value)


@app.command(epilog="Example: leaderboard suite results/runs/prices --to prices.toml")
def suite(
    run: Annotated[Path, Argument(metavar="RUN|NAME", help="A run folder, or a built-in suite.", show_default=False)],
    to: Annotated[Path | None, Option(metavar="FILE.toml", help="A new file. Default: standard output.")] = None,
) -> None:
    """Write the suite of a run, to edit and pass to --suite."""
    from leaderboard.disk import saving

    text = leaderboard.suite_text(run)
    if to is None:
        print(text, end="")
    elif to.exists() or to.suffix.lower() != ".toml":
        raise InputError(f"--to takes a name that ends in .toml and is not in use, which {to} is not.")
    else:
        with saving(to) as file:
            file.write(text.encode())


@app.command(epilog="Example: leaderboard check my_model.py:Momentum")
def check(
    models: Annotated[str, Argument(metavar="MODELS", help="Names or FILE.py:Class, with commas between.")],
    jobs: options.Jobs = None,
    device: options.Device = "auto",
) -> None:
    """Run the conformance suite on adapters.

    Exit status 1 means that a check failed.
    """
    from leaderboard.cli.text import printable

    report = leaderboard.check_adapter(models, jobs=jobs, device=device)
    for row in report.itertuples():
        outcome = f"ok      {row.model} {row.check}" if row.passed else f"FAILED  {row.model} {row.check}: {row.reason}"
        print(printable(outcome))
    for note in report.attrs["notes"]:
        print(printable(note))
    raise Exit(0 if report["passed"].all() else 1)


@app.command("list", epilog="Example: leaderboard list models")
def list_(what: Annotated[Listing, Argument(metavar="models|suites", show_default=False)]) -> None:
    """Show the installed models or the built-in suites."""
    from leaderboard.cli.text import print_table

    print_table(leaderboard.list_models() if what is Listing.models else leaderboard.list_suites())
