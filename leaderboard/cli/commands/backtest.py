"""`leaderboard backtest`."""

from typing import Annotated, Literal

from typer import Option

from leaderboard.cli import options
from leaderboard.cli.app import app


@app.command(epilog="Example: leaderboard backtest results/runs/indices --risk-free 0.02")
def backtest(
    run: options.RunFolder,
    form: Annotated[
        Literal["table", "json", "csv"], Option("--format", help="JSON and CSV hold every strategy and figure.")
    ] = "table",
    fill: Annotated[
        Literal["auto", "next-open", "next-close", "same-close"],
        Option(help="auto: the next open of a tradable series, else the next close. same-close is idealised."),
    ] = "auto",
    cost_bp: Annotated[float, Option(metavar="BP", help="Basis points for each unit of turnover.")] = 10,
    risk_free: Annotated[float, Option(metavar="RATE", help="What cash earns a year, as 0.02.")] = 0,
    tradable: Annotated[
        list[str] | None, Option(metavar="SERIES", help="A series at whose open one can trade. Repeat it for more.")
    ] = None,
    series: Annotated[str | None, Option(metavar="NAME", help="Show only this series.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="Show only this model.")] = None,
    horizon: Annotated[int | None, Option(metavar="ROWS", help="Show only this horizon.")] = None,
    rule: Annotated[
        str | None, Option(metavar="NAME", help="Show only long-cash, long-short, threshold or risk-off.")
    ] = None,
    top: Annotated[int, Option(metavar="N", min=1, help="How many strategies to show for each series.")] = 1,
) -> None:
    """Trade the forecasts, and say whether any rule beats buy-and-hold."""
    from leaderboard.api import backtest
    from leaderboard.cli.output.strategies import print_strategies

    result = backtest.backtest(run, fill=fill, cost_bp=cost_bp, risk_free=risk_free, tradable=tradable or ())
    print_strategies(result, result.select(series, model, horizon, rule), form, top)
