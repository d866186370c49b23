"""Does any model really forecast this series better than a naive guess?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from leaderboard.api.audit import audit_features, audit_models
    from leaderboard.api.backtest import backtest
    from leaderboard.api.catalog import list_models, list_suites, load, suite_text
    from leaderboard.api.check import check_adapter
    from leaderboard.api.evaluate import evaluate
    from leaderboard.api.explain import explain
    from leaderboard.api.forecast import forecast
    from leaderboard.api.inspect import inspect
    from leaderboard.data.series import Series
    from leaderboard.errors import InputError, LeaderboardError
    from leaderboard.protocol.adapter import Adapter, Bridge, Forecaster, Params, PooledAdapter
    from leaderboard.protocol.task import Budget, Task
    from leaderboard.results import Run
    from leaderboard.suites.suite import Suite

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
    "Suite": "suites.suite",
    "Task": "protocol.task",
    "audit_features": "api.audit",
    "audit_models": "api.audit",
    "backtest": "api.backtest",
    "check_adapter": "api.check",
    "evaluate": "api.evaluate",
    "explain": "api.explain",
    "forecast": "api.forecast",
    "inspect": "api.inspect",
    "list_models": "api.catalog",
    "list_suites": "api.catalog",
    "load": "api.catalog",
    "suite_text": "api.catalog",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'leaderboard' has no attribute {name!r}")
    return getattr(import_module(f"leaderboard.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
