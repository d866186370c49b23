"""Does pure noise get a winner? `python -m leaderboard_benchmarks.noise [--boards N] [--models a,b] [--only FAMILY]`.

Each board reads a generated table as a user's would be read, with the default split, transform and baselines. It
runs real adapters and `auto` beside a dozen useless models that stray from the best baseline, by much or by little.
Exit status 1 means that some family got a `better` or a `signal` on more than 5% of boards, beyond the
simulation's own error.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, derived_seed
from leaderboard.combining import choice
from leaderboard.combining.blending import weighted_sum
from leaderboard.data.sources.synthetic import simulate
from leaderboard.engine.discovery import registry
from leaderboard.engine.execution import execute
from leaderboard.engine.walk_forward import Walk, walk
from leaderboard.errors import TooFewRowsError
from leaderboard.protocol.task import BUDGETS
from leaderboard.protocol.transform import outcomes
from leaderboard.scoring.baselines import baseline_by_series, usual_baseline
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.panel import Panel, SeriesPanel
from leaderboard.scoring.verdict import judge
from leaderboard.suites.loading import load_problem
from leaderboard.suites.plan import PHASES, Phase, Plan, make_plan
from leaderboard.suites.settings import Settings
from leaderboard.suites.suite import AUTO

from .verdicts import allowed, useless_signals

Random = np.random.Generator
MODELS = ("last", "log-linear", "ridge")
_STRAYS = (0.1, 0.001)  # of the standard deviation of the baseline's errors
_SERIES, _HOLDOUT = 60, 6
_WEEK = np.array([1.0, 0.9, 0.95, 1.05, 1.3, 1.7, 0.6])


def _table(columns: dict[str, Floats], step: str = "D") -> pd.DataFrame:
    rows = len(next(iter(columns.values())))
    return pd.DataFrame(columns, pd.date_range("2015-01-05", periods=rows, freq=step, name="date"))


def _walk(random: Random, rows: int) -> Floats:
    return simulate(str(random.integers(2**62)), rows).series.values


def _counts(random: Random, rows: int) -> Floats:
    return np.asarray(random.poisson(random.choice([3, 25, 200]), rows), float)


def _sparse(random: Random, rows: int) -> Floats:
    return np.asarray((random.random(rows) < random.uniform(0.05, 0.4)) * (1.0 + random.poisson(1.5, rows)))


def _weekly(random: Random, rows: int) -> Floats:
    return np.asarray(random.poisson(random.choice([20, 100]) * np.resize(_WEEK, rows)), float)


def _hourly(random: Random, rows: int) -> Floats:
    return np.asarray(100 + 20 * np.sin(np.arange(rows) * np.pi / 12) + random.normal(0, 4, rows))


def _with_gaps(table: pd.DataFrame, random: Random) -> pd.DataFrame:
    return table[random.random(len(table)) > 0.03]


def _shop(random: Random) -> pd.DataFrame:
    table = _with_gaps(_table({"sales": _weekly(random, 1200)}), random)
    return table[table.index.dayofweek < 6]


def _market(random: Random, count: int, rows: int, common: float) -> pd.DataFrame:
    market = _walk(random, rows) ** np.sqrt(common)
    return _table({f"s{n}": market * _walk(random, rows) ** np.sqrt(1 - common) for n in range(count)}, "B")


def _mixed(random: Random) -> pd.DataFrame:
    wide = _table({f"s{n}": kind(random, 600) for n, kind in enumerate([_walk, _counts, _sparse, _weekly] * 2)})
    return wide.melt(var_name="series", ignore_index=False)


FAMILIES: dict[str, Callable[[Random], pd.DataFrame]] = {
    "price": lambda random: _table({"close": _walk(random, 1500)}, "B"),
    "levels": lambda random: _table({"value": random.normal(50, 5, 1500)}),
    "skewed levels": lambda random: _table({"value": random.gamma(2, 10, 1500)}),
    "a line": lambda random: _table(
        {"value": 100 + random.uniform(0.02, 0.3) * np.arange(1000) + random.normal(0, 5, 1000)}
    ),
    "a steady drift": lambda random: _table({"value": 100 + random.normal(random.uniform(0.2, 2), 1, 1000).cumsum()}),
    "counts": lambda random: _table({"value": _counts(random, 1000)}),
    "returns": lambda random: _table({"return": np.diff(np.log(_walk(random, 1501)))}, "B"),
    "sparse sales": lambda random: _table({"sales": _sparse(random, 1000)}),
    "weekly pattern": lambda random: _table({"sales": _weekly(random, 1000)}),
    "weekly, closed days and gaps": _shop,
    "hourly with gaps": lambda random: _with_gaps(_table({"load": _hourly(random, 2400)}, "h"), random),
    "120 months": lambda random: _table({"sales": _hourly(random, 240)[::2]}, "MS"),
    "panel of 8 mixed series": _mixed,
    "panel of 5 correlated prices": lambda random: _market(random, 5, 700, 0.6),
    "panel of 30 short prices": lambda random: _market(random, 30, 90, random.choice([0, 0.1])),
}


def _months(values: Floats, random: Random, ragged: int = 0) -> pd.DataFrame:
    """From rows × series. With `ragged`, each series ends up to so many rows early."""
    wide = _table({f"s{n}": column for n, column in enumerate(values.T)}, "MS")
    wide = wide.where(np.arange(len(wide))[:, None] < len(wide) - random.integers(0, ragged + 1, wide.shape[1]))
    return wide.melt(var_name="series", ignore_index=False).dropna()


def _short_walks(random: Random, common: float = 0.0, sectors: int = 1, jump: float = 0.0, rows: int = 72) -> Floats:
    """Each shares this much of its variance with its sector. All `jump`, by so many steps, early in the holdout."""
    shared = random.normal(size=(rows, sectors))[:, np.arange(_SERIES) % sectors]
    steps = np.sqrt(common) * shared + np.sqrt(1 - common) * random.standard_t(5, (rows, _SERIES)) / np.sqrt(5 / 3)
    steps[1 - _HOLDOUT] += jump * random.choice([-1, 1])
    return np.asarray((100 + steps.cumsum(axis=0)) * random.lognormal(0, 1, _SERIES))


def _short_noise(random: Random, swing: float = 0.0) -> Floats:
    """Each month has a level of its own. In a smooth or a shared pattern, one month would tell of the next."""
    pattern = np.tile(swing * random.uniform(-1, 1, (12, _SERIES)), (6, 1))
    return np.asarray((50 + pattern + random.normal(0, 4, (72, _SERIES))) * random.lognormal(0, 1, _SERIES))


_HELD_OUT: dict[str, Callable[[Random], pd.DataFrame]] = {
    "holdout, walks": lambda random: _months(_short_walks(random), random),
    "holdout, a common factor": lambda random: _months(_short_walks(random, random.choice([0.1, 0.5])), random),
    "holdout, four sectors": lambda random: _months(_short_walks(random, 0.5, 4), random),
    "holdout, a jump in the test": lambda random: _months(_short_walks(random, jump=random.uniform(0.5, 4)), random),
    "holdout, ragged ends": lambda random: _months(_short_walks(random, 0.5, rows=84), random, 18),
    "holdout, levels": lambda random: _months(_short_noise(random), random),
    "holdout, seasonal": lambda random: _months(_short_noise(random, 12), random),
    "holdout, sparse sales": lambda random: _months(np.array([_sparse(random, 48) for _ in range(_SERIES)]).T, random),
}
_SPACED: dict[str, Callable[[Random], pd.DataFrame]] = {
    "every 6th, price": lambda random: _table({"close": _walk(random, 2400)}, "B"),
    "every 6th, hourly": lambda random: _table({"load": _hourly(random, 2400)}, "h"),
    "every 6th, correlated walks": lambda random: _months(_short_walks(random, 0.3, rows=120), random),
}
FAMILIES |= _HELD_OUT | _SPACED
SETTINGS: dict[str, Settings] = {
    **dict.fromkeys(_HELD_OUT, Settings(holdout=_HOLDOUT)),
    **dict.fromkeys(_SPACED, Settings(origin_every=6, horizons="1-6")),
}


def board(family: str, number: int, models: Sequence[str] = MODELS) -> pd.DataFrame:
    """The verdict on each model of one board."""
    random = np.random.default_rng(derived_seed(family, number))
    problem = load_problem(FAMILIES[family](random), SETTINGS.get(family, {}))
    plan = make_plan(problem.suite, problem.series, BUDGETS["quick"])
    baselines = plan.suite.baselines
    walks = {name: done for name in (*baselines, *models) if (done := _walked(plan, name))}
    validation, test = (_panel(plan, walks, phase) for phase in PHASES)
    earlier = Losses.of(validation)
    usual = usual_baseline(earlier, baselines)
    by_series = {part.series.name: usual for part in test.parts} | baseline_by_series(earlier, baselines, usual)
    held = choice.auto(validation, baselines, len(models)).of(by_series)
    for part in test.parts:
        centre = part.forecasts[by_series[part.series.name]]
        changes, errors = plan.task.changes(part.series), part.actual - centre[0]
        # Few origins give no spread, and one made from their own errors would know the outcome.
        known = changes[1 : part.origins[0] + 1].std() * np.sqrt(plan.task.horizons)
        spread = _STRAYS[number % 2] * (known if plan.task.few_origins else errors.std(axis=0))
        part.forecasts[AUTO] = weighted_sum(held[part.series.name], part.forecasts)
        size = changes[: part.origins[0] + 1].std() or 1 if plan.task.few_origins else changes.std()
        for index, values in enumerate(useless_signals(changes / size, part.origins, random)):
            stray = np.outer(values, spread)
            part.forecasts.update({f"with-{index}": centre + stray, f"against-{index}": centre - stray})
    test = replace(test, seeds=dict.fromkeys(test.parts[0].forecasts, (0,)))
    left = any(not set(weights) <= set(baselines) for weights in held.values())
    return judge(test, Losses.of(test), baselines, by_series=by_series).table.assign(auto_left=left)


def _walked(plan: Plan, name: str) -> Walk | None:
    """A model's forecasts, made in this process. None if the series are too short for it."""
    (model,) = registry.resolve([name])
    routine = walk(plan, "cpu")
    try:
        calls = next(routine)
        while True:
            calls = routine.send([execute(model.entry, [call])[0] for call in calls])
    except StopIteration as stop:
        done: Walk = stop.value
        return done
    except TooFewRowsError:
        return None


