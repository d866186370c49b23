"""A run held in memory, so that any part of it can be scored at once."""

from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from leaderboard.data.steps import as_times
from leaderboard.results.run import Run
from leaderboard.scoring import diagnostics
from leaderboard.scoring.baselines import best_baseline
from leaderboard.scoring.comparisons import pair_table
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.ranking import BEST, cell_means, ranks
from leaderboard.scoring.stability import lead_table, stability_table
from leaderboard.scoring.subsets import PERIOD_METRICS, Period, Subset, cell_skills, period_cells, periods, seed_losses
from leaderboard.store import run_folder

# What a board keeps under any subset. `verdict` stays that of the whole run.
_FACTS = (
    "model",
    "status",
    "reason",
    "verdict",
    "better_overall",
    "better_at",
    "signal",
    "time_s",
    "seeds",
    "stochastic",
    "pretrained",
    "reads",
    "trust",
    "flags",
)


class Explorer:
    """The tables behind the pages. With the whole test as the subset, each is the run's own."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._intervals = lru_cache(maxsize=2)(self._intervals_of)
        self._stability = lru_cache(maxsize=32)(self._stability_of)

    def prepare(self) -> None:
        """Score the run and read its forecasts now, so that no later question waits for that."""
        _ = self.run.summary, self.periods, self.run.test_losses, self._by_seed

    @cached_property
    def periods(self) -> dict[str, Period]:
        origins = self.run.manifest.origins("test")
        return periods(np.concatenate([self.run.series[name].times[rows] for name, rows in origins.items()]))

    @staticmethod
    def metrics(subset: Subset) -> list[str]:
        """What this subset can be ranked by."""
        if subset.period:
            return [name for name in BEST if name in ("gain", "skill", *PERIOD_METRICS, "seed_sd", "time_s")]
        return [name for name in BEST if subset.whole or name != "validation_skill"]

    def board(self, subset: Subset, metric: str = "skill") -> pd.DataFrame:
        board = self.run.board(metric)
        if subset.whole:
            return board
        losses = subset.of(self.run.test_losses)
        cells = subset.cells_in(period_cells(self.run.test_panel, subset) if subset.period else self.run.cells())
        figures = pd.DataFrame(losses.skills(), index=losses.models)
        figures["seed_sd"] = self.seeds(subset).groupby("model")["skill"].std()
        # Against the baseline that is best in this part, and with a plain interval: no verdict rests on it.
        best = best_baseline(losses, self.run.manifest.suite.baselines)
        gains = (
            pair_table(losses, "all").loc[lambda pairs: pairs["against"] == best].set_index("model").filter(like="gain")
        )
        figures = figures.join(gains.reindex(losses.models, fill_value=0.0)).join(cell_means(cells))
        board = board.filter(_FACTS).join(figures, on="model")
        board.insert(0, "rank", ranks(board[metric], metric))
        return board.sort_values("rank", kind="stable", ignore_index=True)

    def seeds(self, subset: Subset) -> pd.DataFrame:
        if subset.whole:
            return self.run.seeds()
        table, losses = self._by_seed
        return table.assign(skill=subset.of(losses).skill)

    def cells(self, subset: Subset) -> pd.DataFrame:
        return cell_skills(subset.of(self.run.test_losses))

    def pairs(self, subset: Subset) -> pd.DataFrame:
        return pair_table(subset.of(self.run.test_losses), "all")

    def leads(self, subset: Subset, against: str) -> pd.DataFrame:
        return lead_table(subset.of(self.run.test_losses), against)

    def stability(self, subset: Subset, by: str) -> pd.DataFrame:
        """By `year` or `regime`, which are periods themselves: the subset's own is not applied."""
        return self._stability(replace(subset, period=None), by)

    def _stability_of(self, subset: Subset, by: str) -> pd.DataFrame:
        parts = tuple(part for part in self.run.test_panel.parts if subset.series in (None, part.series.name))
        return stability_table(replace(self.run.test_panel, parts=parts), subset.of(self.run.test_losses), by)

    def forecasts(self, model: str, subset: Subset) -> pd.DataFrame:
        """A model's forecasts with their quantiles."""
        table = subset.cells_in(self._intervals(model))
        return table[subset.holds(table["issue_time"].to_numpy())]

    def _intervals_of(self, model: str) -> pd.DataFrame:
        table = self.run.intervals(model)
        return table.assign(**{label: as_times(table[label]) for label in ("issue_time", "target_time")})

    def calibration(self, model: str, subset: Subset) -> pd.DataFrame:
        return diagnostics.calibration(self.forecasts(model, subset))

    def windows(self, model: str, series: str, period: Period | None) -> pd.DataFrame | None:
        """Under the model's first seed. None where the forecasts lead to no values of the series."""
        if not self.run.manifest.task.forecasts_change:
            return None
        table = self.forecasts(model, Subset(series, None, period))
        first = table[table["seed"] == table["seed"].min()]
        return diagnostics.windows(first, self.run.series[series], self.run.manifest.task)

    def gates(self, model: str, series: str, period: Period | None) -> pd.DataFrame | None:
        """None for a model without a gate."""
        manifest = self.run.manifest
        if model not in manifest.models:
            return None
        table = run_folder.read_table(self.run.folder, manifest.models[model].tables["test"])
        if "detail_gate" not in table:
            return None
        table = table[(table["series"] == series) & Subset(period=period).holds(table["issue_time"].to_numpy())]
        return diagnostics.gate_by_volatility(table, self.run.series[series], manifest.task)

    @cached_property
    def _by_seed(self) -> tuple[pd.DataFrame, Losses]:
        return seed_losses(self.run.test_panel)
