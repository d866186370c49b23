"""The Forecast page: the latest logged forecast, and the live record. It fits nothing."""

from collections.abc import Iterator, Sequence
from math import expm1

import pandas as pd
from dash import html

from leaderboard.live.log import Log, LoggedForecast, SeriesForecast
from leaderboard.live.record import PERCENTS, LiveRecord, live_record
from leaderboard.live.tables import forecast_table, format_forecast, heading, legend, live_status, time_texts
from leaderboard.results.plots.fan import fan_figure
from leaderboard.web.components import Card, Node, bullets, command, facts, graph, picker, pill, table
from leaderboard.web.pages.data import MAX_DRAWN
from leaderboard.web.url_state import Selection

MAX_LISTED = 40


def cards(chosen: Selection) -> Iterator[Card]:
    log = Log.read(chosen.run.folder)
    # By origin first, so that a forecast from cut data does not hide a later one.
    order = sorted(log.issues, key=lambda at: (max(one.origin for one in log.issues[at].outlooks), at))
    latest = {log.issues[number].model: number for number in order}
    if latest:
        model = chosen.choice("forecast", latest) or ("auto" if "auto" in latest else log.issues[order[-1]].model)
        issue = log.issues[latest[model]]
        yield _summary(chosen, issue, list(latest), log.repeated(latest[model]))
        outlooks = [one for one in issue.outlooks if chosen.subset.series in (None, one.series)][:MAX_DRAWN]
        yield from (_fan(issue, one, index, half=len(outlooks) > 1) for index, one in enumerate(outlooks, 1))
    else:
        how = html.Div(command("forecast", chosen.run.folder), className="live")
        yield Card("issue", "No forecast yet", "leaderboard forecast makes one, and this page then shows it.", how)
    record = live_record(log)
    yield from record_cards(record)
    yield from _outcomes(chosen, record, all(issue.transform == "log" for issue in log.issues.values()))


def record_cards(record: LiveRecord) -> Iterator[Card]:
    """Nothing until a forecast is live."""
    live = record.models[record.models["origins"] > 0]
    if not len(live) and not record.cautions:
        return
    against = record.baselines.pivot(index="model", columns="baseline", values="skill")
    against = against.reindex(index=live["model"], columns=record.baselines["baseline"].unique())
    columns = {"Model": live["model"]}
    columns |= {label.capitalize(): live[label].map("{:,}".format) for label in ("origins", "scored", "pending")}
    columns |= {f"Skill against {name}": _texts(against[name], "{:+z.1%}") for name in against}
    columns |= {f"In {percent}%": _texts(live[f"coverage_{percent}"], "{:.0%}") for percent in PERCENTS}
    cautions = [html.P(text, className="notice", style={"margin": "12px 0 0"}) for text in record.cautions]
    yield Card(
        "live",
        "Live record",
        "Only forecasts that were logged before the next row could be known, and only the first from each origin. "
        "Scored and pending count each series and horizon.",
        html.Div(
            [_grid({label: list(cells) for label, cells in columns.items()}, 1) if len(live) else None, *cautions]
        ),
        record.models,
    )


def _summary(chosen: Selection, issue: LoggedForecast, models: Sequence[str], repeated: frozenset[str]) -> Card:
    live = sum(not outlook.not_live for outlook in issue.outlooks)
    state = "live" if live == len(issue.outlooks) else f"{live} of {len(issue.outlooks)} live" if live else "not live"
    figures = {
        "Test verdict": pill(issue.verdict) if issue.verdict else "none",
        "Made": f"{issue.made:%Y-%m-%d %H:%M} UTC",
    }
    sentences = [*live_status(issue, repeated), *issue.notes, *legend(issue)]
    if len(issue.outlooks) > MAX_DRAWN:
        sentences.append(f"The first {MAX_DRAWN} series are drawn; pick any other above.")
    options = {chosen.view.href(forecast=name): name for name in models}
    menu = picker("forecast", "Forecast by", options, chosen.view.href(forecast=issue.model))
    body = [html.Div(menu, className="filters live") if len(models) > 1 else None]
    body += [facts(figures | {"Standing": state}, "figures"), bullets(sentences)]
    everything = pd.concat([forecast_table(issue, outlook) for outlook in issue.outlooks])
    stack = html.Div(body, style={"display": "grid", "gap": "14px"})
    return Card("issue", f"The latest forecast by {issue.model}", issue.verdict_text, stack, everything)


def _fan(issue: LoggedForecast, outlook: SeriesForecast, index: int, half: bool) -> Card:
    texts = format_forecast(issue, outlook).rename(columns=lambda label: label if label == "h" else label.capitalize())
    body = html.Div([graph(fan_figure(issue, outlook)), _grid(texts.to_dict("list"))])
    explanation = heading(issue, outlook) + (" Not live." if outlook.not_live else "")
    return Card(f"fan-{index}", outlook.series, explanation, body, forecast_table(issue, outlook), half)


def _outcomes(chosen: Selection, record: LiveRecord, in_percent: bool) -> Iterator[Card]:
    every = record.forecasts
    every = every[every["series"] == chosen.subset.series] if chosen.subset.series else every
    if not len(scored := every[every["actual"].notna()].sort_values("target_time", kind="stable")[::-1][:MAX_LISTED]):
        return
    held = [scored["actual"].between(scored[f"low_{percent}"], scored[f"high_{percent}"]) for percent in PERCENTS]
    columns = {"Model": list(scored["model"]), "Series": list(scored["series"])}
    columns |= {"Origin": time_texts(list(scored["issue_time"])), "Target": time_texts(list(scored["target_time"]))}
    columns |= {"h": _texts(scored["horizon"], "{}")}
    for label, changes in {"Forecast": scored["forecast"], "Outcome": scored["actual"]}.items():
        columns[label] = _texts(changes.map(expm1), "{:+z.2%}") if in_percent else _texts(changes, "{:+z.4g}")
    columns["Within"] = ["80%" if narrow else "95%" if wide else "neither" for narrow, wide in zip(*held, strict=True)]
    unit = "level" if in_percent else "transformed value"
    explanation = f"The latest live forecasts that were scored, as changes of the {unit}. The CSV has them all."
    yield Card("outcomes", "Outcomes", explanation, _grid(columns, 2), every)


def _texts(column: pd.Series, form: str) -> list[str]:
    return ["–" if pd.isna(value) else form.format(value) for value in column]


def _grid(columns: dict[str, list[str]], names: int = 0) -> Node:
    """The first `names` columns are words, and the others figures."""
    styles = ["" if at < names else "figure" for at in range(len(columns))]
    head = [html.Th(label, className=style) for label, style in zip(columns, styles, strict=True)]
    rows = zip(*columns.values(), strict=True)
    return table(
        head,
        ([html.Td(cell, className=style) for cell, style in zip(row, styles, strict=True)] for row in rows),
        "grid",
    )
