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
from leaderboard.data.steps import are_steps, with_step_numbers
from leaderboard.errors import InputError, unknown
from leaderboard.live.log import Log
from leaderboard.live.record import LiveRecord, live_record
from leaderboard.protocol.table import COLUMNS
from leaderboard.results.cautions import cautions_of, overlap_cautions
from leaderboard.results.export import is_export, write_table
from leaderboard.results.facts import facts
from leaderboard.results.levels import with_levels
from leaderboard.results.stored import StoredScores
from leaderboard.scoring.answer import Verdict
from leaderboard.scoring.panel import PANEL_COLUMNS, Panel, make_panel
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
    """A stored evaluation, as it stood when it was opened: its verdict, scores and forecasts.

    `evaluate` and `load` return one. Skill is the share of loss saved against forecasting no change, and gain is the
    share saved against the best naive baseline: 0.02 is 2%. docs/methods/metrics.md defines every column.

    Parameters
    ----------
    path : str or Path
        The folder that `evaluate` wrote, or one of the replaced boards under its `earlier/`.

    Attributes
    ----------
    folder : Path
        The run's folder.
    manifest : Manifest
        How it was made: the suite, the folds, and each model's parameters and status.

    Examples
    --------
    Start with the answer and the board:

    >>> import leaderboard
    >>> run = leaderboard.evaluate("planted-signal", "ridge", budget="quick", progress=False)
    >>> print(run.verdict)
    ridge beats every naive baseline...
    >>> run.board()[["rank", "model", "gain", "verdict"]].head(2).round(2)
       rank  model  gain   verdict
    0     1  ridge  0.16    better
    1     2   zero  0.00  baseline
    >>> run.cautions(["ridge"])
    []
    >>> figure = run.plot()

    Then ask whether the lead is real, and where it comes from:

    >>> run.pairs().query("model == 'ridge' and against == 'zero'")["result"].tolist()
    ['better']
    >>> by_series_and_horizon, by_seed = run.cells(), run.seeds()
    >>> by_year, over_time = run.stability("year"), run.leads(against="zero")

    Or take the forecasts themselves:

    >>> run.forecasts()[["series", "issue_time", "horizon", "target_time"]].head(2)
          series issue_time  horizon target_time
    0  planted-1 2015-06-15        1  2015-06-16
    1  planted-1 2015-06-15        3  2015-06-18
    >>> with_quantiles, as_arrays = run.intervals("ridge"), run.panel("validation", ["ridge"])
    >>> run.export("forecasts.parquet")
    >>> made_since = run.live().forecasts
    """

    def __init__(self, path: str | Path) -> None:
        self.folder, manifest = run_folder.locate(Path(path))
        self.manifest = run_folder.read_manifest(manifest)
        self._kept = storage.folders(self.folder)
        self._submitted_tables: dict[str, pd.DataFrame] = {}

    @classmethod
    def of(cls, run: "Run | str | Path") -> "Run":
        """Take a run or its folder alike.

        Parameters
        ----------
        run : Run, str or Path
            A run, or its folder.

        Returns
        -------
        Run
            The same run if it is one, and otherwise the folder opened.

        Examples
        --------
        >>> import leaderboard
        >>> run = leaderboard.evaluate("planted-signal", "ridge", budget="quick", progress=False)
        >>> leaderboard.Run.of(run) is run
        True
        """
        return run if isinstance(run, Run) else cls(run)

    def __repr__(self) -> str:
        return f"<Run of {self.manifest.suite.name} with {len(self.manifest.models)} models in {self.folder}>"

    @property
    def failures(self) -> dict[str, str]:
        """For each model that failed or leaked, by name, the reason."""
        return {name: record.reason for name, record in self.manifest.models.items() if record.reason}

    @cached_property
    def series(self) -> dict[str, Series]:
        """The observed series, by name."""
        return run_folder.read_series(self.folder, self.manifest)

    @property
    def has_steps(self) -> bool:
        """Whether the rows are numbered steps, and not dated. The times in its tables are then whole numbers."""
        return are_steps(np.array(next(iter(self.manifest.test_periods.values())), "datetime64[ns]"))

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
        """Give every forecast of every model, beside its outcome.

        Parameters
        ----------
        phase : {"test", "validation"}, default "test"
            The rows that the board scores, or the earlier ones on which the models were tuned.

        Returns
        -------
        DataFrame
            One row for each `model`, `series`, `seed`, `issue_time` and `horizon`, with its `target_time`. `forecast`
            and `actual` are changes of the transformed value. A model's own quantiles are in `q0.025` to `q0.975`.
            `forecast_level` and `actual_level` are in the data's own units; of returns, their sum over the horizon.
        """
        tables = [self._table(name, phase).assign(model=name) for name in self._scored(phase)]
        table = pd.concat(tables, ignore_index=True).astype({"series": str})
        if self.manifest.task.forecasts_change:
            quotes = run_folder.read_quotes(self.folder, self.manifest)
            table = with_levels(table, self.series, quotes, self.manifest.task.transform)
        return with_step_numbers(table[[*COLUMNS, *table.columns.drop(list(COLUMNS))]])

    def export(self, to: str | Path, phase: Phase = "test") -> None:
        """Write the table of `forecasts` to a file.

        Parameters
        ----------
        to : str or Path
            A .csv or .parquet file, which must be new or an earlier export.
        phase : {"test", "validation"}, default "test"
            Which forecasts to write.
        """
        if Path(to).is_file() and not is_export(Path(to)):
            raise InputError(f"{to} exists, and is not an earlier export. Choose another name.")
        write_table(self.forecasts(phase), Path(to))

    def panel(self, phase: Phase = "test", models: Sequence[str] | None = None) -> Panel:
        """Give the forecasts as matched arrays, in the form that the scores are computed from.

        Parameters
        ----------
        phase : {"test", "validation"}, default "test"
            Which forecasts to give.
        models : list of str, optional
            By default, every model that has forecasts in this phase.

        Returns
        -------
        Panel
            Its `parts` have, for each series, the `actual` outcomes as origins × horizons, and each model's
            `forecasts` as seeds × origins × horizons.
        """
        names = self._scored(phase) if models is None else [self._known(name, phase) for name in models]
        tables = ((name, self._table(name, phase, PANEL_COLUMNS)) for name in names)
        panel = make_panel(tables, self.series, self.manifest.origins(phase), self.manifest.task)
        return replace(panel, submitted=tuple(name for name in names if name in self.submissions))

    @cached_property
    def answer(self) -> Verdict:
        """Whether anything beats the naive baselines, as a `Verdict`: who leads, by how much, and the words."""
        for name in (name for name in self.manifest.suite.baselines if name in self.failures):
            cause = f"The baseline {name} {self.manifest.models[name].status}, so no model can be compared with it."
            return Verdict("unavailable", "No verdict.", f"{cause} Mend it or take it out, and evaluate again.")
        answer = TypeAdapter(Verdict).validate_json(self._score("summary")["answer"][0])
        claimed = answer.winners or answer.signals
        return replace(answer, cautions=tuple(self.cautions(claimed))) if claimed else answer

    def cautions(self, models: Sequence[str]) -> list[str]:
        """Say what any claim about some models must say too, such as that a covariate which they read is suspicious.

        Parameters
        ----------
        models : list of str
            Their names, the leader first.

        Returns
        -------
        list of str
            Sentences, of which there may be none.
        """
        warnings = self._score("warnings").query("kind == 'caution'")
        # Of several winners, that one besides the leader won in a short spell changes nothing.
        own = warnings[warnings["model"].isna() | warnings["model"].isin(models[:1])]
        return [*cautions_of(self, models), *own["text"]]

    @property
    def verdict(self) -> str:
        """Whether anything beats the naive baselines, in words. `answer` has the same for a program to read."""
        return str(self.answer)

    @property
    def summary(self) -> dict[str, Any]:
        """The `verdict`, with figures of the whole run such as `best_baseline` and `configurations_tried`."""
        return {"verdict": self.verdict, **self._score("summary").drop(columns="answer").to_dict("records")[0]}

    @property
    def warnings(self) -> list[str]:
        """Sentences about figures that are easy to misread."""
        return [*overlap_cautions(self.manifest), *self._score("warnings")["text"]]

    @property
    def minor_warnings(self) -> list[str]:
        """Those of the `warnings` that do not bear on the answer."""
        return list(self._score("warnings").query("kind == 'detail'")["text"])

    def board(self, metric: str = "skill") -> pd.DataFrame:
        """Rank the models.

        Parameters
        ----------
        metric : str, default "skill"
            The column to rank by, such as `gain`, `mae`, `rmse`, `direction` or `crps`.

        Returns
        -------
        DataFrame
            One row for each `model`, best first, with its `rank`, its `skill`, its `gain` with the interval `gain_low`
            to `gain_high`, its `verdict` (`better`, `tied`, `worse` or `baseline`) and every other metric. A model
            that failed or leaked has a `reason` and no rank.
        """
        metric = metric_named(metric)
        board = self._score("models").merge(facts(self.manifest, self.submissions), on="model", how="right")
        board = board.astype({"own_quantiles": "boolean", **dict.fromkeys(_COUNTS, "Int64")})
        board[["better_overall", "signal"]] = board[["better_overall", "signal"]].eq(True)
        for label in ("better_at", "gain_at"):
            board[label] = [tuple(np.asarray(at).tolist()) if np.ndim(at) else () for at in board[label]]
        board.insert(0, "rank", ranks(board[metric], metric))
        return board.sort_values(["rank", "reason", "model"], key=_failures_last, ignore_index=True)

    def cells(self) -> pd.DataFrame:
        """Score each series at each horizon.

        Returns
        -------
        DataFrame
            One row for each `model`, `series` and `horizon`, with its `skill` and every other metric over `n` origins.
        """
        return self._score("cells")

    def seeds(self) -> pd.DataFrame:
        """Score each seed alone, to show whether a result rests on a lucky one.

        Returns
        -------
        DataFrame
            One row for each `model` and `seed`: its `skill`, its `rank` under that seed, and `cells_won`, the number
            of pairs of a series and a horizon in which its loss is below every baseline's.
        """
        return self._score("seeds")

    def pairs(self, by: str = "all") -> pd.DataFrame:
        """Test each model against each other one, with the Diebold-Mariano test.

        Parameters
        ----------
        by : {"all", "horizon", "series", "cell"}, default "all"
            One test over everything, or one for each horizon, each series, or each series at each horizon.

        Returns
        -------
        DataFrame
            One row for each `model`, `against` and group: the `gain` with its interval, the `statistic`, the `p_value`
            and the `result`. Unlike the board's verdict, these do not allow for the number of tests.
        """
        if by not in PAIRS_BY:
            raise unknown("grouping of pairs", by, PAIRS_BY)

        def compute() -> pd.DataFrame:
            from leaderboard.scoring.comparisons import pair_table

            return pair_table(self.test_losses, by)

        return self._further(f"pairs-{by}", compute)

    def stability(self, by: str = "year") -> pd.DataFrame:
        """Score parts of the test apart, to show when and where a model worked.

        Parameters
        ----------
        by : {"year", "regime", "series", "horizon", "held-out"}, default "year"
            How to divide the test. A regime is calm, normal or turbulent, by the volatility at the origin. `held-out`
            sets apart the series that pooled models did not learn from.

        Returns
        -------
        DataFrame
            One row for each `model` and part: its `skill`, with the 95% interval `skill_low` to `skill_high`.
        """
        if by not in STABILITY_BY:
            raise unknown("grouping of skill", by, STABILITY_BY)
        if by == "year" and self.has_steps:
            raise InputError("The rows are numbered steps, with no year. Divide them by regime, series or horizon.")

        def compute() -> pd.DataFrame:
            from leaderboard.scoring.stability import stability_table

            return stability_table(self.test_panel, self.test_losses, by, self.manifest.suite.held_out)

        return self._further(f"stability-{by}", compute)

    def leads(self, against: str | None = None) -> pd.DataFrame:
        """Follow each model's lead over one model through the test.

        Parameters
        ----------
        against : str, optional
            The model to compare with. By default, the best naive baseline.

        Returns
        -------
        DataFrame
            One row for each `model` and `time`. `lead` is the loss saved up to then, as a share of the whole loss of
            the model in `against`.
        """
        from leaderboard.scoring.baselines import best_baseline
        from leaderboard.scoring.stability import lead_table

        losses = self.test_losses
        against = self._known(against or best_baseline(losses, self.manifest.suite.baselines))
        return with_step_numbers(lead_table(losses, against))

    def intervals(self, model: str) -> pd.DataFrame:
        """Give a model's test forecasts with their quantiles: its own, or else made from its earlier errors.

        Parameters
        ----------
        model : str
            Its name on the board.

        Returns
        -------
        DataFrame
            Its rows of `forecasts`, with 13 quantiles of the change, from `q0.025` to `q0.975`.
        """
        from leaderboard.scoring.quantile_scores import quantile_table

        earlier = [model]
        if self._known(model) in self.submissions:
            # An entry that repeats a model borrows its validation errors, and only one with the same MAE can be that.
            mae = self.cells().pivot(index=["series", "horizon"], columns="model", values="mae")
            earlier = [name for name in self._scored("validation") if np.isclose(mae[name], mae[model], 1e-9, 0).any()]
        test = self.panel("test", list(dict.fromkeys([*earlier, model])))
        return with_step_numbers(quantile_table(test, self.panel("validation", earlier), model))

    def live(self) -> LiveRecord:
        """Score the forecasts of the real future that `forecast` has logged in this folder.

        Returns
        -------
        LiveRecord
            The record as it stands now. Its tables are empty if nothing was logged.
        """
        return live_record(Log.read(self.folder))

    def plot(self) -> "Figure":
        """Draw each model's skill with its 95% interval, and a dot for each seed.

        Returns
        -------
        plotly.graph_objects.Figure
            Call its `show` to see it.
        """
        from leaderboard.results.plots.board import skill_figure

        return skill_figure(self.board(), self.seeds())

    @cached_property
    def _stored(self) -> StoredScores:
        checksums = {name: None if one.reason else one.checksum for name, one in self.submissions.items()}
        return StoredScores(self.folder, self.manifest, checksums)

    @cached_property
    def test_panel(self) -> Panel:
        """The `panel` of all test forecasts, built once."""
        return self.panel()

    @cached_property
    def test_losses(self) -> "Losses":
        """The losses of `test_panel`, which the comparisons share."""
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

    def _table(self, model: str, phase: Phase, columns: Sequence[str] | None = None) -> pd.DataFrame:
        if phase not in PHASES:
            raise unknown("phase", phase, PHASES)
        if model in self.submissions:
            if model not in self._submitted_tables:
                self._submitted_tables[model] = self.submissions[model].table(self.grid)
            return self._submitted_tables[model]
        return run_folder.read_table(self.folder, self.manifest.models[model].tables[phase], columns)


def _failures_last(column: pd.Series) -> pd.Series:
    return column.notna() if column.name == "reason" else column
