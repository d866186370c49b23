import shutil
from datetime import timedelta

import pytest

import leaderboard
from leaderboard.data.sources import downloads
from support import bars, write_csv

RUN_ROWS = 600


@pytest.fixture(scope="session")
def prices():
    """More rows than the run has."""
    return bars("prices", RUN_ROWS + 60)


@pytest.fixture(scope="session")
def evaluated(tmp_path_factory, prices):
    root = tmp_path_factory.mktemp("live")
    file = write_csv(prices[:RUN_ROWS], root / "prices.csv")
    return leaderboard.evaluate(file, ["last", "auto"], horizons=[1, 3], out=root / "run", jobs=1, progress=False)


@pytest.fixture
def run(evaluated, tmp_path):
    """A copy that has no forecasts yet."""
    return leaderboard.load(shutil.copytree(evaluated.folder, tmp_path / "run"))


@pytest.fixture
def clock(monkeypatch):
    """Sets the time, in UTC, to some hours after a row's."""

    def set_to(time, hours=22):
        monkeypatch.setattr(downloads, "now", lambda: time.to_pydatetime() + timedelta(hours=hours))

    return set_to


@pytest.fixture
def on_the_day(run, prices, clock):
    """Forecasts from the first rows of the prices, on the evening of the last one."""

    def forecast(rows, model="last", hours=22, frame=prices, **options):
        clock(frame.index[rows - 1], hours)
        return leaderboard.forecast(run, model, data=frame[:rows], jobs=1, **options)

    return forecast
