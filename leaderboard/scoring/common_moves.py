"""What the series of a panel had in common before their first origins, and how each then moved."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leaderboard.arrays import Floats, Rows, Times
from leaderboard.protocol.task import Task
from leaderboard.scoring.panel import Panel, SeriesPanel

MAX_FACTORS = 6
_RECENT_ROWS, _MIN_CYCLES = 700, 3
_MAX_MOVE, _MIN_GROWTH = 6.0, 0.5  # in standard deviations
_ROUNDING = 1e-9


@dataclass(frozen=True)
class CommonMoves:
    """The origins of all series, one series after another. A move is a change less the drift and the season."""

    sizes: Floats  # origins × horizons: the standard deviation of such a move before; 0 if the series never moved
    surprises: Floats  # origins × horizons: the move that followed, in those
    loadings: Floats  # origins × shocks: the series' correlation with a move of all alike, and then with each factor
    windows: Rows  # how many origins of its series follow each
    issued: Times
    usual_rows: float  # from which a series' loadings are known

    @classmethod
    def of(cls, panel: Panel) -> "CommonMoves":
        moves, counts = [_Moves.of(part, panel.task) for part in panel.parts], np.diff(panel.edges)
        known = any(one.sizes.any() for one in moves)
        loadings = _loadings(moves, max(panel.task.horizons)).T if known else np.zeros((len(moves), 1))
        return cls(
            np.repeat([one.sizes for one in moves], counts, axis=0),
            np.vstack([one.surprises for one in moves]),
            np.repeat(loadings, counts, axis=0),
            np.repeat(panel.edges[1:], counts) - np.arange(1, panel.edges[-1] + 1),
            panel.issue_times,
            float(np.median([len(one.steps) for one in moves])),
        )

    def by_window(self) -> list[Rows]:
        """The last origins of the series that move, then the ones before those, and so on."""
        moving = self.sizes[:, 0] > 0
        return [np.flatnonzero(moving & (self.windows == back)) for back in np.unique(self.windows[moving])]


@dataclass(frozen=True)
class _Moves:
    """One series' moves, less its drift and its season, each in standard deviations of its kind."""

    sizes: Floats  # of the move over each horizon, up to the first origin; 0 if the series never moved
    times: Times
    steps: Floats  # up to the first origin
    surprises: Floats  # origins × horizons

    @classmethod
    def of(cls, part: SeriesPanel, task: Task) -> "_Moves":
        start = max(0, part.origins[0] - _RECENT_ROWS)
        levels, known = task.levels(part.series)[start:], part.origins[0] - start
        cycle = max((rows for rows in task.seasons if known >= _MIN_CYCLES * rows - 1), default=1)
        steps, places = np.diff(levels), np.arange(len(levels) - 1) % cycle
        usual = np.bincount(places[:known], steps[:known], cycle) / np.bincount(places[:known], None, cycle).clip(1)
        steps = steps - usual[places]
        size = float(np.sqrt(steps[:known] @ steps[:known] / max(known - cycle, 1)))
        size *= size > _ROUNDING * np.abs(levels).max()
        steps = steps / (size or np.inf)
        path, origins = np.append(0, steps.cumsum()), part.origins[:, None] - start
        targets = origins + np.array(task.horizons, np.intp)
        times = part.series.times[start + 1 : part.origins[0] + 1]
        # Without its drift, the past is a bridge, whose longer moves are too small. The longest are taken for a walk's.
        spans = np.array(task.horizons, np.intp).clip(max=max(known // 2, 1))
        ends = np.arange(known)[:, None] + spans
        squares = (np.square(path[ends.clip(max=known)] - path[:known, None]) * (ends <= known)).sum(axis=0)
        shares = (known + 1 - spans) * (1 - spans / (known + 1)) * max(known - cycle, 1) / max(known, 1)
        growth = np.sqrt(squares / shares.clip(_ROUNDING) * task.horizons / spans).clip(_MIN_GROWTH)
        surprises = ((path[targets] - path[origins]) / growth).clip(-_MAX_MOVE, _MAX_MOVE)
        return cls(size * growth, times, steps[:known].clip(-_MAX_MOVE, _MAX_MOVE), surprises)


def _loadings(moves: Sequence[_Moves], longest: int) -> Floats:
    """Shocks × series: each series' correlation with a move of all alike, and then with each factor.

    Series meet on the calendar, or at their ends if they have more in common that way.
    """
    slots = [np.concatenate([np.arange(len(one.steps))[::-1] for one in moves])]
    if len({one.times[-1] for one in moves if len(one.times)}) > 1:
        slots.append(np.unique(np.concatenate([one.times for one in moves]), return_inverse=True)[1])
    columns = np.repeat(np.arange(len(moves)), [len(one.steps) for one in moves])
    steps = np.concatenate([one.steps for one in moves])
    long = np.concatenate([_long_changes(one.steps, longest) for one in moves])
    alike = max(_mean_correlation(values, columns, rows) for rows in slots for values in (steps, long))
    factors = max((_factors(steps, columns, rows, len(moves)) for rows in slots), key=lambda one: np.square(one).sum())
    return np.vstack([np.full(len(moves), np.sqrt(alike)), factors])


def _long_changes(steps: Floats, span: int) -> Floats:
    path = np.append(0, steps.cumsum())
    return np.asarray(path[1:] - path[(np.arange(1, len(path)) - span).clip(0)])


def _mean_correlation(values: Floats, columns: Rows, rows: Rows) -> float:
    """Between two series that have a value in the same row."""
    spread = np.sqrt(np.bincount(columns, np.square(values)) / np.bincount(columns).clip(1))[columns]
    values, counts = values / np.where(spread > 0, spread, np.inf), np.bincount(rows, spread > 0)
    products = np.square(np.bincount(rows, values)).sum() - values @ values
    return float(np.clip(products / max(counts @ (counts - 1), 1), 0, 1))


def _factors(steps: Floats, columns: Rows, rows: Rows, count: int) -> Floats:
    """Factors × series: the principal components of the steps, less what as many independent series would show."""
    fullest = np.argsort(-np.bincount(rows), kind="stable")[:_RECENT_ROWS]
    places = np.full(rows.max() + 1, -1)
    places[fullest] = np.arange(len(fullest))
    kept, lengths = places[rows] >= 0, np.bincount(columns, None, count)
    # Turning each series round by some rows leaves its own memory, and nothing in common.
    starts = (np.cumsum(lengths) - lengths)[columns]
    turns = np.random.default_rng(0).integers(lengths.clip(1))[columns]
    turned = steps[starts + (np.arange(len(steps)) - starts + turns) % lengths[columns]]
    table, apart = tables = np.zeros((2, len(fullest), count))
    tables[:, places[rows[kept]], columns[kept]] = steps[kept], turned[kept]
    tables /= np.linalg.norm(tables, axis=1, keepdims=True).clip(_ROUNDING)
    paths, sizes, _ = np.linalg.svd(table, full_matrices=False)
    strengths = np.square(sizes[:MAX_FACTORS])
    edge = np.linalg.norm(apart, 2) ** 2 * (1 - strengths[0] / count)
    real = np.flatnonzero(strengths > max(edge, _ROUNDING))
    return np.asarray(paths[:, real].T @ table * np.sqrt(1 - (edge / strengths[real, None]) ** 2))
