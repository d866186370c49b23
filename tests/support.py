"""What many tests need: small generated series, the command line, and the optional real data."""

import subprocess
import sys
from pathlib import Path

import pytest

from leaderboard.data.sources.synthetic import simulate

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "leaderboard"]


def bars(name="prices", rows=600, strength=0.0):
    """Generated OHLCV bars as a DataFrame."""
    return simulate(name, rows, strength).series.to_frame()


def write_csv(frame, path):
    frame.rename(columns=str.title).rename_axis("Date").to_csv(path)
    return path


def cli(*args, cwd=None):
    return subprocess.run([*COMMAND, *map(str, args)], capture_output=True, text=True, cwd=cwd, timeout=600)


def real_data(part):
    """A path among the vendors' data, which may not be redistributed. The test is skipped without it."""
    path = ROOT.parent / "shared" / "data" / part
    if not path.exists():
        pytest.skip(f"the real data ({part}) is not beside the checkout")
    return path