def _panel(plan: Plan, walks: dict[str, Walk], phase: Phase) -> Panel:
    parts = []
    for part in plan.parts:
        series, origins = part.series, part.origins(phase)
        if not len(origins):
            continue
        forecasts = {
            name: one.answers[phase][series.name, one.seeds[0]]["forecast"][None] for name, one in walks.items()
        }
        parts.append(
            SeriesPanel(series, origins, outcomes(plan.task.levels(series), origins, plan.task.horizons), forecasts)
        )
    return Panel(plan.task, tuple(parts), dict.fromkeys(walks, (0,)))


def false_wins(family: str, numbers: range, models: Sequence[str] = MODELS) -> dict[str, float]:
    """The share of boards on which any model is `better`, and on which any has a `signal`, as every winner has.

    `auto` is the share on which that left the baselines in any series.
    """
    tables = [board(family, number, models) for number in numbers]
    return {
        "better": float(np.mean([table["verdict"].eq("better").any() for table in tables])),
        "signal": float(np.mean([table["signal"].any() for table in tables])),
        "auto": float(np.mean([table["auto_left"].any() for table in tables])),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=300)
    parser.add_argument("--models", default=",".join(MODELS))
    parser.add_argument("--only", action="append", help="the families whose names begin so")
    args = parser.parse_args()
    families, worst = [name for name in FAMILIES if name.startswith(tuple(args.only or [""]))], 0.0
    if not families:
        parser.error(f"--only takes the beginning of one of: {'; '.join(FAMILIES)}")
    print(f"{'':30} better signal   auto")
    for family in families:
        rates = false_wins(family, range(args.boards), args.models.split(","))
        print(f"{family:30} {rates['better']:6.1%} {rates['signal']:6.1%} {rates['auto']:6.1%}", flush=True)
        worst = max(worst, rates["better"], rates["signal"])
    sys.exit(0 if worst <= allowed(args.boards, len(families)) else 1)


if __name__ == "__main__":
    main()
