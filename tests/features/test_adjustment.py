from dataclasses import replace

import numpy as np
import pytest

from leaderboard.data.synthetic import simulate
from leaderboard.features.adjustment import Adjustment
from leaderboard.protocol.target import outcomes
from leaderboard.protocol.task import Task

TASK = Task((1, 4, 11))
WALK = simulate("adjusted", 400, strength=1).series
SEASONAL = replace(WALK, values=WALK.values * np.resize([1, 1.05, 0.9, 1, 1], 400))


@pytest.mark.parametrize(("series", "season"), [(WALK, 1), (SEASONAL, 5)])
def test_only_a_real_season_is_taken_out_and_restoring_undoes_the_adjustment(series, season):
    adjustment, rows = Adjustment.fitted(series.cut(13, 300), TASK), np.arange(370)
    levels = adjustment.levels(series)
    assert len(adjustment.pattern) == season
    assert np.diff(levels[:287]).std() == pytest.approx(1)
    restored = adjustment.restored(outcomes(levels, rows, TASK.horizons), rows)
    np.testing.assert_allclose(restored, outcomes(TASK.levels(series), rows + 13, TASK.horizons), atol=1e-12)
