"""The application that each command joins."""

from typer import Typer

app = Typer(
    help="Does any model really forecast your series better than a naive guess?",
    epilog="Example: leaderboard evaluate --suite indices --budget quick",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
