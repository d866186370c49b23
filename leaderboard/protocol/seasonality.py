"""Which season a series follows, and its pattern."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.seasons import Season, possible_seasons, usual_places
from leaderboard.data.series import Series
from leaderboard.protocol.fold import Cutoff, past_of
from leaderboard.protocol.naive import smoothed
from leaderboard.protocol.task import Task

_MIN_CYCLES, _MIN_ROWS = 2, 12
_MAX_ROWS, _MAX_CYCLES = 20_000, 30  # the latest rows are tested, up to whichever of these is more
_FALSE_DISCOVERY_RATE = 0.005
_MIN_GAIN = 0.01  # of the squared one-step error, after the cost of estimating the pattern
_SHARED_BY = 0.25  # of the series that can be tested, for those that cannot to get the season too
_WEIGHTS = (0, 0.1, 0.4, 1)
_PASSES = 4
_FIRST_BAND = 12  # harmonics; each further band doubles their number
_COARSE = {"day": 24, "week": 7 * 24, "year": 13}  # places
_OUTLIER = 3  # times the size that 98% of rows stay within


def seasonal_pattern(levels: Floats, places: Rows, length: int) -> Floats:
    """How far each of `length` places lies above the trend, shrunk towards 0 as far as noise could explain it.

    Each band of harmonics is shrunk by itself, so a smooth pattern over many places comes out smooth.
    """
    pattern, left = _decomposed(levels, places, length)
    counts = np.bincount(places, minlength=length)
    seen = np.flatnonzero(counts)
    # With every other cycle's sign turned, the means of what is left are noise like that in the pattern.
    signs = 1 - 2 * (np.cumsum(np.diff(places, prepend=0) < 0) % 2)
    noise = np.abs(np.fft.rfft(np.bincount(places, signs * left, length)[seen] / counts[seen])) ** 2
    if not noise[1:].any():
        return pattern
    harmonics = np.fft.rfft(pattern[seen])
    # That gives the noise's shape, and the variance of all rows gives its size.
    noise *= left.var() * len(seen) ** 2 * (len(seen) - 1) / (2 * max(1, len(levels) - len(seen))) / noise[1:].sum()
    bands = np.ceil(np.log2(np.maximum(np.arange(1, len(harmonics)) / _FIRST_BAND, 1))).astype(np.intp)
    power, noise_power = np.bincount(bands, np.abs(harmonics[1:]) ** 2), np.bincount(bands, noise[1:])
    harmonics[1:] *= (1 - noise_power / np.maximum(power, noise_power + np.finfo(float).tiny))[bands]
    pattern[seen] = np.fft.irfft(harmonics, len(seen))
    return pattern


def _decomposed(levels: Floats, places: Rows, length: int) -> tuple[Floats, Floats]:
    """The classical decomposition's pattern, and what it and the trend leave of each row.

    Missing rows let some of the pattern into the moving average, so each pass takes the last one's out first.
    """
    pattern, cycle = np.zeros(length), len(usual_places(places))
    if cycle < 2 or len(levels) < _MIN_CYCLES * cycle:
        return pattern, np.zeros(len(levels))
    levels, counts = levels - levels[0], np.bincount(places, minlength=length)
    for done in range(_PASSES):
        adjusted = levels - pattern[places]
        left = adjusted - _trend(adjusted, cycle)
        if done:
            left = _clipped(left, like=left)
        pattern += np.bincount(places, left, length) / np.maximum(counts, 1)
        pattern[counts > 0] -= pattern[places].mean()
    return pattern, left


def _clipped(errors: Floats, like: Floats) -> Floats:
    """One bad tick would bend a pattern, or hide it."""
    sizes, rank = np.abs(like), int(0.98 * (len(like) - 1))
    limit = _OUTLIER * np.partition(sizes, rank)[rank] or np.inf
    return errors.clip(-limit, limit)


def _trend(levels: Floats, cycle: int) -> Floats:
    """The centred moving average of one cycle, carried to both ends along its own overall slope."""
    totals = np.append(0, levels.cumsum())
    means = (totals[cycle:] - totals[:-cycle]) / cycle
    if cycle % 2 == 0:
        means = (means[1:] + means[:-1]) / 2
    ends = np.arange(1, cycle // 2 + 1) * (means[-1] - means[0]) / (len(means) - 1)
    return np.concatenate([means[0] - ends[::-1], means, means[-1] + ends])


class _Finding(NamedTuple):
    season: Season
    p_value: float  # 1 if the pattern is too faint to matter


def find_seasons(all_series: Sequence[Series], task: Task, cutoff: Cutoff) -> list[str | None]:
    """The season of each series, by its rows before `cutoff`. One with too few follows the others of its frequency."""
    findings = [_test(past_of(one, cutoff), task) for one in all_series]
    # Benjamini and Hochberg's bound: a panel of any size without a season gets none, nearly always.
    p_values = np.sort([one.p_value for one in findings if one])
    bound = p_values[p_values <= _FALSE_DISCOVERY_RATE * np.arange(1, len(p_values) + 1) / max(1, len(p_values))]
    found = [one.season if one and one.p_value <= bound.max(initial=-1) else None for one in findings]
    shared = [season for season, count in Counter(found).most_common() if count >= _SHARED_BY * len(p_values)]
    for index, series in enumerate(all_series):
        if not findings[index]:
            possible = possible_seasons(series.local_times)
            found[index] = next((season for season in shared if season in possible), None)
    return [str(season) if season else None for season in found]


def _test(past: Series, task: Task) -> _Finding | None:
    """The season that best explains these rows; None if they are too few to tell."""
    seasons = possible_seasons(past.local_times) if len(past) >= _MIN_ROWS else []
    if not seasons:
        return None
    past = past.view(max(0, len(past) - max(_MAX_ROWS, _MAX_CYCLES * seasons[0].length)), len(past))
    levels, places = task.levels(past), {season: season.places(past.local_times) for season in seasons}
    finding = _best(levels, places)
    if not finding or seasons[0].length < 2 * _COARSE.get(seasons[0].cycle, np.inf):
        return finding
    # A smooth pattern hardly shows from one minute or week to the next, but does in the means of hours or months.
    coarse = {season: one * _COARSE[season.cycle] // season.length for season, one in places.items()}
    starts = np.flatnonzero(np.diff(coarse[seasons[-1]], prepend=-1))
    means = np.add.reduceat(levels, starts) / np.diff(starts, append=len(levels))
    of_means = _best(means, {season: one[starts] for season, one in coarse.items()})
    if of_means and of_means.p_value <= max(finding.p_value, _FALSE_DISCOVERY_RATE / 2):
        finding = of_means
    return finding._replace(p_value=2 * finding.p_value)


def _best(levels: Floats, places_by_season: Mapping[Season, Rows]) -> _Finding | None:
    """Of seasons that come shortest first. A longer one must add to what a shorter one explains."""
    if len(levels) < _MIN_ROWS:
        return None
    best, errors, fitted = None, _errors(levels), 1
    for season, places in places_by_season.items():
        count = int(np.count_nonzero(np.bincount(places)))
        if count <= fitted or len(levels) < _MIN_CYCLES * count + 2:
            continue
        left = _errors(levels - _decomposed(levels, places, places.max() + 1)[0][places])
        finding = _Finding(season, _p_value(errors, left, places[-len(left) :], fitted, count))
        if best is None or finding.p_value < min(_FALSE_DISCOVERY_RATE, best.p_value if fitted == 1 else 1):
            best = finding
        if finding.p_value < _FALSE_DISCOVERY_RATE:
            errors, fitted = left, count
    return best


def _errors(levels: Floats) -> Floats:
    """The one-step errors of the best of a few simple filters, which between them suit noise, walks and trends."""
    candidates = []
    for weight in _WEIGHTS:
        errors = levels[1:] - smoothed(levels, weight)[:-1]
        errors -= errors.mean()
        earlier, later = errors[:-1], errors[1:]
        candidates.append(later - earlier * (earlier @ later) / (earlier @ earlier or 1))
    best = min(candidates, key=lambda errors: errors @ errors)
    # The rounding of an exact line has patterns of its own.
    return best if best.std() > 100 * np.spacing(np.abs(levels).max()) else np.zeros(len(best))


def _p_value(before: Floats, after: Floats, places: Rows, fitted: int, count: int) -> float:
    """An F test of the errors after `count` parameters against those after `fitted`."""
    from scipy.special import fdtrc

    before, after = _clipped(before, like=before), _clipped(after, like=before)
    rows, total, left = len(before), before @ before, after @ after
    # Akaike's final prediction error: a pattern must be worth more than estimating it costs.
    if left * (rows + count) / (rows - count) >= (1 - _MIN_GAIN) * total * (rows + fitted) / (rows - fitted):
        return 1.0
    if left == 0:
        return 0.0
    # Satterthwaite's correction: where one place holds most of the variance, as a market's open does, it alone counts.
    variances = np.bincount(places, np.square(after))
    evenness = variances.sum() ** 2 / (variances @ variances) / count
    added, spare = count - fitted, rows - count
    # Each place's variance is itself an estimate, so even equal ones look uneven.
    evenness = min(1, evenness * (1 + 2 * count / spare))
    return float(fdtrc(max(1, evenness * added), evenness * spare, (total - left) / added / (left / spare)))
