"""Keeping other sites, open in the same browser, away from a server that has no login."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from dash import Dash
from flask import Flask, Response, abort, request

LOOPBACK = ("127.0.0.1", "localhost")
MAX_REQUEST = 2**20  # in bytes, besides an upload


def guard(app: Dash, hosts: Sequence[str]) -> None:
    """Call this last: the page's policy lists the scripts that the app has by then."""
    server: Flask = app.server
    # Any site can point a name of its own at 127.0.0.1, and then read what answers to it.
    server.config["TRUSTED_HOSTS"] = list(hosts)
    server.config["MAX_CONTENT_LENGTH"] = (server.config["MAX_CONTENT_LENGTH"] or 0) + MAX_REQUEST
    policy = (
        f"default-src 'self'; script-src 'self' {' '.join(app.csp_hashes())}; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'"
    )

    @server.before_request
    def refuse_other_sites() -> None:
        if request.method == "POST" and request.origin and urlsplit(request.origin).netloc != request.host:
            abort(403, "Requests from other sites are refused.")

    @server.after_request
    def confine(response: Response) -> Response:
        response.headers.update({"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff"})
        return response
