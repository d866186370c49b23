import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leaderboard.protocol.skill import skill
from leaderboard.protocol.task import Task
from leaderboard.protocol.transform import apply_transform, inverse_transform, outcomes


@pytest.mark.parametrize("transform", ["log", "signed-log", "identity"])
@settings(derandomize=True)
@given(value=st.floats(1e-6, 1e12), sign=st.sampled_from([1, -1]))
def test_a_transform_can_be_undone(transform, value, sign):
    values = np.array([value if transform == "log" else sign * value])
    np.testing.assert_allclose(inverse_transform(apply_transform(values, transform), transform), values)


def test_the_target_is_the_change_of_the_transformed_value():
    levels = apply_transform(np.array([0.0, 9, -99, 0]), "signed-log")
    np.testing.assert_allclose(outcomes(levels, np.array([0, 1]), (1, 2)) / np.log(10), [[1, -2], [-3, -1]])


def test_skill_is_a_geometric_mean_over_the_cells_in_which_zero_has_a_loss():
    assert skill(np.array([1.0, 4, 5]), np.array([8.0, 2, 0])) == pytest.approx(0.5)
    assert np.isnan(skill(np.ones(2), np.zeros(2)))


def test_a_stepwise_task_scores_each_step_of_the_path():
    forecast, actual = np.array([[3.0, 4, 3]]), np.array([[2.0, 3, 5]])
    assert Task((1, 2, 3), loss="squared").losses(forecast, actual).tolist() == [[1, 1, 4]]
    assert Task((1, 2, 3), stepwise=True).losses(forecast, actual).tolist() == [[1, 0, 3]]
