"""Seasonal naive has one published figure on each data set, which checks the split and the metric together."""

import numpy as np
import pytest

from leaderboard.engine.discovery.registry import registered
from leaderboard.protocol.task import BUDGETS
from leaderboard.scoring.board import score
from leaderboard.scoring.panel import Panel, SeriesPanel
from leaderboard.suites.loading import load_problem
from leaderboard.suites.plan import make_plan
from support import real_data


def seasonal_naive(plan, phase):
    adapter, task, parts = registered()["seasonal-naive"].load(), plan.task, []
    for part in (part for part in plan.parts if part.folds[phase]):
        series, origins = part.series, part.origins(phase)
        fitted = adapter().fit(series.view(0, origins[0] + 1), task, {}, 0)
        forecast = np.asarray(fitted.predict(series.view(0, origins[-1] + 1), origins))
        parts.append(SeriesPanel(series, origins, task.outcomes(series, origins), {"seasonal-naive": forecast[None]}))
    return Panel(task, tuple(parts), {"seasonal-naive": (0,)})


@pytest.mark.parametrize(
    ("suite", "metric", "published"),
    [
        ("m3-monthly", "mase", 1.146),
        ("tourism-monthly", "mase", 1.631),
        ("car-parts", "mase", 1.201),
        ("m4-hourly", "mase", 1.193),
        ("etth1", "standardised_mse", 0.512),
    ],
)
def test_seasonal_naive_gets_its_published_figure(suite, metric, published):
    problem = load_problem(suite, {"data_dir": real_data("benchmarks")})
    plan = make_plan(problem.suite, problem.series, BUDGETS["quick"])
    tables = score(seasonal_naive(plan, "test"), seasonal_naive(plan, "validation"), ["seasonal-naive"])
    assert tables["models"][metric][0] == pytest.approx(published, abs=5e-4)
