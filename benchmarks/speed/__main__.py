"""`python -m leaderboard_benchmarks.speed [--device cuda] [--only TEXT] [--json FILE]`."""

import argparse
import json
import sys
from pathlib import Path

import pandas as pd

from . import networks, recurrent, tabular
from .race import timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--only", default="", help="Run the races whose name holds this text.")
    parser.add_argument("--rounds", type=int, default=2, help="Warm rounds, after the cold one.")
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()
    rows = []
    for race in [*networks.races(args.device), *(tabular if args.device == "cpu" else recurrent).races()]:
        if args.only in race.name:
            rows.append(timed(race, args.rounds))
            print(json.dumps(rows[-1]), file=sys.stderr)
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.3g}".format))
    if args.json:
        args.json.write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
