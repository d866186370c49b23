"""`leaderboard evaluate`."""

import sys
from pathlib import Path
from shlex import quote
from typing import Annotated

from typer import Exit, Option

import leaderboard
from leaderboard.cli import options
from leaderboard.cli.app import app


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
    from leaderboard.cli.output.board import print_board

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
