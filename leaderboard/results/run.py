"""One evaluation. The statistics are imported only when a score is not stored."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from leaderboard.data.series import Series
from leaderboard.errors import InputError, unknown
from leaderboard.live.log import Log
from leaderboard.live.record import LiveRecord, live_record
from leaderboard.protocol.table import COLUMNS
from leaderboard.results.cautions import cautions_of, overlap_cautions
from leaderboard.results.export import is_export, write_table
from leaderboard.results.facts import facts
from leaderboard.results.stored import StoredScores
from leaderboard.scoring.answer import Verdict
from leaderboard.scoring.panel import Panel, make_panel
from leaderboard.scoring.ranking import metric_named, ranks
from leaderboard.store import run_folder
from leaderboard.submissions import storage
from leaderboard.submissions.grid import Grid
from leaderboard.suites.plan import PHASES, Phase

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from leaderboard.scoring.losses import Losses

PAIRS_BY = ("all", "horizon", "series", "cell")
STABILITY_BY = ("year", "regime", "series", "horizon", "held-out")
_COUNTS = ("tie_group", "validation_rank", "cells_won", "cells_won_all_seeds", "trials")


class Run:
    """One evaluation, as it stood when it was opened. docs/methods/metrics.md defines every column."""

    def __init__(self, path: str | Path) -> None:
        self.folder, manifest = run_folder.locate(Path(path))
        self.manifest = run_folder.read_manifest(manifest)
        self._kept = storage.folders(self.folder)
        self._submitted_tables: dict[str, pd.DataFrame] = {}

    @classmethod
    def of(cls, run: "Run | str | Path") -> "Run":
        return run if isinstance(run, Run) else cls(run)

    def __repr__(self) -> str:
        return f"<Run of {self.manifest.suite.name} with {len(self.manifest.models)} models in {self.folder}>"

    @property
    def failures(self) -> dict[str, str]:
        """The reason of each model that failed or leaked."""
        return {name: record.reason for name, record in self.manifest.models.items() if record.reason}

    @cached_property
    def series(self) -> dict[str, Series]:
        """The observed series."""
        return run_folder.read_series(self.folder, self.manifest)

    @cached_property
    def grid(self) -> Grid:
        """The test rows, which a submission must fill."""
        manifest = self.manifest
        adjusted = run_folder.read_quotes(self.folder, manifest).keys()
        return Grid(manifest.suite.name, manifest.task, self.series, manifest.origins("test"), adjusted)

    @cached_property
    def submissions(self) -> dict[str, storage.StoredSubmission]:
        """Each submitted entry by its name on the board, with those that no longer match the run."""
        models = {*self.manifest.line_up, *self.manifest.models}
        return storage.entries(self._kept, self.grid, models) if self._kept else {}

    def forecasts(self, phase: Phase = "test") -> pd.DataFrame:
        """The forecast table of the test or the validation folds."""
        tables = [self._table(name, phase).assign(model=name) for name in self._scored(phase)]
        table = pd.concat(tables, ignore_index=True).astype({"series": str})
        return table[[*COLUMNS, *table.columns.drop(list(COLUMNS))]]

    def export(self, to: str | Path, phase: Phase = "test") -> None:
        """Write the forecast table to a .csv or .parquet file, which must be new or an earlier export."""
        if Path(to).is_file() and not is_export(Path(to)):
            raise InputError(f"{to} exists, and is not an earlier export. Choose another name.")
        write_table(self.forecasts(phase), Path(to))

    def panel(self, phase: Phase = "test", models: Sequence[str] | None = None) -> Panel:
        """The forecasts as matched arrays: by default, of every model that has any in this phase."""
        names = self._scored(phase) if models is None else [self._known(name, phase) for name in models]
        tables = ((name, self._table(name, phase)) for name in names)
        panel = make_panel(tables, self.series, self.manifest.origins(phase), self.manifest.task)
        return replace(panel, submitted=tuple(name for name in names if name in self.submissions))

    @cached_property
    def answer(self) -> Verdict:
        """Whether anything beats the naive baselines: the case, who leads and by how much, and the words."""
        for name in (name for name in self.manifest.suite.baselines if name in self.failures):
            cause = f"The baseline {name} {self.manifest.models[name].status}, so no model can be compared with it."
            return Verdict("unavailable", "No verdict.", f"{cause} Mend it or take it out, and evaluate again.")
        answer = TypeAdapter(Verdict).validate_json(self._score("summary")["answer"][0])
        claimed = answer.winners or answer.signals
        return replace(answer, cautions=tuple(self.cautions(claimed))) if claimed else answer

    def cautions(self, models: Sequence[str]) -> list[str]:
        """What any claim about these models must say too, such as that a covariate which they read is suspicious."""
        warnings, winners = self._score("warnings"), self._score("models").query("verdict == 'better'")["model"]
        # Of several winners, that one of them won in a short spell changes nothing.
        own = warnings[warnings["model"].isin({*models[:1]} & {*winners})]
        return [*cautions_of(self, models), *own["text"]]

    @property
    def verdict(self) -> str:
        """The `answer` in words."""
        return str(self.answer)

    @property
    def summary(self) -> dict[str, Any]:
        """The verdict, and the figures of the whole run that stand behind it."""
        return {"verdict": self.verdict, **self._score("summary").drop(columns="answer").to_dict("records")[0]}

    @property
    def warnings(self) -> list[str]:
        """Sentences about figures that are easy to misread."""
        return [*overlap_cautions(self.manifest), *self._score("warnings")["text"]]

    def board(self, metric: str = "skill") -> pd.DataFrame:
        """One row for each model, best first by `metric`. A model that failed or leaked has no rank."""
        metric = metric_named(metric)
        board = self._score("models").merge(facts(self.manifest, self.submissions), on="model", how="right")
        board = board.astype({"own_quantiles": "boolean", **dict.fromkeys(_COUNTS, "Int64")})
        board[["better_overall", "signal"]] = board[["better_overall", "signal"]].eq(True)
        board["better_at"] = [tuple(map(int, at)) if np.ndim(at) else () for at in board["better_at"]]
        board.insert(0, "rank", ranks(board[metric], metric))
        return board.sort_values(["rank", "reason", "model"], key=_failures_last, ignore_index=True)

    def cells(self) -> pd.DataFrame:
        """One row for each model, series and horizon."""
        return self._score("cells")

    def seeds(self) -> pd.DataFrame:
        """One row for each model and seed: its skill, its rank under that seed, and the cells that it won."""
        return self._score("seeds")

    def pairs(self, by: str = "all") -> pd.DataFrame:
        """Each model tested against each other one: over `all` cells, or by `horizon`, `series` or `cell`."""
        if by not in PAIRS_BY:
            raise unknown("grouping of pairs", by, PAIRS_BY)

        def compute() -> pd.DataFrame:
            from leaderboard.scoring.comparisons import pair_table

            return pair_table(self.test_losses, by)

        return self._further(f"pairs-{by}", compute)

    def stability(self, by: str = "year") -> pd.DataFrame:
        """Each model's skill, with its interval, by `year`, volatility `regime`, `series`, `horizon` or `held-out`."""
        if by not in STABILITY_BY:
            raise unknown("grouping of skill", by, STABILITY_BY)

        def compute() -> pd.DataFrame:
            from leaderboard.scoring.stability import stability_table

            return stability_table(self.test_panel, self.test_losses, by, self.manifest.suite.held_out)

        return self._further(f"stability-{by}", compute)

    def leads(self, against: str | None = None) -> pd.DataFrame:
        """Each model's cumulative loss difference over time, against one model: by default the best baseline."""
        from leaderboard.scoring.baselines import best_baseline
        from leaderboard.scoring.stability import lead_table

        losses = self.test_losses
        return lead_table(losses, self._known(against or best_baseline(losses, self.manifest.suite.baselines)))

    def intervals(self, model: str) -> pd.DataFrame:
        """A model's test forecasts with their quantiles: its own, or else made from its earlier errors."""
        from leaderboard.scoring.quantile_scores import quantile_table

        if self._known(model) not in self.submissions:
            return quantile_table(self.panel("test", [model]), self.panel("validation", [model]), model)
        # An entry that repeats a model borrows its validation errors, and only one with the same MAE can be that.
        errors = self.cells().pivot(index=["series", "horizon"], columns="model", values="mae")
        alike = [name for name in self._scored("validation") if np.isclose(errors[name], errors[model], 1e-9, 0).any()]
        return quantile_table(self.panel("test", [*alike, model]), self.panel("validation", alike), model)

    def live(self) -> LiveRecord:
        """The record of the forecasts that `leaderboard forecast` has logged here, as it stands now."""
        return live_record(Log.read(self.folder))

    def plot(self) -> "Figure":
        """Each model's skill with its 95% interval, and a dot for each seed."""
        from leaderboard.results.plots.board import skill_figure

        return skill_figure(self.board(), self.seeds())

    @cached_property
    def _stored(self) -> StoredScores:
        checksums = {name: None if one.reason else one.checksum for name, one in self.submissions.items()}
        return StoredScores(self.folder, self.manifest, checksums)

    @cached_property
    def test_panel(self) -> Panel:
        return self.panel()

    @cached_property
    def test_losses(self) -> "Losses":
        from leaderboard.scoring.losses import Losses

        return Losses.of(self.test_panel)

    def _score(self, name: str) -> pd.DataFrame:
        def compute() -> dict[str, pd.DataFrame]:
            from leaderboard.scoring.board import score

            suite, tried = self.manifest.suite, self.manifest.configurations_tried
            unmatched = sum(bool(entry.reason) for entry in self.submissions.values())
            return score(self.test_panel, self.panel("validation"), suite.baselines, tried, unmatched)

        return self._stored.get(name, compute)

    def _further(self, name: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        return self._stored.get(name, lambda: {name: compute()})

    def _scored(self, phase: Phase = "test") -> list[str]:
        names = [name for name, record in self.manifest.models.items() if record.status == "ok"]
        if not names:
            raise InputError(f"No model in {self.folder} has finished. Run the evaluation again to resume it.")
        return names + [name for name, entry in self.submissions.items() if phase == "test" and not entry.reason]

    def _known(self, model: str, phase: Phase = "test") -> str:
        if model not in self._scored(phase):
            raise unknown("scored model", model, self._scored(phase))
        return model

    def _table(self, model: str, phase: Phase) -> pd.DataFrame:
        if phase not in PHASES:
            raise unknown("phase", phase, PHASES)
        if model in self.submissions:
            if model not in self._submitted_tables:
                self._submitted_tables[model] = self.submissions[model].table(self.grid)
            return self._submitted_tables[model]
        return run_folder.read_table(self.folder, self.manifest.models[model].tables[phase])


def _failures_last(column: pd.Series) -> pd.Series:
    return column.notna() if column.name == "reason" else column
