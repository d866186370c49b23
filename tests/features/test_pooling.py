from dataclasses import replace

import numpy as np
import pytest

from leaderboard.data.sources.synthetic import simulate
from leaderboard.errors import TooFewRowsError
from leaderboard.features.pooling import running_scale, shares, unit_changes
from leaderboard.protocol.task import Task

SERIES, TASK = simulate("pooling", 300).series, Task((1, 4), "identity")


def test_the_scale_is_the_weighted_size_of_the_changes_so_far():
    changes = np.diff(SERIES.values)
    expected = [np.average(abs(changes[:t]), weights=0.5 ** (np.arange(t)[::-1] / 128)) for t in range(1, 300)]
    np.testing.assert_allclose(running_scale(SERIES, TASK) / np.sqrt(np.pi / 2), [0, *expected])


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_changes_and_labels_do_not_depend_on_the_unit(unit):
    other = replace(SERIES, values=unit * (SERIES.values + 5))
    np.testing.assert_allclose(unit_changes(other, TASK), unit_changes(SERIES, TASK), atol=1e-9)
    np.testing.assert_allclose(*(share.labels for share in shares([SERIES, other], TASK, 8)), atol=1e-9)


def test_a_series_has_no_unit_until_it_moves_and_its_first_jump_is_no_outlier():
    late = replace(SERIES, values=np.concatenate([np.zeros(100), np.full(50, 1e-9), SERIES.values[150:]]))
    assert not running_scale(late, TASK)[:100].any()
    assert unit_changes(late, TASK)[100] == pytest.approx(np.sqrt(2 / np.pi))
    assert np.abs(shares([late], TASK, 8)[0].labels).max(axis=0).tolist() == [10, 40]


def test_short_pasts_are_left_out_unless_all_are_short():
    pasts = [SERIES.cut(0, 1), SERIES, SERIES.cut(0, 30)]
    assert [share.past for share in shares(pasts, TASK, 8)] == [SERIES]
    with pytest.raises(TooFewRowsError, match="has 30"):
        shares(pasts[::2], TASK, 8)
