"""What WaVeFuse and DSTNet read: denoised bars, and the Morlet magnitudes of their indicators."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats
from leaderboard.data.series import Series
from leaderboard.features.bars import bar_levels, shapes_of
from leaderboard.features.denoise import denoise_endpoint, denoise_offline, fit_thresholds
from leaderboard.features.indicators import indicators, level_free_indicators
from leaderboard.features.memo import memoised
from leaderboard.features.morlet import morlet_magnitudes
from leaderboard.features.scaling import Standardiser
from leaderboard.features.windows import spread
from leaderboard.protocol.transform import Transform

BAR_COLUMNS = 5

Denoiser = Literal["endpoint", "offline", "none"]


@dataclass(frozen=True)
class WaveletSettings:
    transform: Transform
    scales: tuple[int, ...]  # none: the indicators themselves take the magnitudes' place
    denoiser: Denoiser = "endpoint"
    published: bool = False  # z-scored levels, where ours are free of the level


class WaveletInputs:
    """Fitted on training rows. Its columns are the bar's five, then scales × 7 magnitudes."""

    def __init__(self, past: Series, settings: WaveletSettings, burn_in: int) -> None:
        self._settings = settings
        self._thresholds = fit_thresholds(np.column_stack(list(self._observed(past).values())))
        bars, table = self._bars_and_indicators(past)
        # Changes keep their mean, which is the drift that the network is to see, and prices share one scale.
        sizes = spread(bars)[[0, 0, 0, 0, -1]]
        self._scale_bars = Standardiser.fitted(bars) if settings.published else Standardiser(0 * sizes, 1 / sizes)
        self._scale_indicators = Standardiser.fitted(table)
        self._scale_spectrum = Standardiser.fitted(self._spectrum(table, 0)[burn_in:])

    def __call__(self, series: Series, start: int = 0) -> NDArray[np.float32]:
        """(Rows − start) × columns, each scaled by its size in training: close, open, high, low, volume, magnitudes."""
        bars, table = self._bars_and_indicators(series)
        columns = [self._scale_bars(bars[start:]), self._scale_spectrum(self._spectrum(table, start))]
        return np.hstack(columns, dtype=np.float32)

    def _observed(self, series: Series) -> dict[str, Floats]:
        """Close, open, high, low and volume. A missing price is the close, and a missing volume is constant."""
        given = series.columns if self._settings.published else bar_levels(series, self._settings.transform)
        absent = dict.fromkeys(("close", "open", "high", "low"), given["close"]) | {"volume": np.ones(len(series))}
        return {label: given.get(label, stand_in) for label, stand_in in absent.items()}

    def _bars_and_indicators(self, series: Series) -> tuple[Floats, Floats]:
        """Rows × 5 and rows × 7, of the denoised bars."""
        observed = self._observed(series)
        rows = np.column_stack(list(observed.values()))
        if self._settings.denoiser != "none":
            rows = (denoise_endpoint if self._settings.denoiser == "endpoint" else denoise_offline)(
                rows, self._thresholds
            )
        denoised = dict(zip(observed, rows.T, strict=True))
        if self._settings.published:
            return rows, indicators(denoised)
        return shapes_of(denoised), level_free_indicators(denoised)

    def _spectrum(self, table: Floats, start: int) -> NDArray[np.float32]:
        """(Rows − start) × (scales × 7), one scale after another. Without scales, the 7 indicators' z-scores."""
        scores = self._scale_indicators(table)
        if not self._settings.scales:
            return scores[start:].astype(np.float32)
        magnitudes = _remembered_magnitudes(scores, self._settings.scales, start)
        return magnitudes.reshape(len(magnitudes), -1)


_remembered_magnitudes = memoised(morlet_magnitudes)
