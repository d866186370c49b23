"""The Dash application."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update
from flask import Response, abort, redirect, request
from werkzeug.utils import secure_filename

from leaderboard.data.steps import with_step_numbers
from leaderboard.errors import InputError, unknown
from leaderboard.results import spreadsheet_safe
from leaderboard.web.catalog import RunCatalog
from leaderboard.web.components import Node
from leaderboard.web.frame import PAGES, page, pin_run, select
from leaderboard.web.guards import LOOPBACK, guard
from leaderboard.web.url_state import View

POLL_MS = 2000
# Dash reads each of these from the environment unless it is told.
_DEV_TOOLS = ("ui", "props_check", "serve_dev_bundles", "hot_reload")


def create_app(runs: str | Path | None = None, *, uploads: bool = False, hosts: Sequence[str] = LOOPBACK) -> Dash:
    """Build the web leaderboard, to serve it with a server of your own.

    Parameters
    ----------
    runs : str or Path, optional
        A run folder, or a folder of runs. By default results/runs, and after them the published runs.
    uploads : bool, default False
        Let visitors add submissions. Without it the app changes no run.
    hosts : sequence of str, default ("127.0.0.1", "localhost")
        The host names that it answers to. A request addressed to any other is refused.

    Returns
    -------
    dash.Dash
        The app, which has no login. Its `server` is the WSGI application.

    Examples
    --------
    >>> import leaderboard
    >>> from leaderboard.web.app import create_app
    >>> run = leaderboard.evaluate("planted-signal", "ridge", budget="quick", progress=False)
    >>> application = create_app(run.folder).server
    >>> application.test_client().get("/").status_code
    200
    """
    catalog = RunCatalog(Path(runs)) if runs else RunCatalog.default()
    app = Dash(
        __name__,
        title="leaderboard",
        update_title="",
        assets_external_path="",
        include_assets_files=True,
        enable_mcp=False,
        shared_storage=None,
    )
    app.server.debug = False
    switches: dict[str, Any] = {f"dev_tools_{tool}": False for tool in _DEV_TOOLS}
    app.enable_dev_tools(debug=False, dev_tools_disable_version_check=True, **switches)
    app.index_string = app.index_string.replace("<html>", '<html lang="en">')
    parts = [
        dcc.Location(id="url"),
        dcc.Interval(id="clock", interval=POLL_MS),
        dcc.Store(id="shown"),
        dcc.Store(id="changed"),
        html.Div(id="page"),
    ]
    if uploads:
        from leaderboard.web.uploads import accept_uploads

        parts.append(accept_uploads(app, catalog))
    app.layout = html.Div(parts)
    _show_pages(app, catalog)
    _serve_tables(app, catalog)
    _drop_last_slashes(app)
    guard(app, hosts)
    catalog.prepare()
    return app


def _show_pages(app: Dash, catalog: RunCatalog) -> None:
    preparing = Lock()

    @app.callback(
        Output("page", "children"),
        Output("shown", "data"),
        Input("url", "pathname"),
        Input("url", "search"),
        Input("changed", "data"),
    )
    def show(path: str, search: str, changed: str | None) -> tuple[list[Node], dict[str, str | None]]:
        view = View.parse(path, search)
        state = catalog.state(view.query.get("run"))  # taken first, so that a change meanwhile is seen next time
        view = pin_run(catalog, view)
        return page(catalog, view), {"run": view.query.get("run"), "state": state}

    @app.callback(
        Output("changed", "data"),
        Input("clock", "n_intervals"),
        State("url", "search"),
        State("shown", "data"),
        State("changed", "data"),
        prevent_initial_call=True,
    )
    def watch(ticks: int, search: str, shown: dict[str, str] | None, changed: str | None) -> Any:
        # Scoring may outlast many ticks, which must not each take a thread.
        if shown is None or not preparing.acquire(blocking=False):
            return no_update
        try:
            name = View.parse("", search).query.get("run")
            state = catalog.state(name)
            catalog.prepare(name)
        finally:
            preparing.release()
        return no_update if state in (shown["state"], changed) else state


def _drop_last_slashes(app: Dash) -> None:
    """From `/compare/`, every relative link would go astray."""

    # As a route, this would make Flask send `/compare` to it.
    @app.server.before_request  # type: ignore[untyped-decorator]
    def again() -> Any:
        name = request.path.removeprefix(app.config.routes_pathname_prefix).removesuffix("/")
        if name in PAGES and request.path.endswith("/"):
            return redirect(f".{View(name, request.args.to_dict()).href()}")
        return None


def _serve_tables(app: Dash, catalog: RunCatalog) -> None:
    @app.server.get(f"{app.config.routes_pathname_prefix}table.csv")  # type: ignore[untyped-decorator]
    def download() -> Response:
        view = pin_run(catalog, View(request.args.get("of", "board"), request.args.to_dict()))
        try:
            chosen = select(catalog, view)
            tables = {card.key: card.table for card in PAGES[view.page](chosen) if card.table is not None}
            if (key := request.args.get("table", "")) not in tables:
                raise unknown("table", key, tables)
        except InputError as error:
            abort(404, str(error))
        name = secure_filename(f"{chosen.manifest.suite.name}-{key}.csv")
        headers = {"Content-Disposition": f"attachment; filename={name}"}
        return Response(spreadsheet_safe(with_step_numbers(tables[key])).to_csv(index=False), 200, headers, "text/csv")
