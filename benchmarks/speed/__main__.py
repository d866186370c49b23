"""`python -m leaderboard_benchmarks.speed [--device cuda] [--only TEXT] [--json FILE]`."""

import argparse
import json
import sys
import warnings
from pathlib import Path

import pandas as pd

from leaderboard.engine.pool import Pool

from . import networks
from .race import timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--only", default="", help="Run the races whose name holds this text.")
    parser.add_argument("--rounds", type=int, default=2, help="Warm rounds, after the cold one.")
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = []
    with Pool() as pool:
        for race in networks.races(pool, args.device):
            if args.only in race.name:
                rows.append(timed(race, args.rounds))
                print(f"{race.name}: {rows[-1]['ratio']:.1f}×", file=sys.stderr)
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.3g}".format))
    if args.json:
        args.json.write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
