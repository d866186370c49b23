import numpy as np
import pytest

from leaderboard.data.series import Series
from leaderboard.data.sources.synthetic import simulate
from leaderboard.protocol.task import Task
from leaderboard.protocol.transform import outcomes
from leaderboard.scoring.panel import Panel, SeriesPanel
from support import ROOT, bars, write_csv


@pytest.fixture(autouse=True, scope="session")
def _apart_from_the_users_cache_and_the_hub(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEADERBOARD_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("HF_HUB_OFFLINE", "1")
        yield


@pytest.fixture(scope="session")
def series_of():
    """A daily series with these values."""
    return lambda values, name="made": Series.checked(
        name, np.datetime64("2010-01-01") + np.arange(len(values)), values
    )


@pytest.fixture(scope="session")
def panel_of():
    """A panel with `zero` and some models, each a function of the outcomes and a generator that gives forecasts."""

    def make(models, series=None, start=300, horizons=(1, 5), seed=0, **settings):
        task, random, parts = Task(horizons, **settings), np.random.default_rng(seed), []
        for one in series or [simulate(f"walk {seed}", 805).series]:
            origins = np.arange(start, len(one) - max(horizons))
            actual = outcomes(task.levels(one), origins, horizons)
            made = {"zero": 0 * actual} | {name: model(actual, random) for name, model in models.items()}
            forecasts = {name: values.reshape(-1, *actual.shape) for name, values in made.items()}
            parts.append(SeriesPanel(one, origins, actual, forecasts))
        return Panel(task, tuple(parts), {name: tuple(range(len(values))) for name, values in forecasts.items()})

    return make


@pytest.fixture(scope="session")
def knowing():
    """A model that knows this share of each outcome, and adds noise."""

    def model(share, noise=0.3, seeds=1):
        return lambda y, random: share * y + noise * y.std(axis=0) * random.normal(size=(seeds, *y.shape))

    return model


@pytest.fixture
def prices(tmp_path):
    return write_csv(bars(), tmp_path / "prices.csv")


@pytest.fixture
def custom():
    """The `--models` text for classes of models.py."""
    return lambda *names: ",".join(f"{ROOT / 'tests/engine/models.py'}:{name}" for name in names)


@pytest.fixture
def fits(tmp_path, monkeypatch):
    """The fits that `Logged` has made so far: process id, rows and last time."""
    log = tmp_path / "fits.log"
    log.touch()
    monkeypatch.setenv("FIT_LOG", str(log))
    return lambda: [line.split() for line in log.read_text().splitlines()]
