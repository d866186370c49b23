"""Adding a submission from the page, by the code that `leaderboard submission add` runs."""

from base64 import b64decode
from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update

from leaderboard.errors import InputError
from leaderboard.submissions import MAX_BYTES
from leaderboard.submitting import add_submission
from leaderboard.web.catalog import RunCatalog
from leaderboard.web.components import Card, Node
from leaderboard.web.url_state import View


def accept_uploads(app: Dash, catalog: RunCatalog) -> Node:
    """Add the callback, and give the part of the page that feeds it."""
    app.server.config["MAX_CONTENT_LENGTH"] = MAX_BYTES * 4 // 3  # a file travels in base 64

    @app.callback(
        Output("upload-result", "children"),
        Output("upload-result", "className"),
        Output("upload", "contents"),
        Input("upload", "contents"),
        State("shown", "data"),
        prevent_initial_call=True,
    )
    def add(contents: str | None, shown: dict[str, str]) -> tuple[Any, Any, Any]:
        if contents is None:
            return no_update, no_update, no_update
        try:
            name = add_submission(catalog.folder(shown["run"]), b64decode(contents.partition(",")[2]))
        except InputError as error:
            return f"Not added. {error}", "notice refused", None
        return f"Added {name} to {shown['run']}, marked as re-scored.", "notice added", None

    # Dash drops a file over `max_size` without a word, so the page's script says why.
    refusal = f"Not added. A submission may have at most {MAX_BYTES / 2**20:,.0f} MiB."
    limit: dict[str, Any] = {"data-max-bytes": str(MAX_BYTES), "data-refusal": refusal}
    drop = dcc.Upload(html.Button("Choose a JSON file, or drop it here"), id="upload", max_size=MAX_BYTES)
    explanation = [
        "They are scored here, never trusted. ",
        html.Code("leaderboard submission create"),
        " makes the file.",
    ]
    body = html.Div([drop, html.P(id="upload-result", role="status")], **limit)
    return html.Aside(Card("submit", "Submit forecasts", explanation, body).render(View()))
