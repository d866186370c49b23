import pytest

from leaderboard_benchmarks.flags import CHEATS, KINDS, flagged


@pytest.mark.parametrize("origins", [240, 1000])
@pytest.mark.parametrize("kind", KINDS)
def test_cheats_are_flagged_and_honest_models_are_not(kind, origins):
    for seed in range(3):
        found = flagged(kind, origins, seed)
        assert found.keys() == set(CHEATS)
        assert found["outcomes"].startswith("too good to be true")
        assert "shifted" not in found["outcomes"]
        assert "shifted in time: fits the outcomes of 3 rows later" in found["outcomes, 3 rows ahead"]


@pytest.mark.parametrize("origins", [1, 2, 20, 30])
def test_a_short_test_flags_no_honest_model(origins):
    assert flagged("random walk", origins, 0).keys() <= set(CHEATS)
