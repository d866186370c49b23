import numpy as np

from leaderboard.audit.cuts import RUN, chosen_rows
from leaderboard.data.sources.synthetic import simulate

SERIES = simulate("cuts", 3000).series


def test_every_row_is_chosen_when_there_is_room():
    assert chosen_rows(SERIES.times, SERIES.columns, [(5, 9), (9, 12)], 7).tolist() == list(range(5, 12))


def test_a_sample_holds_the_edges_every_phase_and_the_ends_of_gaps():
    columns = {**SERIES.columns, "extra": np.arange(1.0, 3001)}
    columns["extra"][[1234, 1235]], columns["extra"][2717] = np.nan, 0
    rows = chosen_rows(SERIES.times, columns, [(1000, 2000), (2000, 2900)], 128)
    assert len(set(rows)) == 128
    assert {1000, 1998, 2000, 2898, 1235, 2717} <= set(rows) <= set(range(1000, 2900))
    assert (rows[RUN - 1 :] - rows[: 1 - RUN] == RUN - 1).any()
