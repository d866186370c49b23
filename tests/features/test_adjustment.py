import numpy as np
import pytest

from leaderboard.data.sources.synthetic import simulate
from leaderboard.features.adjustment import Adjustment
from leaderboard.protocol.task import Task
from leaderboard.protocol.transform import outcomes

TASK = Task((1, 4, 11))
WALK = simulate("adjusted", 400, strength=1).series


def test_changes_are_of_unit_size_and_restoring_undoes_the_adjustment():
    adjustment, rows = Adjustment.fitted(WALK.cut(13, 300), TASK), np.arange(370)
    levels = adjustment.levels(WALK)
    assert np.diff(levels[:287]).std() == pytest.approx(1)
    restored = adjustment.restored(outcomes(levels, rows, TASK.horizons), rows)
    np.testing.assert_allclose(restored, outcomes(TASK.levels(WALK), rows + 13, TASK.horizons), atol=1e-12)
