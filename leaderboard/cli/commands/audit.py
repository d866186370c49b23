"""`leaderboard audit`."""

import json
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Exit, Option

from leaderboard.cli import options
from leaderboard.cli.app import app
from leaderboard.errors import InputError
from leaderboard.suites.settings import ProblemSettings, ReadSettings

if TYPE_CHECKING:
    from leaderboard.api.audit import Audit

_EXIT_STATUS = {"clean": 0, "leaks": 1, "inconclusive": 3}


@app.command(epilog="Example: leaderboard audit --features my_features.py:build --data prices.csv")
@options.bundled()
def audit(
    *,
    suite: options.SuiteName = None,
    data: options.DataFiles = None,
    ticker: options.Tickers = None,
    problem: ProblemSettings,
    models: options.ModelList = None,
    features: Annotated[
        str | None, Option(metavar="FILE.py:FUNCTION", help="A function from a DataFrame to its features.")
    ] = None,
    worth: Annotated[bool, Option("--worth", help="Score each leaking model beside its causal twin.")] = False,
    origins: Annotated[int | None, Option(metavar="N", help="Cut the future off at up to this many rows.")] = None,
    budget: Annotated[str | None, Option(metavar="quick|standard|full", help="Default: quick, with 2 trials.")] = None,
    trials: Annotated[int | None, Option(metavar="N", help="Trials for each tunable model.")] = None,
    jobs: options.Jobs = None,
    device: options.Device = "auto",
    form: Annotated[Literal["table", "json"], Option("--format", help="How to print the result.")] = "table",
    reading: ReadSettings,
) -> None:
    """Look for look-ahead in models, or in your own feature code.

    Later rows are cut off, and replaced with noise, and nothing earlier may change. Exit status 0 means clean,
    1 leaks, and 3 inconclusive: something fails, or differs between two runs on the same data.
    """
    from leaderboard.api.audit import audit_features, audit_models

    if (models is None) == (features is None):
        raise InputError("Give either --models or --features, as in: leaderboard audit --models ridge --suite indices")
    subject = options.subject(suite, data, ticker)
    shared: dict[str, Any] = {"origins": origins, "jobs": jobs, **problem, **reading}
    for_models: dict[str, Any] = {
        "worth": worth or None,
        "budget": budget,
        "trials": trials,
        "device": None if device == "auto" else device,
    }
    given = {name: value for name, value in for_models.items() if value is not None}
    if features is None:
        found = audit_models(subject, options.listed(models), **shared, **given)
    elif given:
        raise InputError(f"--{next(iter(given))} goes with --models, not with --features.")
    else:
        found = audit_features(subject, features, **shared)
    (_print_json if form == "json" else _print_text)(found)
    raise Exit(_EXIT_STATUS[found.status])


def _print_json(found: "Audit") -> None:
    tables = {"models" if "model" in found.table else "columns": found.table, "worth": found.worth}
    records = {name: json.loads(table.to_json(orient="records")) for name, table in tables.items() if table is not None}
    print(json.dumps({"status": found.status, **records, "notes": found.notes}, indent=1))


def _print_text(found: "Audit") -> None:
    from leaderboard.cli.output.text import printable

    names = found.table.iloc[:, 0]
    for name, row in zip(names, found.table.itertuples(), strict=True):
        place = f" ({row.series})" if "series" in found.table and row.status != "clean" else ""
        print(printable(f"{row.status:<12}  {name:<{min(24, max(map(len, names)))}}  {row.reason}{place}"))
    if found.worth is not None and len(found.worth):
        print("\nWhat the leaks were worth. An apparent skill comes from reading the future, and has no rank.")
        for row in found.worth.itertuples():
            twin = f"its causal twin {row.twin}" if row.twin else "asked one origin at a time, it"
            honest = f"fails: {row.twin_failure}" if row.twin_failure else f"has {row.twin_skill:+.2%}"
            print(printable(f"{row.model}: apparent skill {row.apparent_skill:+.2%} (LEAKS); {twin} {honest}"))
    for note in found.notes:
        print(printable(note))
