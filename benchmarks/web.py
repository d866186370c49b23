"""How fast is the web leaderboard? `python -m leaderboard_benchmarks.web [--keep RUN]`.

It serves 30 models of 3 seeds on 10 series of 2,500 origins and 4 horizons to a new headless Chromium. The first
view must take under 2 seconds and a change of filter under 1, each until its figures are drawn. Exit status 1 is
a miss.
"""

import argparse
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

import leaderboard
from leaderboard.data.sources.synthetic import NOISE_SD, simulate
from leaderboard.store import run_folder

MODELS, SERIES, ORIGINS, SEEDS = 30, 10, 2500, [0, 1, 2]
MAX_FIRST_SECONDS, MAX_FILTER_SECONDS = 2, 1
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
_SETTLED = """() => document.querySelector("main") && !document.querySelector("#page[data-dash-is-loading]")
    && !document.querySelector(".dash-graph--pending")
    && [...document.querySelectorAll(".dash-graph")].every(graph => graph.querySelector(".cartesianlayer"))"""


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-gpu", *_OFFLINE])


@contextmanager
def served(*arguments: object, **options: Any) -> Iterator[str]:
    """The address of `leaderboard serve` on a free port. `options` are those of `Popen`."""
    command = [sys.executable, "-m", "leaderboard", "serve", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def settle(page: Page, action: Callable[[], object]) -> None:
    """Do something that changes the address, and wait until the new view is drawn."""
    with page.expect_response(lambda response: "page.children" in (response.request.post_data or "")) as answer:
        action()
    if not answer.value.ok:
        raise RuntimeError(f"The server answered {answer.value.status} for {page.url}.")
    for _ in range(2):  # a figure starts to draw a frame after its page appears
        page.evaluate("new Promise(requestAnimationFrame)")
        page.wait_for_function(_SETTLED)


def make_run(folder: Path) -> None:
    """Real baselines, and rivals that forecast noise."""
    data = {f"walk-{index}": simulate(f"walk-{index}", ORIGINS + 1510).series.to_frame() for index in range(SERIES)}
    start = next(iter(data.values())).index[1500]
    manifest = leaderboard.evaluate(data, ["zero"], test_start=start, out=folder, jobs=1, progress=False).manifest
    zero, random = manifest.models["zero"], np.random.default_rng(0)
    tables = {phase: run_folder.read_table(folder, name) for phase, name in zero.tables.items()}
    test = tables["test"]
    tables["test"] = test.loc[np.tile(test.index, len(SEEDS))].assign(seed=np.repeat(SEEDS, len(test)))
    for name in [f"model-{index}" for index in range(MODELS - len(manifest.models))]:
        stored = {
            phase: run_folder.write_table(folder, table.assign(forecast=random.normal(0, NOISE_SD / 10, len(table))))
            for phase, table in tables.items()
        }
        changes = {"name": name, "stochastic": True, "seeds": SEEDS, "tables": stored}
        manifest.models[name] = zero.model_copy(update=changes)
    run_folder.write_manifest(folder, manifest)


def measure(folder: Path) -> bool:
    """Print each time, and say whether those with a limit are within it."""
    print(leaderboard.load(folder).verdict)  # stores the scores, as `evaluate` does
    started = time.perf_counter()
    with served(folder) as address:
        print(f"{'start the server':28}{time.perf_counter() - started:5.2f} s")
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1320, "height": 900})

            def pick(key: str, index: int) -> Callable[[], object]:
                return partial(page.select_option, f"#pick-{key}", index=index)

            steps: list[tuple[str, Callable[[], object], int]] = [
                ("first view", partial(page.goto, address), MAX_FIRST_SECONDS),
                *(
                    (f"pick a {key}", pick(key, 1), MAX_FILTER_SECONDS)
                    for key in ("metric", "period", "horizon", "series")
                ),
                ("show all", partial(page.click, "#exploratory a"), MAX_FILTER_SECONDS),
                ("sort", partial(page.click, "th a:text('Time')"), MAX_FILTER_SECONDS),
            ]
            for name in ("Compare", "Model", "Data"):
                steps += [
                    (f"open {name}", partial(page.click, f"nav a:text('{name}')"), sys.maxsize),
                    (f"pick a series on {name}", pick("series", 1), MAX_FILTER_SECONDS),
                    (
                        f"all series on {name}",
                        pick("series", 0),
                        sys.maxsize if name == "Data" else MAX_FILTER_SECONDS,
                    ),
                ]
            missed = False
            for name, action, limit in steps:
                started = time.perf_counter()
                settle(page, action)
                seconds = time.perf_counter() - started
                missed |= seconds > limit
                print(f"{name:28}{seconds:5.2f} s{'  too slow' * (seconds > limit)}")
    return not missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="RUN", help="make the run here, or use the one that is here")
    with TemporaryDirectory() as scratch:
        folder = parser.parse_args().keep or Path(scratch, "run")
        if not (folder / run_folder.MANIFEST).exists():
            make_run(folder)
        sys.exit(0 if measure(folder) else 1)


if __name__ == "__main__":
    main()
