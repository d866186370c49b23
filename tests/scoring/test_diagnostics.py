import pandas as pd
import pytest

from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.protocol.prediction import QUANTILE_COLUMNS
from leaderboard.scoring.diagnostics import calibration


def test_outcomes_that_equal_a_quantile_do_not_make_it_look_wrong():
    table = pd.DataFrame({"actual": [-1.0] + [0.0] * 8 + [1.0], **dict.fromkeys(QUANTILE_COLUMNS, 0.0)})
    assert calibration(table)["observed"].tolist() == pytest.approx([0.1, 0.1, *QUANTILE_LEVELS[2:-2], 0.9, 0.9])
