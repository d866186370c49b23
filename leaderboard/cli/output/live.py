"""A forecast and the live record, as text, JSON or CSV."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from leaderboard.cli.output.columns import print_csv, print_json, records
from leaderboard.cli.output.text import console, print_sentences, print_table
from leaderboard.live.record import LiveRecord
from leaderboard.live.tables import format_forecast, heading, legend, live_status
from leaderboard.words import counted

if TYPE_CHECKING:
    import pandas as pd

    from leaderboard.results.forecast import Forecast


def print_forecast(forecast: "Forecast", form: str) -> None:
    issue = forecast.issue
    if form == "json":
        print_json(_fields(forecast))
        return
    if form == "csv":
        print_csv(forecast.table())
        for sentence in [*issue.notes, *live_status(issue, forecast.repeated), issue.verdict_text]:
            print(sentence, file=sys.stderr)
        return
    for outlook in issue.outlooks:
        print_sentences([heading(issue, outlook)])
        _print_levels(format_forecast(issue, outlook))
        print()
    sentences = [*legend(issue), *issue.notes, *live_status(issue, forecast.repeated)]
    print_sentences([*sentences, *record_sentences(forecast.record), "", issue.verdict_text])


def _print_levels(table: "pd.DataFrame") -> None:
    """Where long times and numbers do not fit on one line, the intervals get a table of their own."""
    width = sum(max(len(label), table[label].str.len().max()) + 1 for label in table) - 1
    for part in [table] if width <= console().width else [table.iloc[:, :-4], table.iloc[:, [0, -4, -3, -2, -1]]]:
        print_table(part, list(part.columns))


def record_sentences(record: LiveRecord) -> Iterator[str]:
    """A sentence for each model that has a live forecast."""
    for row in record.models[record.models["origins"] > 0].itertuples():
        text = f"Live record of {row.model}: from {counted(row.origins, 'origin')}, "
        text += f"{counted(row.scored, 'forecast')} scored and {row.pending:,} pending."
        if len(against := record.baselines[record.baselines["model"] == row.model]):
            text += f" Skill {', '.join(f'{one.skill:+z.1%} against {one.baseline}' for one in against.itertuples())}."
        if row.scored:
            text += f" Its 80% and 95% intervals held {row.coverage_80:.0%} and {row.coverage_95:.0%}."
        yield text
    yield from record.cautions


def record_fields(record: LiveRecord) -> dict[str, Any]:
    against = {model: dict(rows[["baseline", "skill"]].to_numpy()) for model, rows in record.baselines.groupby("model")}
    models = [row | {"skill_against": against.get(row["model"], {})} for row in records(record.models)]
    return {"models": models, "cautions": record.cautions}


def _fields(forecast: "Forecast") -> dict[str, Any]:
    issue, rows = forecast.issue, records(forecast.table())
    seeds = (
        dict(zip(one.seeds, own, strict=True))
        for one in issue.outlooks
        for own in zip(*one.seeds.values(), strict=True)
    )
    facts = {"series", "calendar", "own_quantiles", "members", "not_live"}
    return {
        **issue.model_dump(include={"model", "verdict", "verdict_text", "transform", "code_changed", "notes"}),
        "made": f"{issue.made.isoformat()}Z",
        "logged": forecast.logged,
        "series": [
            one.model_dump(include=facts)
            | {"deadline": None if one.has_steps else f"{one.deadline.isoformat()}Z"}
            | {"repeated": one.series in forecast.repeated}
            for one in issue.outlooks
        ],
        "forecasts": [row | {"seeds": own} for row, own in zip(rows, seeds, strict=True)],
        "live": record_fields(forecast.record),
    }
