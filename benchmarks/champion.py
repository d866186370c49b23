"""Does `auto` choose well? `python -m leaderboard_benchmarks.champion [--series N] [--lightgbm] [--seed TEXT]`.

It builds `auto` on generated suites whose right answer is known, and prints the tables of docs/methods/auto.md.
Exit status 1 means that it left the baseline too often on walks, or kept too little of a planted signal.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import signal, stats

from leaderboard.arrays import Floats, derived_seed
from leaderboard.combining import choice
from leaderboard.combining.blending import weighted_sum
from leaderboard.data.series import Series
from leaderboard.data.sources.synthetic import PLANTED_STRENGTH, simulate
from leaderboard.engine.discovery.registry import registered
from leaderboard.protocol.adapter import Adapter, Params
from leaderboard.protocol.skill import skill
from leaderboard.protocol.task import Task
from leaderboard.protocol.transform import outcomes
from leaderboard.scoring.baselines import best_baseline
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.panel import Panel, SeriesPanel
from leaderboard.scoring.standard_errors import SIZE
from leaderboard.suites.suite import AUTO, BASELINES, ENSEMBLE

TASK = Task((1, 3, 5, 10))
ROWS, TEST_ROWS, REFIT_EVERY, TRIALS, STAND_INS = 5030, 1000, 250, 8, 8
MIN_KEPT = 0.8
_LONGEST = max(TASK.horizons)
_RIDGES = [(64, 1.0), (16, 1e-3), (32, 0.1), (128, 0.3), (16, 3.0), (128, 10.0), (32, 30.0), (64, 1e3)]


@dataclass(frozen=True)
class World:
    """A kind of suite: the strength of the signal in each of its series."""

    strengths: tuple[float, ...]
    drift: float = 0.0
    validation_rows: int = 750
    common: float = 0.0  # the share of each series' variance that all of them have in common
    tuned: bool = True  # else the only rival is ridge, with one trial
    blind: bool = False  # the rivals are shown other series, so whatever there is to find, they miss it


WORLDS = {
    "1 walk": World((0,)),
    "3 walks": World((0,) * 3),
    "1 walk, drift": World((0,), drift=0.0005),
    "3 walks, drift": World((0,) * 3, drift=0.0005),
    "3 walks, 90 rows": World((0,) * 3, validation_rows=90),
    "1 walk, 1 rival": World((0,), tuned=False),
    "6 correlated walks": World((0,) * 6, drift=0.0005, common=0.8),
    "1 planted, blind rivals": World((PLANTED_STRENGTH,), blind=True),
    "1 planted": World((PLANTED_STRENGTH,)),
    "3 planted": World((PLANTED_STRENGTH,) * 3),
    "3 planted, 3 walks": World((PLANTED_STRENGTH,) * 3 + (0,) * 3),
    "1 planted, 5 walks": World((PLANTED_STRENGTH,) + (0,) * 5),
    "1 weak": World((0.2,)),
    "12 weak": World((0.2,) * 12),
}


@dataclass(frozen=True)
class Board:
    """A suite's forecasts, and how many configurations were tried for them."""

    validation: Panel
    test: Panel
    tried: int


def board(world: World, name: str, lightgbm: bool = False) -> Board:
    """The baselines, and rivals that are each the best of their trials on the validation rows."""
    series = list(_series(world, name))
    first = ROWS - TEST_ROWS - world.validation_rows
    origins = np.arange(first, ROWS - _LONGEST)
    phases = slice(world.validation_rows - _LONGEST), slice(world.validation_rows, None)
    actual = np.array([outcomes(TASK.levels(one), origins, TASK.horizons) for one in series])
    edges = [*range(first, ROWS - TEST_ROWS, REFIT_EVERY), *range(ROWS - TEST_ROWS, ROWS, REFIT_EVERY), ROWS - _LONGEST]

    def tuned(trials: Sequence[Floats]) -> Floats:
        """Each trial is series × origins × horizons."""
        losses = TASK.losses(np.array([*trials, 0 * actual]), actual)[:, :, phases[0]].mean(axis=2)
        return trials[int(skill(losses[:-1].reshape(len(trials), -1), losses[-1].ravel()).argmax())]

    forecasts = {model: _walked(model, {}, series, [first, ROWS - _LONGEST]) for model in BASELINES}
    shown = list(_series(world, f"{name} other")) if world.blind else series
    settings, stand_ins = (_RIDGES, STAND_INS) if world.tuned else (_RIDGES[:1], 0)
    ridges = [_walked("ridge", {"lookback": rows, "penalty": penalty}, shown, edges) for rows, penalty in settings]
    forecasts["ridge"] = tuned(ridges)
    if lightgbm:
        forecasts["lightgbm"] = _walked("lightgbm", _adapter("lightgbm").defaults, shown, edges)
    random = np.random.default_rng(derived_seed(name, "stand-ins"))
    changes = np.array([TASK.changes(one) for one in shown])
    for number in range(stand_ins):
        known = number % 2 * ridges[0] + (1 - number % 2) * forecasts["historical-mean"]
        trials = [random.uniform(0.3, 1.1) * known + _fancy(changes, random)[:, origins] for _ in range(TRIALS)]
        forecasts[f"stand-in {number}"] = tuned(trials)
    validation, test = (
        Panel(
            TASK,
            tuple(
                SeriesPanel(one, origins[rows], actual[at, rows], {m: f[None, at, rows] for m, f in forecasts.items()})
                for at, one in enumerate(series)
            ),
            dict.fromkeys(forecasts, (0,)),
        )
        for rows in phases
    )
    return Board(validation, test, len(ridges) + lightgbm + TRIALS * stand_ins)


