"""The answer of a whole board. This imports no statistics, so a stored board opens quickly."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Verdict:
    """Whether anything beats the naive baselines. `str()` gives it in words.

    `case` is `win` if a model does; `none` if none does, and gains above `ruled_out` are ruled out; `undecided` if
    there is too little data to tell, where about `origins_needed` would settle it; and `unavailable` if there is
    nothing to compare. The gain and its interval are those of the `leader` over the best `baseline`.
    """

    case: Literal["win", "none", "undecided", "unavailable"]
    headline: str
    detail: str = ""
    baseline: str | None = None
    leader: str | None = None
    gain: float | None = None
    gain_low: float | None = None
    gain_high: float | None = None
    ruled_out: float | None = None
    origins_needed: int | None = None
    winners: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()  # models that are no winners, but whose forecasts carry real information
    cautions: tuple[str, ...] = ()  # what the claims about those models rest on

    def __str__(self) -> str:
        return " ".join(filter(None, [self.headline, self.detail, *self.cautions]))
