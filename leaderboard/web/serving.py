"""The production server, on this machine only."""

import logging
import os
import socket
import sys

import waitress
from dash import Dash

from leaderboard.errors import InputError


def serve(app: Dash, port: int) -> None:
    """Answer on 127.0.0.1 until interrupted. Port 0 takes any free one."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Cannot listen on port {port}: {reason}. Try `leaderboard serve --port 0`.") from error
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a browser's first burst of requests is no fault
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    print("The leaderboard is at that address. Ctrl-C stops it.", file=sys.stderr)
    with listener:
        limit = app.server.config["MAX_CONTENT_LENGTH"]
        waitress.serve(app.server, sockets=[listener], threads=8, max_request_body_size=limit)
