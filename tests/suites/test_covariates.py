import numpy as np
import pytest

from leaderboard.data.series import Series
from leaderboard.errors import InputError
from leaderboard.suites.covariates import with_covariates
from leaderboard.suites.suite import Suite

NAN = np.nan
SERIES = Series.checked(
    "a", np.arange(5).astype("datetime64[D]"), np.ones(5), {"volume": np.ones(5), "rain": [NAN, 1, NAN, 3, 4]}
)


def channels(*covariates):
    suite = Suite(name="s", series=[{"name": "a"}], horizons=(1, 3), covariates=covariates)
    return with_covariates(SERIES, suite).channels


def test_a_column_that_is_not_named_reaches_no_model():
    assert list(channels()) == ["volume"]


def test_a_gap_holds_the_last_known_value_and_never_a_later_one():
    np.testing.assert_equal(channels("rain")["rain"], [NAN, 1, 1, 3, 4])


def test_a_delayed_covariate_arrives_late():
    np.testing.assert_equal(channels("rain@2")["rain"], [NAN, NAN, NAN, 1, 1])


def test_a_covariate_known_in_advance_is_given_at_each_horizon():
    ahead = channels("rain@ahead")
    np.testing.assert_equal([ahead["rain+1"], ahead["rain+3"]], [[1, 1, 3, 4, NAN], [3, 4, NAN, NAN, NAN]])


def test_an_unknown_covariate_is_refused():
    with pytest.raises(InputError, match="Did you mean 'rain'"):
        channels("rains")
