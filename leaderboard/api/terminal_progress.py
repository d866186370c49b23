"""Progress on standard error: bars in a terminal, and plain lines in a log."""

import time
from collections.abc import Sequence
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn
from rich.table import Column

from leaderboard.engine.progress import ProgressObserver
from leaderboard.suites.plan import Plan

_LOG_EVERY_S = 20


def observer_for(progress: bool) -> ProgressObserver:
    """The observer that the keyword `progress` asks for."""
    return TerminalProgress() if progress else ProgressObserver()


class TerminalProgress(ProgressObserver):
    """Shows each model's share of its fits, and the time that is left for all."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._live = self._console.is_terminal or self._console.is_jupyter
        self._bars = Progress(
            TextColumn("{task.description}", markup=False, table_column=Column(max_width=24, no_wrap=True)),
            BarColumn(bar_width=24),
            TaskProgressColumn(),
            TextColumn("{task.fields[note]}"),
            console=self._console,
            transient=True,
            disable=not self._live,
            refresh_per_second=4,
        )
        self._whole = self._bars.add_task("all models", total=1, note="")
        self._bar: dict[str, TaskID] = {}
        self._fits_left: dict[str, int] = {}
        self._spent: dict[str, tuple[int, float]] = {}  # fits that were computed, and their seconds
        self._started = self._logged = 0.0

    def planned(self, plan: Plan) -> None:
        self._console.print(describe(plan), soft_wrap=True)

    def fitting_started(self, models: Sequence[str]) -> None:
        self._console.print(f"  models: {', '.join(models)}", soft_wrap=True)
        self._bar = {name: self._bars.add_task(name, total=None, note="") for name in models}
        self._spent = dict.fromkeys(models, (0, 0.0))
        self._started = self._logged = time.monotonic()
        if self._live:
            self._bars.start()

    def fitting_ended(self) -> None:
        if self._live:
            self._bars.stop()

    def series_changed(self, series: Sequence[str]) -> None:
        which = series[0] + f" and {len(series) - 1} more" * (len(series) > 1)
        self._console.print(
            f"The rows of {which} have changed since the last evaluation here. Fits that read changed rows are "
            "made again, and the last board is kept under earlier/.",
            soft_wrap=True,
        )

    def fits_expected(self, model: str, fits_left: int) -> None:
        self._fits_left[model] = fits_left
        self._show(model)

    def fitted(self, model: str, fits: int, time_s: float) -> None:
        self._spent[model] = (self._spent[model][0] + fits, self._spent[model][1] + time_s)
        self.fits_expected(model, max(0, self._fits_left[model] - fits))

    def model_finished(self, model: str, trouble: str | None) -> None:
        self._fits_left[model] = 0
        self._bars.update(self._bar[model], visible=False)
        if trouble or not self._live:
            self._console.print(f"{model} {trouble or 'done'}", soft_wrap=True)

    def audit_step(self, step: int, steps: int, title: str) -> None:
        self._console.print(f"{step}/{steps} {title}", soft_wrap=True)

    def model_audited(self, model: str) -> None:
        self._console.print(f"    {model} done", soft_wrap=True)

    def _show(self, name: str) -> None:
        done = self._spent[name][0]
        self._bars.update(self._bar[name], completed=done, total=done + self._fits_left[name])
        # Fits differ in cost a thousandfold, so each model's own pace weighs what it has left.
        pace = {name: seconds / fits for name, (fits, seconds) in self._spent.items() if fits}
        if not any(pace.values()) or any(self._fits_left.get(name) != 0 for name in self._bar.keys() - pace.keys()):
            return
        spent = sum(seconds for _, seconds in self._spent.values())
        share = spent / (spent + sum(pace[name] * self._fits_left[name] for name in pace))
        now = time.monotonic()
        note = f"about {timedelta(seconds=round((now - self._started) * (1 / share - 1)))} left"
        self._bars.update(self._whole, completed=share, note=note)
        if not self._live and now - self._logged > _LOG_EVERY_S:
            self._console.print(f"{share:.0%}, {note}")
            self._logged = now


def describe(plan: Plan) -> str:
    """The settings that a run uses, whether given or chosen for it."""
    task, budget = plan.task, plan.budget
    horizons = ", ".join(
        map(str, task.horizons if len(task.horizons) < 9 else (*task.horizons[:2], "…", task.horizons[-1]))
    )
    lines = [
        f"{plan.suite.name}: {task.target_definition.describe(task)} at horizons {horizons}; "
        f"trials {budget.trials}, seeds {budget.seeds}"
    ]
    for part in plan.parts[:10]:
        series, spans = part.series, []
        for phase, folds in part.folds.items():
            if folds:
                spans.append(f"{phase} {series.when(folds[0].start)} to {series.when(folds[-1].stop - 1)}")
        lines.append(f"  {series.name}: {', '.join(spans)}, fits {len(part.folds['test'])}")
    return "\n".join(lines + [f"  and {len(plan.parts) - 10} more series"] * (len(plan.parts) > 10))
