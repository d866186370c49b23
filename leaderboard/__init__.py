"""Does any model really forecast this series better than a naive guess?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from leaderboard.api import check_adapter, evaluate, inspect, list_models, list_suites, load, suite_text
    from leaderboard.auditing import audit_features, audit_models
    from leaderboard.backtesting import backtest
    from leaderboard.data.series import Series
    from leaderboard.errors import InputError, LeaderboardError
    from leaderboard.explaining import explain
    from leaderboard.forecasting import forecast
    from leaderboard.protocol.adapter import Adapter, Bridge, Forecaster, Params, PooledAdapter
    from leaderboard.protocol.suite import Suite
    from leaderboard.protocol.task import Budget, Task
    from leaderboard.results import Run

__all__ = [
    "Adapter",
    "Bridge",
    "Budget",
    "Forecaster",
    "InputError",
    "LeaderboardError",
    "Params",
    "PooledAdapter",
    "Run",
    "Series",
    "Suite",
    "Task",
    "audit_features",
    "audit_models",
    "backtest",
    "check_adapter",
    "evaluate",
    "explain",
    "forecast",
    "inspect",
    "list_models",
    "list_suites",
    "load",
    "suite_text",
]

# Names load on first use, so that `--help` and the workers import no more than they need.
_HOMES = {
    "Adapter": "protocol.adapter",
    "Bridge": "protocol.adapter",
    "PooledAdapter": "protocol.adapter",
    "Budget": "protocol.task",
    "Forecaster": "protocol.adapter",
    "InputError": "errors",
    "LeaderboardError": "errors",
    "Params": "protocol.adapter",
    "Run": "results",
    "Series": "data.series",
    "Suite": "protocol.suite",
    "Task": "protocol.task",
    "audit_features": "auditing",
    "audit_models": "auditing",
    "backtest": "backtesting",
    "explain": "explaining",
    "forecast": "forecasting",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'leaderboard' has no attribute {name!r}")
    return getattr(import_module(f"leaderboard.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
