"""What surrounds the cards: the bar, the verdict and the filters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from dash import html

from leaderboard.data.steps import shown_times
from leaderboard.errors import InputError, unknown
from leaderboard.results import Run
from leaderboard.web.catalog import RunCatalog
from leaderboard.web.components import METRIC_NAMES, Card, Node, bullets, command, picker
from leaderboard.web.pages import backtest, board, compare, data, forecast, model
from leaderboard.web.url_state import Selection, View
from leaderboard.words import counted

PAGES: dict[str, Callable[[Selection], Iterator[Card]]] = {
    "board": board.cards,
    "compare": compare.cards,
    "model": model.cards,
    "backtest": backtest.cards,
    "forecast": forecast.cards,
    "data": data.cards,
}
_PICKERS = {
    "board": ("metric", "series", "horizon", "period"),
    "compare": ("against", "series", "horizon", "period"),
    "model": ("model", "series", "horizon", "period"),
    "forecast": ("series",),
    "data": ("series",),
}


def pin_run(catalog: RunCatalog, view: View) -> View:
    """With the run named, so that a link still shows the same run after a newer one appears."""
    latest = next(iter(catalog.runs()), None)
    return View(view.page, {"run": latest, **view.query}) if latest else view


def select(catalog: RunCatalog, view: View) -> Selection:
    if view.page not in PAGES:
        raise unknown("page", view.page, PAGES)
    return Selection(catalog.open(view.query.get("run", "")), view)


def page(catalog: RunCatalog, view: View) -> list[Node]:
    runs = sorted(catalog.runs())
    try:
        content = _content(select(catalog, view)) if runs else _empty(catalog)
    except InputError as error:
        content = [_message("This view cannot be shown", html.P(str(error)), _ways_out(view, runs))]
    return [_bar(view, runs), html.Main(content, className=f"page-{view.page if view.page in PAGES else 'none'}")]


def verdict_banner(run: Run) -> Node:
    """The verdict of the whole run, whatever the filters."""
    manifest, summary, answer = run.manifest, run.summary, run.answer
    firsts, lasts = zip(*manifest.test_periods.values(), strict=True)
    first, last = (str(end).partition("T")[0] for end in shown_times([min(firsts), max(lasts)]))
    scope = [
        manifest.suite.name,
        counted(len(manifest.models), "model") + (f" ({len(run.failures)} not ranked)" if run.failures else ""),
        f"{len(manifest.series):,} series",
        counted(len(manifest.task.horizons), "horizon"),
        f"{counted(summary['dates'], 'origin')}, {'steps ' * run.has_steps}{first} to {last}",
    ]
    if run.submissions:
        scope.append(f"{counted(len(run.submissions), 'unverified submission')}, left out of this verdict")
    sentence = html.H1([html.Strong(answer.headline), html.Span(str(answer)[len(answer.headline) :])], id="verdict")
    question = html.P("Does any model beat a naive guess?", className="question")
    return html.Div([question, sentence, html.P(" · ".join(scope), className="scope")], className="hero")


def progress(run: Run) -> Node:
    if not (waiting := run.manifest.unfinished):
        return None
    total = len(run.manifest.line_up)
    text = f"{total - len(waiting)} of {total} models have finished, so this may change. To come: {', '.join(waiting)}."
    bar = html.Progress(value=str(total - len(waiting)), max=total)
    return html.P([bar, f"{text} If the evaluation was stopped, run it again to resume it."], className="notice")


def _content(chosen: Selection) -> list[Node]:
    view = chosen.view
    if view.page in ("data", "forecast"):
        top = [progress(chosen.run), _filters(chosen)]
    elif not chosen.any_scored:
        waiting = _message("No model has been scored yet", html.P("This page fills in as each one finishes."))
        return [waiting, progress(chosen.run), *(card.render(view) for card in board.unranked(chosen))]
    elif view.page == "backtest":
        top = [progress(chosen.run)]
    else:
        top = [verdict_banner(chosen.run), progress(chosen.run), _filters(chosen), _exploratory(chosen)]
    return [*top, html.Div([card.render(view) for card in PAGES[view.page](chosen)], className="cards")]


def _bar(view: View, runs: Sequence[str]) -> Node:
    links = []
    for name in PAGES if runs else ():
        current: dict[str, Any] = {"aria-current": "page" if name == view.page else None}
        links.append(html.A(name.capitalize(), href=view.href(name), **current))
    bare = View(view.page)
    menu = picker("run", "Run", {bare.href(run=name): name for name in runs}, bare.href(run=view.query.get("run")))
    home = html.A("leaderboard", href=View().href(run=view.query.get("run")), className="brand")
    return html.Header(html.Div([home, html.Nav(links), menu if runs else None, theme_button()]), className="bar")


def theme_button() -> Node:
    label: dict[str, Any] = {"aria-label": "Switch between light and dark"}
    return html.Button(id="theme", title=label["aria-label"], **label)


def _filters(chosen: Selection) -> Node:
    def among(key: str, label: str, names: Iterable[object], current: object, everything: str | None = None) -> Node:
        # A new ranking would not show under an old sort.
        view = chosen.view.changed(sort=None) if key == "metric" else chosen.view
        options = {view.href(None, **{key: None}): everything} if everything else {}
        texts = METRIC_NAMES if key == "metric" else {}
        options |= {view.href(None, **{key: name}): texts.get(str(name), str(name)) for name in names}
        return picker(key, label, options, view.href(None, **{key: current}))

    pickers: dict[str, Callable[[], Node]] = {
        "metric": lambda: among("metric", "Rank by", chosen.explorer.metrics(chosen.subset), chosen.metric),
        "model": lambda: among("model", "Model", chosen.models, chosen.model),
        "against": lambda: among("against", "Lead over", chosen.models, chosen.against),
        "series": lambda: among("series", "Series", chosen.series_names, chosen.subset.series, "All series"),
        "horizon": lambda: among(
            "horizon", "Horizon", chosen.manifest.task.horizons, chosen.subset.horizon, "All horizons"
        ),
        "period": lambda: among("period", "Period", chosen.explorer.periods, chosen.period, "Whole test"),
    }
    return html.Div([pickers[key]() for key in _PICKERS[chosen.view.page]], className="filters")


def _exploratory(chosen: Selection) -> Node:
    if chosen.subset.whole:
        return None
    text = (
        f" These scores cover only {chosen.narrowed}. Some part of a test always looks good by luck, "
        "so every verdict stays that of the whole run. "
    )
    everything = html.A("Show all", href=chosen.view.href(series=None, horizon=None, period=None))
    return html.P([html.B("Exploratory."), text, everything], className="notice", id="exploratory")


def _ways_out(view: View, runs: Sequence[str]) -> Node:
    """This run's board, unless that is the view that failed; or else those of the others."""
    boards = {name: View().href(run=name) for name in runs}
    if (own := boards.pop(view.query.get("run", ""), None)) and own != view.href():
        return html.A("Back to the board", href=own)
    return bullets(html.A(f"Open {name}", href=href) for name, href in boards.items())


def _empty(catalog: RunCatalog) -> list[Node]:
    return [
        _message(
            "No runs yet",
            html.P(f"There is no run in {catalog.root}. Start one, and this page fills in as each model finishes."),
            command("evaluate", "--suite", "indices", "--budget", "quick", "--out", catalog.root / "indices"),
            html.P("Or bring your own series:"),
            command("evaluate", "--data", "prices.csv", "--out", catalog.root / "prices"),
        )
    ]


def _message(title: str, *body: Node) -> Node:
    return html.Div([html.H1(title), *body], className="message")
