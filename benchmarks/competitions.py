"""Score `auto` on the suites where forecasting works, and keep their boards in results/published.

`etth1-papers` scores three published networks at their papers' settings. `page` renews the tables of
docs/competitions.md from what is stored.
"""

import argparse
import json
import re
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import leaderboard
from leaderboard import Params, Run, Suite
from leaderboard.errors import LeaderboardError
from leaderboard.results.published import publish

PUBLISHED, PAGE = Path("results", "published"), Path("docs", "competitions.md")
BOARD, RECORD, PAPERS = "board.csv", "record.json", "etth1-papers"


class Benchmark(NamedTuple):
    metric: str
    rival: str
    to_beat: float
    offline: bool = False  # its series come with an installed package, which is read even with a data folder
    whole: bool = False  # its forecasts are published too, which takes an offline suite that is small


BENCHMARKS = {
    "m3-monthly": Benchmark("mase", "AutoGluon 1.6.3", 0.828, offline=True),
    "tourism-monthly": Benchmark("mase", "AutoGluon 1.6.3", 1.441, offline=True, whole=True),
    "m4-hourly": Benchmark("mase", "the best M4 entry", 0.801),
    "car-parts": Benchmark("mase", "Chronos-2", 0.836),
    "epf-np": Benchmark("mae_level", "the published DNN ensemble", 1.683),
    "epf-de": Benchmark("mae_level", "the published DNN ensemble", 3.413),
    "etth1": Benchmark("standardised_mse", "PatchTST", 0.375),
}
_TITLES = {"mase": "MASE", "mae_level": "MAE", "standardised_mse": "MSE"}

# The papers' batches are of all seven series, so 32 of theirs are 224 windows.
_ALONE: Params = {"form": "levels", "scaling": "series", "adjust": False, "context": False, "half_life": 1e6}
_NORMALISED: Params = {**_ALONE, "scaling": "window", "normalise": True}
PAPER_SETTINGS: dict[str, Params] = {
    "dlinear-pooled": {**_ALONE, "lookback": 336, "batch_size": 224, "learning_rate": 5e-3, "max_steps": 1500},
    "itransformer-pooled": {
        **_NORMALISED,
        **{"lookback": 96, "width": 256, "feed_forward": 256, "layers": 2, "heads": 8, "dropout": 0.1},
        **{"batch_size": 224, "learning_rate": 1e-4, "max_steps": 1000},
    },
    "patchtst-pooled": {
        **_NORMALISED,
        **{"lookback": 336, "width": 16, "feed_forward": 128, "layers": 3, "heads": 4, "dropout": 0.3},
        **{"patch_length": 16, "stride": 8, "batch_size": 128, "learning_rate": 1e-3, "max_steps": 1000},
    },
}
PAPER_SCORES = {"dlinear-pooled": 0.375, "itransformer-pooled": 0.386, "patchtst-pooled": 0.375}


def measure(name: str, data_dir: Path | None, work: Path, to: Path) -> None:
    """Evaluate in an empty folder, so that the time is that of a whole run, and store the scores."""
    started, offline = time.monotonic(), name in BENCHMARKS and BENCHMARKS[name].offline
    options: dict[str, Any] = {"data_dir": None if offline else data_dir, "out": work}
    run = _papers(options) if name == PAPERS else leaderboard.evaluate(name, **options)
    board, seconds = run.board().drop(columns=["reason", "flags"]), round(time.monotonic() - started)
    to.mkdir(parents=True, exist_ok=True)
    board.to_csv(to / BOARD, index=False, float_format="%.6g", lineterminator="\n")
    models = {
        model: record.params or next(iter((record.members or {"": {}}).values()))
        for model, record in run.manifest.models.items()
    }
    record = {"verdict": run.verdict, "time_s": seconds, "series": len(run.series), "models": models}
    (to / RECORD).write_text(json.dumps(record | {"packages": run.manifest.packages}, indent=1) + "\n", "utf-8")
    if name in BENCHMARKS and BENCHMARKS[name].whole:
        publish(run, to)


def _papers(options: dict[str, Any]) -> Run:
    fields = tomllib.loads(leaderboard.suite_text("etth1"))
    own = {"name": PAPERS, "models": list(PAPER_SETTINGS), "parameters": PAPER_SETTINGS}
    baselines = ["zero", "historical-mean", "historical-median"]
    suite = Suite.model_validate(fields | own | {"baselines": baselines})
    return leaderboard.evaluate(suite, trials=1, seeds=1, **options)


def tables(published: Path) -> dict[str, list[list[str]]]:
    """Each of the page's tables, as rows of cells."""
    scores = [["Suite", "Series", "Figure", "Seasonal naive", "Best single model", "`auto`", "To beat", "Minutes"]]
    for name, one in BENCHMARKS.items():
        board = pd.read_csv(published / name / BOARD, index_col="model")[one.metric]
        record = json.loads((published / name / RECORD).read_text("utf-8"))
        best = str(board.drop(["auto", "ensemble"]).idxmin())
        figures = [f"{board['seasonal-naive']:.3f}", f"`{best}` {board[best]:.3f}", f"**{board['auto']:.3f}**"]
        rest = [f"{one.rival} {one.to_beat}", f"{record['time_s'] / 60:.1f}"]
        scores.append([f"`{name}`", f"{record['series']:,}", _TITLES[one.metric], *figures, *rest])
    ours = pd.read_csv(published / PAPERS / BOARD, index_col="model")["standardised_mse"]
    papers = [
        [f"`{name}`", f"{ours[name]:.3f}", f"{theirs}", f"{ours[name] / theirs - 1:+.1%}"]
        for name, theirs in PAPER_SCORES.items()
    ]
    return {"scores": scores, "papers": [["Model", "MSE here", "In its paper", "Difference"], *papers]}


def filled(text: str, published: Path) -> str:
    """The page's text, with each table between `<!-- NAME -->` and `<!-- end -->` made anew."""
    for name, (header, *rows) in tables(published).items():
        lines = [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)]
        block = "\n".join([f"<!-- {name} -->", "", *lines, "", "<!-- end -->"])
        text = re.sub(f"<!-- {name} -->.*?<!-- end -->", block, text, flags=re.DOTALL)
    return text


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m leaderboard_benchmarks.competitions", description=__doc__)
    parser.add_argument("names", nargs="+", choices=[*BENCHMARKS, PAPERS, "page"])
    parser.add_argument("--data-dir", type=Path, metavar="DIR", help="The suites' files, in place of downloads.")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="Keep the run folders here. It should be empty.")
    args = parser.parse_args(arguments)
    try:
        for name in args.names:
            if name == "page":
                PAGE.write_text(filled(PAGE.read_text("utf-8"), PUBLISHED), "utf-8", newline="\n")
                continue
            with tempfile.TemporaryDirectory() as work:
                measure(name, args.data_dir, Path(args.keep or work, name), PUBLISHED / name)
    except (LeaderboardError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
