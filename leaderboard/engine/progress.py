"""Progress on standard error: bars in a terminal, and plain lines in a log."""

import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn
from rich.table import Column

from leaderboard.protocol.target import target_name
from leaderboard.suites.plan import Plan

_LOG_EVERY_S = 20


class Reporter:
    """Shows each model's share of its fits, and the time that is left for all."""

    def __init__(self, plan: Plan, names: list[str], shown: bool) -> None:
        self._plan = plan
        self._console = Console(stderr=True, quiet=not shown, markup=False, highlight=False, emoji=False)
        self._live = shown and (self._console.is_terminal or self._console.is_jupyter)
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
        self._bar: dict[str, TaskID] = {name: self._bars.add_task(name, total=None, note="") for name in names}
        self._fits_left: dict[str, int] = {}
        self._spent = dict.fromkeys(names, (0, 0.0))  # fits that were computed, and their seconds
        self._started = self._logged = time.monotonic()

    def __enter__(self) -> Self:
        self._console.print(describe(self._plan), soft_wrap=True)
        if self._live:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._bars.stop()

    def changed(self, series: list[str]) -> None:
        """These series are not what the folder last evaluated."""
        which = series[0] + f" and {len(series) - 1} more" * (len(series) > 1)
        self._console.print(
            f"The rows of {which} have changed since the last evaluation here. Fits that read changed rows are "
            "made again, and the last board is kept under earlier/.",
            soft_wrap=True,
        )

    def expect(self, name: str, fits_left: int) -> None:
        """A model has at most this many fits to go."""
        self._fits_left[name] = fits_left
        self._show(name)

    def fitted(self, name: str, fits: int, time_s: float) -> None:
        """A worker made some fits."""
        self._spent[name] = (self._spent[name][0] + fits, self._spent[name][1] + time_s)
        self.expect(name, max(0, self._fits_left[name] - fits))

    def finished(self, name: str, trouble: str | None) -> None:
        self._fits_left[name] = 0
        self._bars.update(self._bar[name], visible=False)
        if trouble or not self._live:
            self._console.print(f"{name} {trouble or 'done'}", soft_wrap=True)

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
        f"{plan.suite.name}: {target_name(task.transform)} at horizons {horizons}; "
        f"trials {budget.trials}, seeds {budget.seeds}"
    ]
    for part in plan.parts[:10]:
        series, spans = part.series, []
        for phase, folds in part.folds.items():
            if folds:
                spans.append(f"{phase} {series.when(folds[0].start)} to {series.when(folds[-1].stop - 1)}")
        lines.append(f"  {series.name}: {', '.join(spans)}, fits {len(part.folds['test'])}")
    return "\n".join(lines + [f"  and {len(plan.parts) - 10} more series"] * (len(plan.parts) > 10))
