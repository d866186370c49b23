"""Origins that lie several rows apart overlap less than their horizons would say."""

from dataclasses import replace

import numpy as np
import pytest

from leaderboard.data.sources.synthetic import simulate
from leaderboard.scoring.board import score
from leaderboard.scoring.comparisons import diebold_mariano, pair_table
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.panel import SeriesPanel
from leaderboard.scoring.power import origins_to_settle
from leaderboard.scoring.signals import series_products


def spaced(panel, every, count=None):
    (part,), kept = panel.parts, slice(None, count and count * every, every)
    forecasts = {model: one[:, kept] for model, one in part.forecasts.items()}
    part = SeriesPanel(part.series, part.origins[kept], part.actual[kept], forecasts)
    return replace(panel, task=replace(panel.task, origin_every=every), parts=(part,))


@pytest.fixture(scope="module")
def panel(panel_of, knowing):
    return panel_of({"good": knowing(0.7)}, [simulate("long", 7524).series], horizons=(1, 12, 24))


def test_outcomes_are_counted_in_origins(panel):
    panel = spaced(panel, 12)
    tables, losses = score(panel, None, ["zero"]), Losses.of(panel)
    assert tables["cells"]["outcomes"].tolist() == [600, 600, 300] * 2
    assert tables["summary"]["outcomes"][0] == 300
    assert [one.outcomes for one in series_products(panel.parts[0], panel.task, ["zero"], ["good"])] == [
        599,
        599,
        299.5,
    ]
    classic = diebold_mariano(losses.parts[0].values[..., 2].T, 2)[0, 1]
    assert pair_table(losses, "cell").query("horizon == 24")["dm"].iloc[0] == pytest.approx(classic)
    assert tables["models"]["coverage_80"].to_numpy() == pytest.approx(0.8, abs=0.03)


def test_intervals_soon_rest_on_a_models_own_errors(panel):
    widths = score(spaced(panel, 24, 100), None, ["zero"])["cells"].query("horizon == 24")["width_80"].to_numpy()
    assert widths[1] < 0.6 * widths[0]


def test_a_short_test_asks_for_origins_and_not_for_rows(panel):
    assert origins_to_settle(Losses.of(spaced(panel, 24, 12)), np.nan, 0.1, 1) == 21
