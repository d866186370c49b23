"""Generated prices, for which the right answer is known."""

from dataclasses import dataclass

import numpy as np

from leaderboard.arrays import Floats, derived_seed
from leaderboard.data.series import Series

NOISE_SD = 0.01
DRIFT_PERSISTENCE = 0.98
PLANTED_STRENGTH = 0.4  # the drift's standard deviation over the noise's
_SHOCK_WEIGHT, _VARIANCE_MEMORY, _TAIL_DEGREES = 0.08, 0.90, 5


@dataclass(frozen=True)
class Simulation:
    """A series, with the variance that each row's noise was drawn with."""

    series: Series
    noise_variance: Floats
    strength: float

    def best_forecast(self, horizons: tuple[int, ...]) -> Floats:
        """The Kalman filter's forecast at every row, given the true parameters: rows × horizons."""
        prior = (self.strength * NOISE_SD) ** 2
        drift, variance = 0.0, prior
        drifts = np.zeros(len(self.series))
        for row, change in enumerate(np.diff(np.log(self.series.values)), start=1):
            drift *= DRIFT_PERSISTENCE
            variance = DRIFT_PERSISTENCE**2 * variance + (1 - DRIFT_PERSISTENCE**2) * prior
            gain = variance / (variance + self.noise_variance[row])
            drift += gain * (change - drift)
            variance *= 1 - gain
            drifts[row] = drift
        reach = np.cumsum(DRIFT_PERSISTENCE ** np.arange(1, max(horizons) + 1))
        return np.outer(drifts, reach[np.array(horizons) - 1])


def simulate(name: str, rows: int = 5030, strength: float = 0.0) -> Simulation:
    """Weekday bars of a log random walk with GARCH(1,1) Student-t noise and a hidden AR(1) drift.

    The name is the seed. With `strength` 0 there is no drift, and nothing can be forecast.
    """
    random = np.random.default_rng(derived_seed(name))
    shocks = random.standard_t(_TAIL_DEGREES, rows) * np.sqrt(1 - 2 / _TAIL_DEGREES)
    pushes = random.normal(0, strength * NOISE_SD, rows)
    variance, drift = np.full(rows, NOISE_SD**2), pushes.copy()
    for row in range(1, rows):
        carried = _VARIANCE_MEMORY + _SHOCK_WEIGHT * shocks[row - 1] ** 2
        variance[row] = (1 - _VARIANCE_MEMORY - _SHOCK_WEIGHT) * NOISE_SD**2 + carried * variance[row - 1]
        drift[row] = DRIFT_PERSISTENCE * drift[row - 1] + np.sqrt(1 - DRIFT_PERSISTENCE**2) * pushes[row]

    volatility = np.sqrt(variance)
    close = 100 * np.exp(np.cumsum(drift + volatility * shocks))
    opening = np.append(100, close[:-1]) * np.exp(random.normal(0, 0.2 * volatility))
    wicks = np.exp(np.abs(random.normal(0, 0.4 * volatility, (2, rows))))
    channels = {
        "open": opening,
        "high": np.maximum(opening, close) * wicks[0],
        "low": np.minimum(opening, close) / wicks[1],
        "volume": np.round(1e8 * volatility * random.lognormal(0, 0.3, rows)),
    }
    times = np.busday_offset(np.datetime64("2000-01-03"), np.arange(rows))
    return Simulation(Series.checked(name, times, close, channels), variance, strength)