def _series(world: World, name: str) -> Iterator[Series]:
    shared = np.log(simulate(f"{name} market", ROWS).series.values) if world.common else 0
    for number, strength in enumerate(world.strengths):
        own = simulate(f"{name} {number}", ROWS, strength).series
        levels = np.sqrt(1 - world.common) * np.log(own.values) + np.sqrt(world.common) * shared
        factor = np.exp(levels + world.drift * np.arange(ROWS)) / own.values
        channels = {label: column * (1 if label == "volume" else factor) for label, column in own.channels.items()}
        yield Series.checked(own.name, own.times, own.values * factor, channels)


def _walked(model: str, params: Params, series: Sequence[Series], edges: Sequence[int]) -> Floats:
    """Series × origins × horizons, with a refit at each edge."""
    adapter = _adapter(model)
    return np.array(
        [
            np.vstack(
                [
                    adapter().fit(one.view(0, start + 1), TASK, params, 0).predict(one, np.arange(start, stop))
                    for start, stop in pairwise(edges)
                ]
            )
            for one in series
        ]
    )


@cache
def _adapter(model: str) -> type[Adapter]:
    adapter: type[Adapter] = registered()[model].load()
    return adapter


def _fancy(changes: Floats, random: np.random.Generator) -> Floats:
    """A pattern that a network believes in: a lasting echo of the changes, or of nothing. Series × rows × horizons."""
    memory, real = 1 - 1 / random.choice([3, 10, 30, 100]), random.uniform(-1, 1)
    pushes = real * changes + np.sqrt(1 - real**2) * changes.std() * random.normal(size=changes.shape)
    echo = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], pushes)
    return np.asarray(random.uniform(0.03, 0.15) * echo[..., None] * np.sqrt(TASK.horizons))


def outcome(world: World, one: Board) -> dict[str, float]:
    """What `auto` and `ensemble` did in one suite, and the test skill of those that they are compared with."""
    names = [part.series.name for part in one.test.parts]
    learned = [model for model in one.test.seeds if model not in BASELINES]
    chosen = {
        AUTO: choice.auto(one.validation, BASELINES, one.tried).of(names),
        ENSEMBLE: choice.ensemble(one.validation, learned).of(names),
    }
    parts = tuple(
        replace(
            part,
            forecasts=part.forecasts
            | {name: weighted_sum(own[part.series.name], part.forecasts) for name, own in chosen.items()},
        )
        for part in one.test.parts
    )
    test = Losses.of(Panel(TASK, parts, dict.fromkeys(parts[0].forecasts, (0,))))
    skills, earlier = dict(zip(test.models, test.skill, strict=True)), Losses.of(one.validation)
    left = np.array([not set(chosen[AUTO][name]) <= set(BASELINES) for name in names])
    walks = np.array(world.strengths) == 0
    return {
        "left": left.any(),
        "walks left": left[walks].mean() if walks.any() else np.nan,
        "signals left": left[~walks].mean() if not walks.all() else np.nan,
        "baseline": skills[best_baseline(earlier, BASELINES)],
        "winner": skills[earlier.models[earlier.skill.argmax()]],
        "best": max(skills.values()),
        **{name: skills[name] for name in chosen},
    }


def study(world: World, names: Sequence[str], lightgbm: bool = False) -> pd.DataFrame:
    """The outcome of one suite for each name, which is its seed."""
    return pd.DataFrame([outcome(world, board(world, name, lightgbm)) for name in names], dtype=float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=200, help="in each world, shared out among its suites")
    parser.add_argument("--lightgbm", action="store_true")
    parser.add_argument("--seed", default="published")
    args = parser.parse_args()
    walks, signals, met = {}, {}, True
    for label, world in WORLDS.items():
        count = -(-args.series // len(world.strengths))
        found = study(world, [f"{args.seed} {label} {number}" for number in range(count)], args.lightgbm)
        mean = found.mean()
        if any(world.strengths) and not world.blind:
            kept = mean[[AUTO, ENSEMBLE, "winner"]] / mean["best"]
            often = (found[AUTO] >= MIN_KEPT * found["best"]).mean()
            signals[label] = {**mean[["signals left", "walks left", "best"]], **kept, "suites at 80%": often}
            met &= PLANTED_STRENGTH not in world.strengths or kept[AUTO] >= MIN_KEPT
        else:
            walks[label] = {"left": mean["left"], **mean[[AUTO, ENSEMBLE, "winner"]] - mean["baseline"]}
            met &= world.blind or found["left"].sum() <= stats.binom.ppf(0.99, count, SIZE)
    titles = (
        "Nothing to gain: suites in which auto left the baselines, and test skill less that of the baseline",
        "Signals: series in which auto left the baselines, the best entry's test skill, and shares of that",
    )
    for title, rows in zip(titles, (walks, signals), strict=True):
        print(title, pd.DataFrame(rows).T.to_string(float_format="{:z.2%}".format, na_rep="-"), "", sep="\n")
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
