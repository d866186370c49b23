"""Paired tests that a single run does not offer. They are the board's own tests, on other losses."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from leaderboard import Run
from leaderboard.arrays import Floats
from leaderboard.scoring.comparisons import pair_table
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.standard_errors import SIZE, LongRunVariance

ALL = "all"


def pairs(run: Run) -> pd.DataFrame:
    """Every pair of a run's models, at each horizon and at `all`."""
    return pd.concat([run.pairs("horizon"), run.pairs().assign(horizon=ALL)], ignore_index=True)


def pairs_of(losses: Losses) -> pd.DataFrame:
    """The same from losses."""
    return pd.concat([pair_table(losses, "horizon"), pair_table(losses, ALL).assign(horizon=ALL)], ignore_index=True)


def across(entries: Mapping[str, tuple[Run, str]]) -> Losses:
    """The losses of models from different runs on the same rows, each under a name of its own."""
    each = [run.test_losses.among([model]) for run, model in entries.values()]
    parts = []
    for same in zip(*(losses.parts for losses in each), strict=True):
        if not all(np.array_equal(part.zero, same[0].zero) for part in same):
            raise ValueError(f"the runs do not score the same outcomes of {same[0].name}")
        parts.append(replace(same[0], values=np.concatenate([part.values for part in same])))
    return replace(each[0], models=tuple(entries), parts=tuple(parts))


def over_seeds(run: Run, model: str, against: str) -> dict[str, float]:
    """The gain of a pair with the seed as the only chance: Student's test on the log losses under each seed."""
    logs = np.log1p(-run.seeds().pivot(index="seed", columns="model", values="skill"))
    test = stats.ttest_rel(logs[model], logs[against])
    low, high = test.confidence_interval(1 - SIZE)
    gaps = logs[model] - logs[against]
    gains = {"gain": -np.expm1(gaps.mean()), "gain_low": -np.expm1(high), "gain_high": -np.expm1(low)}
    return gains | {"p_value": test.pvalue, "seeds": len(gaps), "seeds_ahead": int((gaps < 0).sum())}


def mean_over_dates(label: str, long_run: LongRunVariance, values: Sequence[Floats]) -> dict[str, float]:
    """The mean over series of a figure's mean over origins, with its 95% interval."""
    terms = long_run.terms([one[:, None] for one in values]) / len(values)
    mean, margin = float(terms.sum()), long_run.critical(SIZE / 2) * float(long_run.error(terms)[0])
    return {label: mean, f"{label}_low": mean - margin, f"{label}_high": mean + margin}


def as_penalty(table: pd.DataFrame) -> pd.DataFrame:
    """With how much more loss `against` has than `model`, as a share of the latter's: papers' way to say a gain."""
    return table.assign(**{f"penalty{end}": 1 / (1 - table[f"gain{end}"]) - 1 for end in ("", "_low", "_high")})
