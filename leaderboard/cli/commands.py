"""Each command: its options, one call of the Python interface, and a view of the answer."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import leaderboard
from leaderboard.cli import options
from leaderboard.cli.app import app


class Phase(StrEnum):
    test = "test"
    validation = "validation"


class Listing(StrEnum):
    models = "models"
    suites = "suites"


@app.command(epilog="Example: leaderboard evaluate --data prices.csv --models ridge,lightgbm --horizons 1,5")
def evaluate(
    suite: options.SuiteName = None,
    data: options.DataFiles = None,
    models: options.ModelList = None,
    budget: Annotated[str, Option(metavar="quick|standard|full", help="Trials, seeds and model size.")] = "standard",
    trials: Annotated[int | None, Option(metavar="N", help="Trials for each tunable model.")] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Seeds for each stochastic model.")] = None,
    horizons: options.Horizons = None,
    transform: options.TransformName = None,
    test_start: options.TestStart = None,
    refit_every: options.RefitEvery = None,
    data_dir: options.DataDir = None,
    out: Annotated[Path | None, Option(metavar="RUN", help="The run folder. Default: results/runs/<suite>.")] = None,
    jobs: options.Jobs = None,
    device: options.Device = "auto",
) -> None:
    """Tune, walk forward and rank.

    The naive baselines always run. Run the same command again to resume. Exit status 1 means that a model
    failed or leaked; the others' results are stored.
    """
    from leaderboard.cli.board import print_board

    run = leaderboard.evaluate(
        options.subject(suite, data),
        models,
        budget=budget,
        trials=trials,
        seeds=seeds,
        horizons=options.whole_numbers(horizons, "--horizons"),
        transform=transform,
        test_start=test_start,
        refit_every=refit_every,
        data_dir=data_dir,
        out=out,
        jobs=jobs,
        device=device,
    )
    print_board(run)
    raise Exit(1 if run.failures else 0)


@app.command(epilog="Example: leaderboard export results/runs/indices --to forecasts.csv")
def export(
    run: options.RunFolder,
    to: Annotated[Path, Option(metavar="FILE.csv|.parquet", help="The file to write.", show_default=False)],
    phase: Annotated[Phase, Option(help="Which folds.")] = Phase.test,
) -> None:
    """Write the forecast table of a run."""
    leaderboard.load(run).export(to, phase.value)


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
    raise Exit(0 if report["passed"].all() else 1)


@app.command("list", epilog="Example: leaderboard list models")
def list_(what: Annotated[Listing, Argument(metavar="models|suites", show_default=False)]) -> None:
    """Show the installed models or the built-in suites."""
    from leaderboard.cli.text import print_table

    print_table(leaderboard.list_models() if what is Listing.models else leaderboard.list_suites())
