"""A stored run, as DataFrames and figures."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from leaderboard.data.series import Series
from leaderboard.engine import store
from leaderboard.engine.cache import replacing
from leaderboard.errors import InputError, unknown
from leaderboard.protocol.plan import PHASES, Phase
from leaderboard.protocol.table import COLUMNS
from leaderboard.scoring.board import HIGHER_IS_BETTER, Scores, score
from leaderboard.scoring.panel import Panel, make_panel

_FORMULA_START = r"^(?=[=+\-@\t\r])"


class Run:
    """One evaluation, as it stood when it was opened."""

    def __init__(self, path: str | Path) -> None:
        self.folder, manifest = store.locate(Path(path))
        self.manifest = store.read_manifest(manifest)

    def __repr__(self) -> str:
        return f"<Run of {self.manifest.suite.name} with {len(self.manifest.models)} models in {self.folder}>"

    @property
    def failures(self) -> dict[str, str]:
        """The reason of each model that failed or leaked."""
        return {name: record.reason for name, record in self.manifest.models.items() if record.reason}

    @cached_property
    def series(self) -> dict[str, Series]:
        """The observed series."""
        return store.read_series(self.folder, self.manifest)

    def forecasts(self, phase: Phase = "test") -> pd.DataFrame:
        """The forecast table of the test or the validation folds."""
        if phase not in PHASES:
            raise unknown("phase", phase, PHASES)
        names = self._scored()
        tables = [self._table(name, phase).assign(model=name) for name in names]
        table = pd.concat(tables, ignore_index=True).astype({"series": str})
        return table[[*COLUMNS, *table.columns.drop(list(COLUMNS))]]

    def export(self, to: str | Path, phase: Phase = "test") -> None:
        """Write the forecast table to a .csv or .parquet file."""
        path = Path(to)
        if path.suffix.lower() not in (".csv", ".parquet"):
            raise InputError(f"Cannot export to {path}: the name must end in .csv or .parquet.")
        table = self.forecasts(phase)
        try:
            with replacing(path) as file:
                if path.suffix.lower() == ".csv":
                    spreadsheet_safe(table).to_csv(file, index=False)
                else:
                    table.to_parquet(file, index=False)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error

    def board(self, metric: str = "skill") -> pd.DataFrame:
        """One row for each model, best first by `metric`. A model that failed or leaked has no rank."""
        if metric not in HIGHER_IS_BETTER:
            raise unknown("metric", metric, HIGHER_IS_BETTER)
        facts = pd.DataFrame(
            {
                "model": record.name,
                "status": record.status,
                "reason": record.reason,
                "time_s": record.tuning_time_s + record.test_time_s if record.status == "ok" else np.nan,
                "seeds": len(record.seeds),
                "stochastic": record.stochastic,
                "pretrained": record.pretrained,
                "trials": record.trials,
                "reads": " ".join(record.reads),
            }
            for record in self.manifest.models.values()
        )
        board = self._scores.models.merge(facts, on="model", how="right")
        board.insert(
            0, "rank", board[metric].rank(method="min", ascending=not HIGHER_IS_BETTER[metric]).astype("Int64")
        )
        return board.sort_values(["rank", "reason", "model"], key=_failures_last, ignore_index=True)

    def cells(self) -> pd.DataFrame:
        """One row for each model, series and horizon."""
        return self._scores.cells.copy()

    def panel(self, phase: Phase = "test") -> Panel:
        """The forecasts as matched arrays."""
        origins = {
            record.name: np.arange(folds[0][2], folds[-1][3])
            for record in self.manifest.series
            if (folds := record.folds[phase])
        }
        tables = ((name, self._table(name, phase)) for name in self._scored())
        return make_panel(tables, self.series, origins, self.manifest.task)

    @cached_property
    def _scores(self) -> Scores:
        return score(self.panel())

    def _scored(self) -> list[str]:
        names = [name for name, record in self.manifest.models.items() if record.status == "ok"]
        if not names:
            raise InputError(f"No model in {self.folder} has finished. Run the evaluation again to resume it.")
        return names

    def _table(self, model: str, phase: Phase) -> pd.DataFrame:
        return store.read_table(self.folder, self.manifest.models[model].tables[phase])


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    safe = {}
    for label in table.select_dtypes(["object", "string"]):
        texts = pd.Series(table[label].dropna().unique(), dtype=str)
        safe[label] = table[label].map(
            dict(zip(texts, texts.str.replace(_FORMULA_START, "'", regex=True), strict=True))
        )
    return table.assign(**safe)


def _failures_last(column: pd.Series) -> pd.Series:
    return column.notna() if column.name == "reason" else column
