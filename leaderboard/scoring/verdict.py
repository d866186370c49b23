"""Does a model beat every naive baseline, over all horizons or at some, and does it carry a signal?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from leaderboard.arrays import Floats
from leaderboard.protocol.skill import MIN_PANEL
from leaderboard.scoring.baselines import best_baseline
from leaderboard.scoring.comparisons import PairwiseTests, differences
from leaderboard.scoring.cross_signals import cross_signal_p_values
from leaderboard.scoring.dependence import effective_tests
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.panel import Panel
from leaderboard.scoring.signals import by_date, series_products, signal_scores, tested_horizons
from leaderboard.scoring.standard_errors import SIZE

# Of the false-alarm rate, half goes to the test over all horizons, and half to those at single horizons.
SCOPE_SIZE = SIZE / 2
# A useless model must also out-run the baselines' noise to be `better`, so those tests leave most of theirs unspent.
SIGNAL_SIZE = 0.6 * SIZE
_MIX = "each series' own baseline"


@dataclass(frozen=True)
class ModelVerdicts:
    """A row for each model, and what the tests allowed for."""

    table: pd.DataFrame
    best_baseline: str
    reference: str  # what the gains are measured against: the best baseline, or each series' own if that is better
    configurations: int
    independent: float  # how many independent tries those are worth


def judge(
    panel: Panel,
    losses: Losses,
    baselines: Sequence[str],
    tried: int = 0,
    seed_errors: Mapping[str, float] | None = None,
    by_series: Mapping[str, str] | None = None,
) -> ModelVerdicts:
    """The verdict on each model of `losses`. docs/methods/verdicts.md gives the rules.

    `tried` counts the configurations ever scored on these rows, on the board or not. `seed_errors` widen the tests,
    so that no verdict rests on one odd seed. `by_series` names each series' own best baseline, if those differ.
    """
    models, best = losses.models, best_baseline(losses, baselines)
    rivals = ~np.isin(models, baselines)
    unseen, judged = max(0, tried - int(rivals.sum())), rivals & (set(baselines) <= set(models))
    if by_series and len(set(by_series.values())) > 1:
        # Or a model that only knew which baseline suits each series would beat every one of them.
        losses = losses.with_mix(_MIX, by_series)
    errors = np.array([(seed_errors or {}).get(model, 0.0) for model in losses.models])
    naive = np.isin(losses.models, [*baselines, _MIX])
    reference = best_baseline(losses, [*baselines, _MIX])
    whole = _Contest(losses, naive, reference, errors, unseen)
    single = [_Contest(losses.at_horizon(h), naive, reference, errors, unseen) for h in losses.horizons]
    at_horizons = _horizon_p_values(whole, single)
    low, high = whole.bounds()
    shown = slice(len(models))
    overall = np.where(judged, whole.p_values()[shown], np.nan)
    p_values = np.where(judged, np.fmin.reduce([overall, *at_horizons[:, shown]]), np.nan)
    p_signals = np.full(len(models), np.nan)
    if judged.any():
        p_signals[judged] = signal_p_values(panel, losses, baselines, np.array(models)[judged].tolist(), unseen)
    better = p_values <= SIZE
    won = (at_horizons[:, shown] <= SIZE).T & better[:, None]
    gains = -np.expm1(-np.array([one.gaps.gap[shown][:, naive].min(axis=1, initial=np.inf) for one in single]).T)
    columns = {
        "model": models,
        "gain": -np.expm1(-whole.gaps.gap[shown, whole.best]),
        "gain_low": -np.expm1(-low[shown]),
        "gain_high": -np.expm1(-high[shown]),
        "verdict": np.select([~rivals, better, high[shown] < 0], ["baseline", "better", "worse"], "tied"),
        "better_overall": overall <= SIZE,
        "better_at": [np.array(losses.horizons)[at].tolist() for at in won],
        "gain_at": [own[at].tolist() for own, at in zip(gains, won, strict=True)],
        "signal": better | (p_signals <= SIZE),
        "p_value": p_values,
        "signal_p_value": p_signals,
        "rests_on": pd.Series(whole.deciding_series()[shown], dtype=object).where(judged & ~better, None),
    }
    return ModelVerdicts(pd.DataFrame(columns), best, reference, max(unseen + int(rivals.sum()), 1), whole.independent)


def signal_p_values(
    panel: Panel, losses: Losses, baselines: Sequence[str], models: Sequence[str], unseen: float
) -> Floats:
    """For each model, the chance of so clear a signal in any of the configurations tried, were none real."""
    if losses.shocks and losses.testable:
        best = best_baseline(losses, baselines)
        p_values, tests = cross_signal_p_values(panel, losses.shocks.moves, best, baselines, models)
        return np.asarray((p_values * (tests + unseen) * SIZE / SIGNAL_SIZE).clip(max=1))
    if not losses.cells or losses.few_origins:
        return np.full(len(models), np.nan)
    products = [series_products(panel.parts[index], panel.task, baselines, models) for index in losses.counted]
    chances = []
    for scope, share in zip(zip(*products, strict=True), tested_horizons(panel.task).values(), strict=True):
        tries = effective_tests(by_date(scope), SIGNAL_SIZE * share) + unseen
        chances.append(ndtr(-signal_scores(scope)) * tries * SIZE / (SIGNAL_SIZE * share))
    return np.asarray(np.min(chances, axis=0).clip(max=1))


class _Contest:
    """Every model against every baseline, over some cells. To be ahead of all is no likelier than of the best."""

    def __init__(self, losses: Losses, naive: NDArray[np.bool_], best: str, seed_errors: Floats, unseen: int) -> None:
        self.losses, self._naive, self.best = losses, naive, losses.models.index(best)
        self.gaps = PairwiseTests(losses, seed_errors)
        self.leads = np.nan_to_num(losses.sample[:, [self.best]] - losses.sample)
        self.independent = effective_tests(self.leads[:, ~naive], SCOPE_SIZE) + unseen
        count = len(losses.counted)
        self._is_panel, self._others = count >= MIN_PANEL, np.sqrt(count / max(count - 1, 1))
        self._by_series = differences(losses.by_series)  # series × models × models

    def p_values(self, tests: Floats | float = 1.0) -> Floats:
        """On the scale on which 0.05 wins, where this is one of so many tests."""
        return np.asarray(np.maximum(self._p_with_all() * tests, self._p_without_best()).clip(max=1))

    def bounds(self) -> tuple[Floats, Floats]:
        """The interval of each model's gap to the truly best baseline. It leaves out 0 just where a test is passed."""
        gaps, chance = self.gaps, SCOPE_SIZE / self.independent
        low, high = gaps.gap - gaps.margin(chance), gaps.gap + gaps.margin(chance / max(self._naive.sum(), 1))
        if self._is_panel:
            margin = gaps.margin(SIZE) * self._others
            low = np.where(low > 0, np.minimum(low, self._without(self._by_series.max(axis=0)) - margin), low)
            high = np.where(high < 0, np.maximum(high, self._without(self._by_series.min(axis=0)) + margin), high)
        # A baseline, and a model that only repeats one, is set against the best alone.
        against = ~gaps.identical[:, self._naive].any(axis=1, keepdims=True) & self._naive
        against[:, self.best] = True
        lowest, highest = (
            np.where(gaps.identical, 0, bound).min(axis=1, where=against, initial=np.inf) for bound in (low, high)
        )
        return np.where(self.losses.testable, lowest, np.nan), np.where(self.losses.testable, highest, np.nan)

    def deciding_series(self) -> list[str | None]:
        """For a model that would win but for the rule that no one series decides, that series."""
        decided = (self._p_with_all() <= SIZE) & (self._p_without_best() > SIZE)
        places = self.losses.counted[self._by_series[..., self.best].argmax(axis=0)]
        return [self.losses.parts[place].name if one else None for place, one in zip(places, decided, strict=True)]

    def _p_with_all(self) -> Floats:
        return np.asarray(
            self.gaps.p_ahead[:, self._naive].max(axis=1, initial=0) * self.independent * SIZE / SCOPE_SIZE
        )

    def _p_without_best(self) -> Floats:
        """A lead in a panel must still show, in a plain test, without the series that gives most of it."""
        if not self._is_panel:
            return np.zeros(len(self.gaps.gap))
        chances = self.gaps.p_above(self._without(self._by_series.max(axis=0)) / self._others)
        return np.asarray(chances[:, self._naive].max(axis=1, initial=0))

    def _without(self, share: Floats) -> Floats:
        return np.asarray((self.gaps.gap - share) * self._others**2)


def _horizon_p_values(whole: _Contest, contests: Sequence[_Contest]) -> Floats:
    """Horizons × models, each allowing for the other horizons as far as they differ."""
    leads = np.zeros((len(whole.leads[0]), len(whole.leads), len(contests)))  # models × dates × horizons
    for column, contest in enumerate(contests):
        if contest.losses.cells:
            dates = whole.losses.long_run.dates, contest.losses.long_run.dates
            leads[:, slice(None) if whole.losses.few_origins else np.searchsorted(*dates), column] = contest.leads.T
    tests = np.array([effective_tests(own, SCOPE_SIZE / whole.independent) for own in leads])
    return np.array([contest.p_values(tests) for contest in contests])
