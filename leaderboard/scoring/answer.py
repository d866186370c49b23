"""The answer of a whole board. This imports no statistics, so a stored board opens quickly."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Verdict:
    """Whether anything beats the naive baselines. `Run.answer` is one, and `str()` gives it in words.

    The wording may change between releases, so let a program read the fields.

    Attributes
    ----------
    case : {"win", "none", "undecided", "unavailable"}
        A model beats them; none does; there is too little data to tell; or there is nothing to compare.
    headline : str
        The answer, in one sentence.
    detail : str
        The sentences that support it.
    baseline : str or None
        The best naive baseline.
    leader : str or None
        The model that the gain belongs to.
    gain, gain_low, gain_high : float or None
        The share of the baseline's loss that the leader saves, with its 95% interval: 0.02 is 2%.
    ruled_out : float or None
        In the case `none`, the gain above which any is ruled out for these models.
    origins_needed : int or None
        In the case `undecided`, about how many test origins would settle it, if that can be told.
    winners : tuple of str
        The models that beat every baseline, over all horizons or at some.
    signals : tuple of str
        The models that are no winners, but whose forecasts carry real information.
    cautions : tuple of str
        What the claims about those models rest on.

    Examples
    --------
    >>> import leaderboard
    >>> answer = leaderboard.evaluate("planted-signal", "ridge", budget="quick", progress=False).answer
    >>> answer.case, answer.leader, answer.baseline, round(answer.gain, 2)
    ('win', 'ridge', 'zero', 0.16)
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
    signals: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join(filter(None, [self.headline, self.detail, *self.cautions]))
