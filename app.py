"""The web leaderboard of results/runs and results/published: `python app.py`, or `app:server` for a WSGI host."""

import sys

from leaderboard.cli import main
from leaderboard.web.app import create_app

if __name__ == "__main__":
    sys.argv.insert(1, "serve")
    main()
else:
    app = create_app()
    server = app.server
