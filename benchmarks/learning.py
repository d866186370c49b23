"""Do the models learn? `python -m leaderboard_benchmarks.learning [--models a,b] [--budget B] [--out DIR]`.

Each learned model must recover half of the Kalman filter's skill on a planted signal, and be at most 3% worse
than `zero` on the validation folds of `indices`. `auto` must get 80% of the best entry's skill on that signal.
Real test results play no part. Exit status 1 is a miss.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import leaderboard
from leaderboard.data.sources.synthetic import PLANTED_STRENGTH, simulate
from leaderboard.engine.discovery.lineup import groups
from leaderboard.protocol.skill import skill
from leaderboard.results import Run
from leaderboard.scoring.panel import Panel
from leaderboard.suites.suite import AUTO
from leaderboard_benchmarks.champion import MIN_KEPT

MIN_RECOVERED, WORST_VALIDATION_SKILL = 0.5, -0.03


def skill_of(panel: Panel, forecasts: list[np.ndarray]) -> float:
    """The skill of one seeds × origins × horizons array for each series."""
    pairs = list(zip(panel.parts, forecasts, strict=True))
    loss = [panel.task.losses(forecast, part.actual).mean(axis=(0, 1)) for part, forecast in pairs]
    zero = [panel.task.naive_losses(part.actual).mean(axis=0) for part in panel.parts]
    return float(skill(np.concatenate(loss), np.concatenate(zero)))


def learned_skills(run: Run, panel: Panel) -> pd.Series:
    """The skill of each learned model; NaN for one that failed."""
    naive = groups(run.manifest.suite)["naive"]
    learned = [name for name, record in run.manifest.models.items() if name not in naive and record.members is None]
    skills = {name: skill_of(panel, [part.forecasts[name] for part in panel.parts]) for name in learned}
    return pd.Series(skills | dict.fromkeys(run.failures, np.nan))


def attainable_skill(panel: Panel) -> float:
    """The Kalman filter's skill on the same rows of the planted series."""
    best = [
        simulate(part.series.name, len(part.series), PLANTED_STRENGTH).best_forecast(panel.task.horizons)
        for part in panel.parts
    ]
    return skill_of(panel, [rows[None, part.origins] for rows, part in zip(best, panel.parts, strict=True)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models")
    parser.add_argument("--budget", default="standard")
    parser.add_argument("--out", type=Path, default=Path("results", "runs"))
    args = parser.parse_args()
    planted, indices = (
        leaderboard.evaluate(suite, args.models, budget=args.budget, out=args.out / suite)
        for suite in ("planted-signal", "indices")
    )
    panel = planted.panel()
    attainable = attainable_skill(panel)
    table = pd.DataFrame(
        {
            "recovered": learned_skills(planted, panel) / attainable,
            "indices validation": learned_skills(indices, indices.panel("validation")),
        }
    )
    met = (table["recovered"] >= MIN_RECOVERED) & (table["indices validation"] >= WORST_VALIDATION_SKILL)
    print(f"Attainable skill on the planted signal: {attainable:.2%}")
    print(table.assign(met=met).to_string(float_format="{:.2%}".format))
    skills = planted.board().set_index("model")["skill"]
    if AUTO in skills:
        print(f"{AUTO} gets {skills[AUTO] / skills.max():.1%} of the best entry's skill on the planted signal.")
        met[AUTO] = skills[AUTO] >= MIN_KEPT * skills.max()
    sys.exit(0 if met.all() else 1)


if __name__ == "__main__":
    main()
