import numpy as np
import pytest

from leaderboard.audit.noise import with_noise
from leaderboard.data.sources.synthetic import simulate

SERIES = simulate("noise", 200).series


@pytest.mark.parametrize("last_kept", [-1, 0, 120, 198, 199])
def test_noise_rewrites_exactly_the_later_rows_and_keeps_bars_whole(last_kept):
    noisy = with_noise(SERIES, last_kept)
    for label, column in noisy.columns.items():
        assert np.array_equal(column != SERIES.columns[label], np.arange(200) > last_kept)
    assert (noisy.channels["low"] <= noisy.values).all()
    assert (noisy.values <= noisy.channels["high"]).all()


def test_neighbouring_draws_send_the_next_row_in_opposite_directions():
    for row in range(0, 199, 7):
        assert (
            with_noise(SERIES, row, 1).values[row + 1] < SERIES.values[row] < with_noise(SERIES, row, 0).values[row + 1]
        )
