from pathlib import Path

import pytest

from support import bars, write_csv


@pytest.fixture
def prices(tmp_path):
    return write_csv(bars(), tmp_path / "prices.csv")


@pytest.fixture
def custom():
    """The `--models` text for classes of models.py."""
    return lambda *names: ",".join(f"{Path(__file__).with_name('models.py')}:{name}" for name in names)


@pytest.fixture
def fits(tmp_path, monkeypatch):
    """The fits that `Logged` has made so far: process id, rows and last time."""
    log = tmp_path / "fits.log"
    log.touch()
    monkeypatch.setenv("FIT_LOG", str(log))
    return lambda: [line.split() for line in log.read_text().splitlines()]
