"""The Model page: what one model forecast, and how it came to."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
from dash import html

from leaderboard.arrays import format_time
from leaderboard.results.facts import holds
from leaderboard.results.plots import model as figures
from leaderboard.store.manifest import ModelRecord
from leaderboard.web.components import METRIC_NAMES, Card, Node, command, facts, graph, table
from leaderboard.web.pages.grid import TRUST, figure_text, interval_text, marks, verdict_pill
from leaderboard.web.url_state import Selection

_MAX_SERIES = 20


def cards(chosen: Selection) -> Iterator[Card]:
    model = chosen.model
    yield _summary(chosen, model)
    record = chosen.manifest.models.get(model)
    if record and record.members:
        yield _members(chosen, record)
    yield from _forecasts(chosen, model)
    if record and not record.members:
        yield from _tuning(chosen, record)
        yield from _attribution(chosen, record)


def _summary(chosen: Selection, model: str) -> Card:
    own = chosen.board[chosen.board["model"] == model]
    (row,) = own.itertuples()
    rank = "Rank" if chosen.metric == "skill" else f"Rank by {METRIC_NAMES[chosen.metric]}"
    figures = {
        "Verdict": verdict_pill(row),
        rank: f"{figure_text('rank', row.rank)} of {len(chosen.board)}",
        "Gain": figure_text("gain", row.gain),
        "95% interval": interval_text(row),
        "Skill": figure_text("skill", row.skill),
        "Direction": figure_text("direction", row.direction),
        "Time": figure_text("time_s", row.time_s),
        "Trust": marks(row),
    }
    settings = {"reads": row.reads.replace(" ", ", "), "seeds": row.seeds}
    if record := chosen.manifest.models.get(model):
        settings |= record.params | record.about
    elif kept := chosen.run.submissions[model].record:
        settings |= kept.header.model.model_dump(include={"authors", "description"})
    texts = {key: f"{value:.4g}" if isinstance(value, float) else str(value) for key, value in settings.items()}
    cautions = [html.P(caution, className="notice") for caution in chosen.run.cautions([model])]
    shown = facts({key: text for key, text in texts.items() if text}, "settings")
    body = [facts(figures, "figures"), *cautions, shown]
    return Card("summary", model, TRUST[row.trust], html.Div(body), own)


def _members(chosen: Selection, record: ModelRecord) -> Card:
    weights = pd.DataFrame(
        {"series": series, "model": model, "weight": weight}
        for series, own in (record.members or {}).items()
        if chosen.subset.series in (None, series)
        for model, weight in own.items()
    )
    groups = list(weights.groupby("series", sort=False))
    rows = (
        [series, [_member(chosen, model, weight) for model, weight in zip(own["model"], own["weight"], strict=True)]]
        for series, own in groups[:_MAX_SERIES]
    )
    more = f" The first {_MAX_SERIES} of {len(groups):,} series are listed." * (len(groups) > _MAX_SERIES)
    explanation = (
        f"{holds(record, chosen.manifest.suite.baselines)} Its validation skill would flatter it, so it has none."
    )
    return Card("members", "What it holds", explanation + more, table(["Series", "Weights"], rows), weights)


def _member(chosen: Selection, model: str, weight: float) -> Node:
    return html.Span(
        [f"{weight:.0%}\N{NO-BREAK SPACE}", html.A(model, href=chosen.view.href("model", model=model)), "\N{EM SPACE}"]
    )


def _forecasts(chosen: Selection, model: str) -> Iterator[Card]:
    explorer, subset, task = chosen.explorer, chosen.subset, chosen.manifest.task
    rows = explorer.forecasts(model, subset)
    series, horizon, seed = rows["series"].iloc[0], rows["horizon"].min(), rows["seed"].min()
    cell = explorer.forecasts(model, replace(subset, series=series, horizon=horizon))
    under = f", seed {seed}" if rows["seed"].max() > seed else ""
    drawn = cell[cell["seed"] == seed]
    yield Card(
        "forecasts",
        f"Forecasts of {series} at horizon {horizon}{under}",
        "The forecast and its bands against what happened, by the date of issue. Drag to zoom."
        + " An even sample of the origins is drawn." * (len(drawn) > figures.MAX_ORIGINS),
        graph(figures.forecast_figure(drawn, task), zoom=True),
        cell,
    )
    if (windows := explorer.windows(model, series, subset.period)) is not None:
        yield Card(
            "windows",
            f"Four windows of {series}{under}",
            "The origins with the least, median and most loss over all horizons, and the wildest. "
            "Grey is what happened; blue is the forecast and its 80% band."
            + " Returns are summed from the origin."
            * (task.transform == "returns"),
            html.Div([_window(name, own) for name, own in windows.groupby("window", sort=False)], className="windows"),
            windows,
        )
    shares = explorer.calibration(model, subset)
    yield Card(
        "calibration",
        "Calibration",
        "Honest bands lie on the diagonal. A flatter line means that they are too narrow.",
        graph(figures.calibration_figure(shares)),
        shares,
        half=True,
    )
    if (gates := explorer.gates(model, series, subset.period)) is not None:
        explanation = "The mean weight and its middle 80%. A gate that adapts to the market has a slope."
        body = graph(figures.gate_figure(gates))
        yield Card("gates", f"Gate against volatility in {series}", explanation, body, gates, half=True)


def _window(name: str, rows: pd.DataFrame) -> Node:
    issued = format_time(rows["time"][rows["step"] == 0].to_numpy()[0])
    return html.Figure([html.Figcaption([html.B(name.capitalize()), f" {issued}"]), graph(figures.window_figure(rows))])


def _tuning(chosen: Selection, record: ModelRecord) -> Iterator[Card]:
    if record.trials < 2:
        if record.trials:
            yield Card("trials", "Tuning", "One trial ran, on the defaults. Evaluate with more --trials.", half=True)
        return
    from leaderboard.results.tuning import MIN_FOR_IMPORTANCE, read_tuning  # Optuna is slow to import

    if (tuning := read_tuning(chosen.run.folder, record)) is None:
        yield Card("trials", "Tuning", "The folder's optuna.db does not hold this model's study.", half=True)
        return
    explanation = "Each Optuna trial's skill on the validation folds. A pruned trial stopped before the last fold."
    yield Card("trials", "Tuning", explanation, graph(figures.trials_figure(tuning.trials)), tuning.trials, half=True)
    if len(shares := tuning.importance):
        finished = record.trials - record.pruned
        explanation = f"What sets the best trials apart, by PED-ANOVA. From {finished} finished trials it is a hint."
        body = graph(figures.bar_figure(shares["parameter"], shares["importance"], "Importance"))
        yield Card("importance", "Parameter importance", explanation, body, shares, half=True)
    else:
        explanation = f"It needs {MIN_FOR_IMPORTANCE} trials that were not pruned. Evaluate with more --trials."
        yield Card("importance", "Parameter importance", explanation, half=True)


def _attribution(chosen: Selection, record: ModelRecord) -> Iterator[Card]:
    if record.explanation is None:
        explanation = "Not measured yet, because that refits the model. Name a model of your own as FILE.py:Class."
        # A report is passed around, so it names no path.
        how = command("explain", chosen.run.folder if "run" in chosen.view.query else "RUN", record.name)
        yield Card("reliance", "What it relies on", explanation, how, half=True)
        return
    reliance, lookbacks = (pd.DataFrame(record.explanation[name]) for name in ("reliance", "lookbacks"))
    if len(reliance):
        figure = figures.bar_figure(reliance["input"], reliance["loss_rise"], "Rise in loss", reliance["loss_rise_sd"])
        explanation = "How the test loss rises when an input is displaced in time. It shows reliance, not cause."
        yield Card("reliance", "What it relies on", explanation, graph(figure), reliance, half=True)
    if len(lookbacks):
        explanation = "Skill with the other parameters as tuned. Only the chosen lookback's is a fair test."
        yield Card(
            "lookbacks", "Lookbacks", explanation, graph(figures.lookback_figure(lookbacks)), lookbacks, half=True
        )
