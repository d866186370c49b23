"""`python -m leaderboard_benchmarks.speed.reading`: the time and memory of reading a CSV file, at two sizes."""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from leaderboard.data.readers.reader import read_file

SIZES = (100_000, 1_000_000)
FORMS = ("plain bars", "formatted bars", "long", "wide")
_SERIES_ROWS = 500


def write(form: str, values: int, path: Path) -> None:
    """Minute bars, as a program or a German spreadsheet saves them, or many short daily series."""
    prices = np.round(30_000 * np.exp(np.cumsum(np.random.default_rng(0).normal(0, 3e-4, values))), 2)
    if form in ("long", "wide"):
        days = pd.date_range("2020-01-01", periods=_SERIES_ROWS, name="ds")
        frame = pd.DataFrame(prices.reshape(_SERIES_ROWS, -1), days).add_prefix("s")
        (frame if form == "wide" else frame.melt(var_name="unique_id", value_name="y", ignore_index=False)).to_csv(path)
        return
    minutes = pd.date_range("2020-01-01", periods=values, freq="min", name="Date")
    labels = ("Open", "High", "Low", "Close", "Volume")
    if form == "plain bars":
        pd.DataFrame(dict.fromkeys(labels, prices), minutes).to_csv(path)
    else:
        cells = [f"{price:,.2f} €".translate(str.maketrans(".,", ",.")) for price in prices]
        pd.DataFrame(dict.fromkeys(labels, cells), minutes)[::-1].to_csv(path, sep=";", date_format="%d.%m.%Y %H:%M")


def measure(path: Path) -> dict[str, float]:
    before, started, spent = _peak_mb(), time.perf_counter(), time.process_time()
    series = len(read_file(path).series)
    wall_s, cpu_s = time.perf_counter() - started, time.process_time() - spent
    return {"series": series, "wall_s": wall_s, "cpu_s": cpu_s, "added_mb": _peak_mb() - before}


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    rows = []
    # A new process for each step, so that no peak of memory hides another.
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        path = Path(folder, "values.csv")
        for form in FORMS:
            for values in SIZES:
                pool.submit(write, form, values, path).result()
                rows.append({"form": form, "values": values, **pool.submit(measure, path).result()})
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
