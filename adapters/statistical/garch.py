"""GARCH(1,1), with its own quantiles: arch fits it once, and one filter pass serves every origin."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from arch.univariate import GARCH as Variance
from arch.univariate import HARX, Normal, StudentsT, ZeroMean
from scipy.linalg import toeplitz
from scipy.signal import lfilter

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.features.adjustment import Adjustment
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.features.windows import chunks, labelled_rows, trailing
from leaderboard.protocol.adapter import Adapter, Params
from leaderboard.protocol.task import Task

from ..quiet import quiet

if TYPE_CHECKING:
    import optuna

_PATHS = 10_000


@seasonally_adjusted
class GARCH(Adapter):
    """GARCH(1,1) with Student-t shocks, about a constant or a heterogeneous autoregression (arch)."""

    defaults: ClassVar[Params] = {"lookback": 32, "autoregressive": True}

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        return {
            "lookback": trial.suggest_categorical("lookback", task.lookbacks),
            "autoregressive": trial.suggest_categorical("autoregressive", [True, False]),
        }

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> "Volatility":
        lookback = params["lookback"]
        spans = sorted({1, max(1, lookback // 4), lookback}) if params["autoregressive"] else []
        labelled_rows(past, task, first=max(spans, default=0))
        adjustment = Adjustment.fitted(past, task)
        if adjustment.is_exact:
            return Volatility(adjustment, Process(0, np.zeros(1), 0, 0, 0, 0, 1), np.zeros((1, len(task.horizons))))
        levels, horizons = adjustment.levels(past), np.array(task.horizons)
        with quiet():
            results = estimated(np.diff(levels), spans)
            paths = results.forecast(horizon=int(horizons.max()), method="simulation", simulations=_PATHS).simulations
        process, last = Process.of(results, spans), np.array([len(levels) - 1])
        errors = paths.values[0].cumsum(axis=1)[:, horizons - 1] - process.means(levels, last, horizons)
        shape = errors / process.deviations(levels, last, horizons)
        return Volatility(adjustment, process, np.vstack([shape, -shape]))


def estimated(changes: Floats, spans: list[int]) -> Any:
    """The mean by least squares, then the variance of what is left: with Student's shocks, else normal, else constant.

    After a flat spell or a bad tick, the optimiser may report success far from any peak, and a joint fit then has
    an explosive mean. So a variance must also be at least as likely as the constant one.
    """
    whole = partial(HARX, changes, lags=spans or None, rescale=False)
    plain = whole().fit(disp="off", show_warning=False)
    *mean, variance = plain.params
    # The paths only work out a distribution's shape, so their seed is no part of the model.
    for shocks in (StudentsT(seed=0), Normal(seed=0)):
        model = ZeroMean(
            plain.resid[max(spans, default=0) :], volatility=Variance(), distribution=shocks, rescale=False
        )
        results = model.fit(disp="off", show_warning=False, options={"maxiter": 300})
        if results.convergence_flag == 0 and results.loglikelihood >= plain.loglikelihood:
            return whole(volatility=Variance(), distribution=shocks).fix([*mean, *results.params])
    return whole(volatility=Variance(), distribution=shocks).fix([*mean, variance, 0, 0])


@dataclass(frozen=True)
class Process:
    """A fitted autoregression of changes, whose shocks have a GARCH variance."""

    constant: float
    weights: Floats  # of the latest change, the one before, and so on
    omega: float
    alpha: float
    beta: float
    first_variance: float
    first_row: int  # the first whose shock is known

    @classmethod
    def of(cls, results: Any, spans: list[int]) -> "Process":
        constant, *slopes, omega, alpha, beta = results.params.to_numpy()[: len(spans) + 4]
        held = max(spans, default=0)
        weights = np.zeros(max(1, held))
        for span, slope in zip(spans, slopes, strict=True):
            weights[:span] += slope / span
        return cls(constant, weights, omega, alpha, beta, results.conditional_volatility[held] ** 2, held + 1)

    def means(self, levels: Floats, origins: Rows, horizons: Rows) -> Floats:
        """The expected change over each horizon: origins × horizons."""
        lags, steps = len(self.weights), horizons.max()
        # What each change of the window, oldest first, adds directly to each coming one.
        direct = toeplitz(self.weights[::-1], np.zeros(steps))
        reach = self._reach(horizons)
        windows = trailing(np.diff(levels, prepend=levels[0]), lags)
        carried = np.concatenate([windows[chunk] @ (direct @ reach) for chunk in chunks(origins)])
        return np.asarray(carried + self.constant * reach.sum(axis=0))

    def deviations(self, levels: Floats, origins: Rows, horizons: Rows) -> Floats:
        """The standard deviation of the change over each horizon: origins × horizons."""
        changes = np.diff(levels, prepend=levels[0])
        shocks = (lfilter(np.append(1, -self.weights), 1, changes) - self.constant)[self.first_row :]
        pushes = self.omega + self.alpha * shocks**2
        coming = lfilter([1], [1, -self.beta], pushes, zi=[self.beta * self.first_variance])[0]
        kept = (self.alpha + self.beta) ** np.arange(horizons.max())
        reach = self._reach(horizons) ** 2
        added = self.omega * (kept.cumsum() - kept) @ reach
        return np.asarray(np.sqrt(np.outer(coming[origins - self.first_row], kept @ reach) + added))

    def _reach(self, horizons: Rows) -> Floats:
        """What a unit push at each coming step adds to the change over each horizon: steps × horizons."""
        totals = lfilter([1], np.append(1, -self.weights), np.ones(horizons.max()))
        left = horizons - 1 - np.arange(horizons.max())[:, None]
        return np.where(left >= 0, totals[left], 0)


@dataclass(frozen=True)
class Volatility:
    adjustment: Adjustment
    process: Process
    shape: Floats  # draws of each horizon's error, over its standard deviation

    def predict(self, history: Series, origins: Rows) -> Floats:
        levels, rows, horizons = self._inputs(history, origins)
        return self.adjustment.restored(self.process.means(levels, rows, horizons), rows)

    def quantiles(self, history: Series, origins: Rows, levels: Floats) -> Floats:
        deviations = self.process.deviations(*self._inputs(history, origins)) * self.adjustment.scale
        offsets = deviations[..., None] * np.quantile(self.shape, levels, axis=0).T
        return np.asarray(self.predict(history, origins)[..., None] + offsets)

    def _inputs(self, history: Series, origins: Rows) -> tuple[Floats, Rows, Rows]:
        adjustment = self.adjustment
        return adjustment.levels(history), origins - adjustment.start(history), np.array(adjustment.task.horizons)
