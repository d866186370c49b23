"""Are the verdicts right? `python -m leaderboard_benchmarks.verdicts [--boards N] [--only false-wins|power]`.

It scores simulated boards whose right answer is known, and prints the tables of docs/methods/verdicts.md. Exit status 1
means that some test calls a gap real more often than it may, beyond the simulation's own error, or that
a planted signal is found too seldom.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy import signal, stats

from leaderboard.arrays import Floats, Rows, derived_seed
from leaderboard.data.series import Series
from leaderboard.data.sources.synthetic import NOISE_SD, simulate
from leaderboard.engine.discovery.registry import registered
from leaderboard.protocol.adapter import Adapter
from leaderboard.protocol.skill import skill
from leaderboard.protocol.task import Task
from leaderboard.protocol.transform import outcomes
from leaderboard.scoring.accuracy import Accuracy
from leaderboard.scoring.comparisons import PairwiseTests, diebold_mariano, tie_groups
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.metric_inputs import Observed
from leaderboard.scoring.panel import Panel, SeriesPanel
from leaderboard.scoring.power import detectable_gain
from leaderboard.scoring.standard_errors import SIZE
from leaderboard.scoring.verdict import judge
from leaderboard.suites.suite import BASELINES

HISTORY, LENGTHS, STRENGTHS = 1000, (240, 1000), (0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0)
HORIZONS = (1, 3, 5, 10)
MIN_FOUND = {(1000, 0.2): 0.55, (1000, 0.3): 0.85, (240, 0.4): 0.25}  # by origins and strength
SIGNALS = 6  # each gives two useless models: one follows it, one does the opposite


@dataclass(frozen=True)
class World:
    """A kind of board. Its useless models stray from the best baseline by `stray` standard deviations."""

    drift: float = 0.0
    drift_ends: bool = False
    stray: float = 0.1
    loss: str = "absolute"
    ragged: bool = False  # add a series whose test is a quarter as long, and one with other holidays
    strength: float = 0.0  # of a planted signal, which the model `informed` filters

    @property
    def centre(self) -> str:
        return "historical-mean" if self.drift and not self.drift_ends else "zero"


WORLDS = {
    "random walk": World(),
    "drift": World(drift=0.001),
    "drift that ends": World(drift=0.001, drift_ends=True),
    "near a baseline": World(stray=0.001),
    "near, drift that ends": World(drift=0.001, drift_ends=True, stray=0.001),
    "near, squared loss": World(stray=0.001, loss="squared"),
    "near, ragged series": World(stray=0.001, ragged=True),
}


def board(world: World, origins: int, number: int) -> Panel:
    """The three baselines and a dozen useless models."""
    task = Task(HORIZONS, loss=world.loss)
    shapes = [(origins, 0.0), (origins // 4, 0.0), (origins, 0.1)] if world.ragged else [(origins, 0.0)]
    parts = tuple(
        _part(f"{world} {origins} {number} {index}", world, task, count, holidays)
        for index, (count, holidays) in enumerate(shapes)
    )
    return Panel(task, parts, dict.fromkeys(parts[0].forecasts, (0,)))


def _part(name: str, world: World, task: Task, count: int, holidays: float) -> SeriesPanel:
    random, rows = np.random.default_rng(derived_seed(name, "models")), HISTORY + count + max(HORIZONS)
    simulation = simulate(name, rows, world.strength)
    trend = world.drift * np.minimum(np.arange(rows), HISTORY if world.drift_ends else rows)
    days = np.arange(rows) - HISTORY
    days[HISTORY:] += np.cumsum(random.random(rows - HISTORY) < holidays)
    times = np.busday_offset(np.datetime64("2010-01-04"), days)
    series = Series.checked(name, times, simulation.series.values * np.exp(trend))
    origins = np.arange(HISTORY, HISTORY + count)
    forecasts = {label: _adapter(label).fit(series, task, {}, 0).predict(series, origins) for label in BASELINES}
    shocks = (task.changes(series) - np.diff(trend, prepend=0)) / NOISE_SD
    for index, values in enumerate(useless_signals(shocks, origins, random)):
        stray = world.stray * NOISE_SD * np.outer(values, np.sqrt(HORIZONS))
        forecasts |= {f"with-{index}": forecasts[world.centre] + stray}
        forecasts |= {f"against-{index}": forecasts[world.centre] - stray}
    if world.strength:
        forecasts["informed"] = simulation.best_forecast(HORIZONS)[origins]
    actual = outcomes(task.levels(series), origins, HORIZONS)
    return SeriesPanel(series, origins, actual, {label: values[None] for label, values in forecasts.items()})


@cache
def _adapter(name: str) -> Adapter:
    adapter: Adapter = registered()[name].load()()
    return adapter


def useless_signals(changes: Floats, origins: Rows, random: np.random.Generator) -> Iterator[Floats]:
    """Of unit variance: the momentum of about 1, 10 and 50 rows, then fast noise, slow noise and a constant."""
    noise = random.normal(size=(2, len(changes)))
    for source, memory in [*((changes, m) for m in (0, 0.9, 0.98)), (noise[0], 0), (noise[1], 0.98)]:
        yield signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], source)[origins]
    yield np.ones(len(origins))


def false_calls(world: World, origins: int, boards: int) -> dict[str, Floats]:
    """The share of boards on which each test calls a gap real that is not."""
    calls: dict[str, list[Floats]] = {}
    for number in range(boards):
        panel = board(world, origins, number)
        for label, called in _calls(panel, world).items():
            calls.setdefault(label, []).append(called)
    return {label: np.mean(called, axis=0) for label, called in calls.items()}


def _calls(panel: Panel, world: World) -> dict[str, Floats]:
    losses = Losses.of(panel)
    centre, useless = losses.models.index(world.centre), np.arange(2 * SIGNALS) + len(BASELINES)
    twins = useless[::2], useless[1::2]  # a signal and its opposite are equally good
    scopes = [PairwiseTests(scope) for scope in (losses, *map(losses.at_horizon, HORIZONS))]
    longest, accuracy = losses.parts[0].values[..., -1].T, Accuracy(Observed(panel.parts[:1], panel.task))
    classic = np.abs(diebold_mariano(longest, HORIZONS[-1])[twins])
    margin = losses.long_run.margin(losses.terms[:, twins[0]] - losses.terms[:, twins[1]])
    table = judge(panel, losses, BASELINES).table
    return {
        "better": np.array(table["verdict"].eq("better").any()),
        "signal": np.array(table["signal"].any()),
        "better, tried alone": np.array(scopes[0].p_ahead[useless, : len(BASELINES)].max(axis=1) <= SIZE / 2),
        "ahead of the baseline": np.array([gaps.p_ahead[useless, centre] <= SIZE / 2 for gaps in scopes]),
        "equal pair": np.array([gaps.p_value[twins] <= SIZE for gaps in scopes]),
        "direction": np.array([accuracy.direction_p(losses.models[index]) <= SIZE for index in useless]),
        "baseline outside group 1": np.array(tie_groups(losses)[centre] > 1),
        "interval misses": np.abs(scopes[0].gap[twins]) > margin,
        "textbook pair": classic > stats.t.isf(SIZE / 2, len(longest) - 1),
    }


def power(strength: float, origins: int, boards: int) -> dict[str, float]:
    """How often the Kalman filter is `better` or has a `signal` among a dozen useless models, and what it gains."""
    rows = []
    for number in range(boards):
        panel = board(World(strength=strength), origins, number)
        losses = Losses.of(panel)
        verdicts = judge(panel, losses, BASELINES)
        stated = detectable_gain(panel, losses, verdicts.best_baseline, verdicts.independent)
        row, others = verdicts.table.iloc[-1], verdicts.table[verdicts.table["model"].str.contains("-[34]$")]
        found = {
            "found": row["verdict"] == "better",
            "signal": row["signal"],
            "noise has a signal": others["signal"].any(),
        }
        rows.append({"skill": losses.skill[-1], **found, "detectable": stated})
    return dict(pd.DataFrame(rows).mean())


def steady_power(origins: int, boards: int) -> float:
    """How often a model whose steady gain is the stated `detectable gain` is called `better` than `zero`."""
    found = []
    for number in range(boards):
        # The gain is stated on one walk, and planted in another.
        first, second = (board(World(), origins, 2 * number + index) for index in range(2))
        gain = detectable_gain(first, Losses.of(first), "zero", 2 * SIGNALS)
        (part,), sizes = second.parts, np.linspace(0, 4, 81)
        shifts = sizes[:, None, None] * np.abs(part.actual).mean(axis=0)
        uninformed = (np.abs(part.actual + shifts) + np.abs(part.actual - shifts)).mean(axis=1) / 2
        shift = np.interp(gain, skill(uninformed[:1], uninformed), sizes) * np.abs(part.actual).mean(axis=0)
        forecasts = {"zero": part.forecasts["zero"], "informed": part.forecasts["zero"] + shift}
        planted = SeriesPanel(part.series, part.origins, part.actual + shift, forecasts)
        panel = Panel(second.task, (planted,), dict.fromkeys(forecasts, (0,)))
        found.append(judge(panel, Losses.of(panel), ["zero"], 2 * SIGNALS).table["verdict"].iloc[-1] == "better")
    return float(np.mean(found))


def allowed(boards: int, tests: int = 1) -> float:
    """The largest share that the worst of `tests` tests of exact size would show in 99 studies of 100."""
    return float(stats.binom.isf(0.01 / tests, boards, SIZE) / boards)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=500)
    parser.add_argument("--only", choices=["false-wins", "power"])
    args = parser.parse_args()
    met = True
    if args.only != "power":
        studies = {(name, n): false_calls(world, n, args.boards) for name, world in WORLDS.items() for n in LENGTHS}
        for title, reduce in (("On average", np.mean), ("The worst model and horizon", np.max)):
            table = pd.DataFrame({key: {k: reduce(v) for k, v in rates.items()} for key, rates in studies.items()}).T
            print(title, table.to_string(float_format="{:.1%}".format), sep="\n", end="\n\n")
        for label in ("better", "signal", "better, tried alone", "ahead of the baseline", "equal pair"):
            rates = np.array([study[label] for study in studies.values()])
            met &= bool(rates.max() <= allowed(args.boards, rates.size))
    if args.only != "false-wins":
        curve = {(n, strength): power(strength, n, args.boards) for n in LENGTHS for strength in STRENGTHS}
        print("Power", pd.DataFrame(curve).T.to_string(float_format="{:.1%}".format), sep="\n")
        met &= all(curve[board]["signal"] >= least for board, least in MIN_FOUND.items())
        for n in LENGTHS:
            print(f"A steady gain of the detectable size, {n} origins: found {steady_power(n, args.boards):.1%}")
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
