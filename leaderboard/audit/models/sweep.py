"""Jobs that fit once and then ask the forecaster origin by origin. They run in workers."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats, Rows, digest
from leaderboard.audit.noise import with_noise
from leaderboard.engine.jobs import Job
from leaderboard.errors import LookAheadError, ModelError
from leaderboard.protocol.adapter import Adapter, Forecaster
from leaderboard.protocol.fold import Fold
from leaderboard.protocol.prediction import beyond_rounding, tolerance
from leaderboard.words import counted

Answer = Mapping[str, Floats]
_NOISE_RUN = 4


def moved(first: Answer, second: Answer, allowed: Floats) -> NDArray[np.bool_]:
    """For each origin, whether a forecast or a quantile differs by more than rounding."""
    scored = [label for label in first if not label.startswith("detail_")]
    return np.asarray(np.any([beyond_rounding(first[label], second[label], allowed) for label in scored], axis=(0, 2)))


def rows_of(answer: Answer, start: int, stop: int | None) -> dict[str, Floats]:
    """The answer for some of its origins."""
    return {label: column[start:stop] for label, column in answer.items()}


@dataclass(frozen=True)
class OneAtATime(Job):
    """Forecasts each origin as on its own day: alone, with no later row."""

    @property
    def key(self) -> str:
        return digest(type(self).__name__, super().key)

    def forecast(self, adapter: type[Adapter], forecaster: Forecaster, fold: Fold) -> dict[str, Floats]:
        answers = [self._ask(adapter, forecaster, fold, origin, origin + 1) for origin in fold.origins.tolist()]
        return {"forecast": np.concatenate([answer["forecast"] for answer in answers])}

    def _ask(self, adapter: type[Adapter], forecaster: Forecaster, fold: Fold, start: int, stop: int) -> Answer:
        """The origins from `start` to `stop - 1`, on the rows before `stop`."""
        return Job.forecast(self, adapter, forecaster, replace(fold, start=start, stop=stop))


@dataclass(frozen=True, kw_only=True)
class Sweep(OneAtATime):
    """Raises unless the forecasts are still `expected` when later rows are cut off, or are noise."""

    asked: Rows  # the origins to ask alone
    expected: Mapping[int, Answer]  # by the first origin of each fold

    def forecast(self, adapter: type[Adapter], forecaster: Forecaster, fold: Fold) -> dict[str, Floats]:
        allowed = tolerance(self.series.view(0, fold.stop), self.task)
        # Oldest first and before any noise, so that a forecaster that remembers has still seen nothing later.
        for origin in np.intersect1d(self.asked, fold.origins).tolist():
            self._check_alone(adapter, forecaster, fold, origin, allowed)
        middle = (fold.start + fold.stop) // 2
        cuts = {fold.start, fold.stop - 2, *range(middle, middle + _NOISE_RUN)} & {*range(fold.start, fold.stop - 1)}
        for draw, cut in enumerate(sorted(cuts)):
            noisy = replace(self, series=with_noise(self.series, cut, draw))
            answer = noisy._ask(adapter, forecaster, fold, fold.start, fold.stop)
            if (changed := moved(answer, self.expected[fold.start], allowed)[fold.origins <= cut]).any():
                self._require_repeats(adapter, forecaster, fold, allowed)
                raise LookAheadError(
                    f"its forecast for {self.series.name} at {self.series.when(fold.origins[changed.argmax()])} "
                    f"changes when the rows after {self.series.when(cut)} are replaced with noise"
                )
        return {}

    def _check_alone(
        self, adapter: type[Adapter], forecaster: Forecaster, fold: Fold, origin: int, allowed: Floats
    ) -> None:
        ask = partial(self._ask, adapter, forecaster, fold)

        def own(answer: Answer, start: int) -> Answer:
            return rows_of(answer, place := (origin - start) // fold.step, place + 1)

        def agrees(start: int, stop: int) -> bool:
            return not moved(own(ask(start, stop), start), own(self.expected[fold.start], fold.start), allowed).any()

        try:
            if agrees(origin, origin + 1):
                return
        except ModelError:
            # A run's own check tells a need for later rows from any other failure.
            replace(self, checked=True)._ask(adapter, forecaster, fold, origin, fold.stop)
            raise
        self._require_repeats(adapter, forecaster, fold, allowed)
        place = f"its forecast for {self.series.name} at {self.series.when(origin)}"
        stops = range(origin + 1, fold.stop + 1, fold.step)
        reach = bisect_left(stops, True, key=partial(agrees, fold.start))
        if reach == 0:
            raise ModelError(f"{place} depends on the earlier origins that are asked with it, which a run refuses")
        far = (
            f": it reads {'up to ' * (fold.step > 1)}{counted(reach * fold.step, 'row')} ahead"
            if reach < len(stops) - 1
            else ""
        )
        raise LookAheadError(f"{place} changes when later rows are cut off{far}")

    def _require_repeats(self, adapter: type[Adapter], forecaster: Forecaster, fold: Fold, allowed: Floats) -> None:
        """Two runs start from one seed, so they agree even if `predict` draws at random."""
        first, second = (self._ask(adapter, forecaster, fold, fold.start, fold.stop) for _ in range(2))
        if moved(first, second, allowed).any():
            raise ModelError("it is not deterministic: predict gives different answers to the same call")
