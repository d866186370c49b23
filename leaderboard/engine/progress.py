"""What the engine and the audit tell an observer while they work."""

from collections.abc import Sequence

from leaderboard.suites.plan import Plan


class ProgressObserver:
    """Hears how a run is going. This one ignores every event: a subclass overrides those that it wants.

    Events come one at a time, in the thread that started the run. An exception raised by one stops the run, and
    its finished jobs are kept.
    """

    def planned(self, plan: Plan) -> None:
        """The series, folds and budget are settled."""

    def fitting_started(self, models: Sequence[str]) -> None:
        """These models are about to be tuned and walked forward."""

    def series_changed(self, series: Sequence[str]) -> None:
        """These series are not what the folder last evaluated."""

    def fits_expected(self, model: str, fits_left: int) -> None:
        """A model has at most this many fits to go."""

    def fitted(self, model: str, fits: int, time_s: float) -> None:
        """A worker made some fits."""

    def model_finished(self, model: str, trouble: str | None) -> None:
        """A model's outcome is stored. `trouble` says why it has no rank, in words that follow its name."""

    def fitting_ended(self) -> None:
        """No more fits will be made, whether the run finished them or was stopped."""

    def audit_step(self, step: int, steps: int, title: str) -> None:
        """The look-ahead audit begins a step, counted from 1."""

    def model_audited(self, model: str) -> None:
        """A model is through the audit's last step."""
