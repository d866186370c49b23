"""Run a study of docs/findings.md, publish the default board, or write the page's tables and plots."""

import argparse
import sys
from pathlib import Path

from leaderboard.errors import LeaderboardError
from leaderboard.results.published import publish

from .lab import Lab
from .page import STUDIES, write_page

BOARD, PAGE = "indices", "page"
PUBLISHED, RUNS = Path("results", "published"), Path("results", "runs")


def main(arguments: list[str] | None = None) -> int:
    """0; 1 if a model failed and the others' results were written; 2 if nothing was written."""
    parser = argparse.ArgumentParser("python -m leaderboard_benchmarks.findings", description=__doc__)
    parser.add_argument("name", choices=[*STUDIES, BOARD, PAGE])
    data = parser.add_mutually_exclusive_group()
    data.add_argument("--data-dir", type=Path, metavar="DIR", help="A study's files, in place of downloads.")
    data.add_argument("--smoke", action="store_true", help="Tiny sizes on generated data, kept out of the page.")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--jobs", type=int, metavar="N")
    args = parser.parse_args(arguments)
    if args.smoke and args.name == PAGE:
        parser.error("the page is never written from a smoke run")
    # Deeper than the web app looks, since some of these runs are given a leak or hindsight on purpose.
    work = RUNS / ("findings-smoke" if args.smoke else "findings")
    lab = Lab(work / args.name, args.data_dir, args.device, args.jobs, args.smoke)
    to = (work / "published" if args.smoke else PUBLISHED) / args.name
    try:
        if args.name == PAGE:
            to = Path("docs", "findings.md")
            write_page(to, PUBLISHED)
        elif args.name == BOARD:
            publish(lab.default_board(BOARD), to)
        else:
            lab.write(STUDIES[args.name].measure(lab), to)
    except LeaderboardError as error:
        print(error, file=sys.stderr)
        return 2
    print(to)
    return int(lab.any_failed)


if __name__ == "__main__":
    sys.exit(main())
