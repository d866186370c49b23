"""Every metric, in the order of the menus. A new one is one more definition at the end of this file.

This imports no statistics, so that a stored board opens quickly.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.scoring.formulas import column_ranks, correlation, direction, mean_square, ratio, varies, youden_j
from leaderboard.scoring.metric_inputs import Points, Quantiles

HIGH, LOW = np.inf, -np.inf
_ROUNDING = 1e-9

Source = Literal["pairs", "points", "levels", "quantiles"]
Format = Literal["number", "percent", "signed_percent", "correlation", "duration"]


@dataclass(frozen=True)
class Metric:
    """A figure of each model: how it is computed, ranked and shown.

    Attributes
    ----------
    name : str
        Its column in the cells and on the board, and its name for `--metric`.
    compute : callable or None
        Gives the figure of one model on one series, as seeds × horizons or as horizons. The cell holds the mean over
        seeds, and the board the mean over cells. None for a figure of the whole run, such as `skill`.
    best : float or None
        The value that ranks first: `LOW`, `HIGH` or a number. None if no value is best.
    title : str
        Its name on the web. By default `name`.
    heading : str
        Its column's heading in the terminal, which `--metric` also takes. By default `name`.
    format : {"number", "percent", "signed_percent", "correlation", "duration"}
        How it is written.
    no_call : float or None
        What counts in the board's mean for a cell in which the figure is undefined, though another model has it.
        With None, such a model has no mean.
    source : {"points", "pairs", "levels", "quantiles"}
        What `compute` is given. `points` has `forecast`, `actual`, `errors` and `naive`, as the suite scores them.
        `pairs` promises to read no more than those, and so is also given for steps, whole changes and any period.
        `levels` has the same in the series' units, and is undefined for a target other than the change. `quantiles`
        has `actual`, `pinball` and `intervals`. Several series may stand side by side, as further horizons.
    on_board : bool
        False keeps it in the cells.
    hint : str or None
        Shown over its heading on the web.
    every_cell : bool
        Whether the board's figure takes in the cells that skill leaves out too, as a published one does.
    sums : tuple of str, optional
        Two other metrics. The board's figure is then the ratio of their sums over the cells.
    many_origins : bool
        Whether it means something only over many origins, and so is undefined in a test with few.

    Examples
    --------
    >>> from leaderboard.scoring.metrics import METRICS
    >>> metric = METRICS["direction"]
    >>> metric.heading, metric.best, metric.no_call
    ('dir%', inf, 0.5)
    """

    name: str
    compute: Callable[[Any], Floats] | None
    best: float | None = None
    title: str = ""
    heading: str = ""
    format: Format = "number"
    no_call: float | None = None
    source: Source = "points"
    on_board: bool = True
    hint: str | None = None
    every_cell: bool = False
    sums: tuple[str, str] | None = None
    many_origins: bool = False

    def __post_init__(self) -> None:
        for label in ("title", "heading"):
            object.__setattr__(self, label, getattr(self, label) or self.name)


METRICS: dict[str, Metric] = {}


def computed_from(*sources: Source) -> list[Metric]:
    return [metric for metric in METRICS.values() if metric.compute and metric.source in sources]


def figures_of(inputs: Points | Quantiles, *sources: Source) -> dict[str, Floats]:
    """Each metric of these sources, for each horizon: the mean over seeds, and NaN where that is not finite."""
    with np.errstate(over="ignore", invalid="ignore"):
        undefined = np.full(inputs.actual.shape[-1], np.nan)
        by_seed = {
            one.name: undefined if one.many_origins and inputs.few_origins else one.compute(inputs)
            for one in computed_from(*sources)
            if one.compute
        }
        means = {name: np.atleast_2d(figures).mean(axis=0) for name, figures in by_seed.items()}
    return {name: np.where(np.isfinite(figures), figures, np.nan) for name, figures in means.items()}


def _define(*metrics: Metric) -> None:
    """Only for this file, which the key of the stored scores hashes."""
    for metric in metrics:
        if any(metric.name == one.name or metric.heading == one.heading for one in METRICS.values()):
            raise ValueError(f"another metric has the name or the heading of {metric.name!r}")
        METRICS[metric.name] = metric


def _mae(x: Points) -> Floats:
    return np.asarray(np.abs(x.errors).mean(axis=1))


def _rmse(x: Points) -> Floats:
    return np.sqrt(mean_square(x.errors))


def _squares_saved(x: Points, rival: Floats) -> Floats:
    return 1 - ratio(mean_square(x.errors), mean_square(rival - x.actual))


def _variance_explained(x: Points, forecast: Floats) -> Floats:
    return 1 - ratio(mean_square(forecast - x.actual), np.where(varies(x.actual), x.actual.var(axis=0), 0))


def _relative_errors(x: Points) -> Floats:
    errors = np.abs(x.errors)
    return np.asarray(np.divide(errors, np.abs(x.actual), out=np.full_like(errors, np.inf), where=x.actual != 0))


def _smape(x: Points) -> Floats:
    sizes = np.abs(x.forecast) + np.abs(x.actual)
    # A forecast of 0 comes back from its change with rounding, which would count as 200% wrong.
    is_zero = sizes <= _ROUNDING * np.abs(x.naive)
    return np.asarray(np.divide(2 * np.abs(x.errors), sizes, out=np.zeros_like(sizes), where=~is_zero).mean(axis=1))


def _rank_correlation(x: Points) -> Floats:
    return correlation(np.stack([column_ranks(seed) for seed in x.forecast]), x.observed.ranks)


def _slope(x: Points) -> Floats:
    return correlation(x.forecast, x.actual) * ratio(x.actual.std(axis=0), x.forecast.std(axis=1))


def _pesaran_timmermann(x: Points) -> Floats:
    called, rose = (x.forecast > 0).astype(float), (x.actual > 0).astype(float)
    return np.asarray(np.sqrt(len(x.actual)) * correlation(called, rose))


# Each level stands for the probabilities that are nearer to it than to any other.
_LEVEL_WEIGHTS = np.diff([0, *np.convolve(QUANTILE_LEVELS, [0.5, 0.5], "valid"), 1])

_define(
    Metric(
        "gain",
        None,
        HIGH,
        "Gain",
        "gain%",
        "signed_percent",
        hint="The share of the best baseline's error that is saved",
    ),
    Metric("skill", None, HIGH, "Skill", "skill%", "signed_percent", hint="The share of zero's error that is saved"),
    Metric("mae", _mae, LOW, "MAE", "MAE", source="pairs"),
    Metric("rmse", _rmse, LOW, "RMSE", "RMSE", source="pairs", many_origins=True),
    Metric(
        "direction",
        lambda x: direction(x.forecast, x.actual),
        HIGH,
        "Direction",
        "dir%",
        "percent",
        no_call=0.5,
        source="pairs",
        hint="The share of moves whose sign was called",
    ),
    Metric(
        "correlation",
        lambda x: correlation(x.forecast, x.actual),
        HIGH,
        "Correlation",
        "corr",
        "correlation",
        no_call=0.0,
        source="pairs",
        many_origins=True,
    ),
    Metric("rank_correlation", _rank_correlation, HIGH, "Rank correlation", no_call=0.0, many_origins=True),
    Metric("youden_j", lambda x: youden_j(x.forecast, x.actual), HIGH, "Youden's J", no_call=0.0, many_origins=True),
    Metric("slope", _slope, 1.0, "Slope", many_origins=True),
    Metric(
        "mse_skill",
        lambda x: _squares_saved(x, x.naive),
        HIGH,
        "MSE skill",
        "MSE skill%",
        "signed_percent",
        many_origins=True,
    ),
    Metric(
        "r2_oos",
        lambda x: _squares_saved(x, x.observed.scored_forecast("historical-mean")),
        HIGH,
        "R² out of sample",
        "R² oos%",
        "signed_percent",
        many_origins=True,
    ),
    Metric("mae_level", _mae, LOW, "MAE of the level", source="levels"),
    Metric("rmse_level", _rmse, LOW, "RMSE of the level", source="levels", many_origins=True),
    Metric("mape", lambda x: _relative_errors(x).mean(axis=1), LOW, "MAPE", "MAPE%", "percent", source="levels"),
    Metric(
        "mdape",
        lambda x: np.median(_relative_errors(x), axis=1),
        LOW,
        "MdAPE",
        "MdAPE%",
        "percent",
        source="levels",
        many_origins=True,
    ),
    Metric(
        "mase",
        lambda x: ratio(_mae(x), x.observed.usual_step),
        LOW,
        "MASE",
        "MASE",
        source="levels",
        every_cell=True,
        hint="The mean absolute error over that of the seasonal naive step before the test",
    ),
    Metric("smape", _smape, LOW, "sMAPE", "sMAPE%", "percent", source="levels", every_cell=True),
    Metric(
        "standardised_mse",
        lambda x: ratio(mean_square(x.errors), x.observed.training_variance),
        LOW,
        "Standardised MSE",
        "std. MSE",
        source="levels",
        every_cell=True,
        hint="The mean squared error over the variance of the rows before validation",
    ),
    Metric("pinball", lambda x: x.pinball.mean(axis=0), LOW, "Pinball loss", source="quantiles"),
    Metric("crps", lambda x: 2 * _LEVEL_WEIGHTS @ x.pinball, LOW, "CRPS", "CRPS", source="quantiles"),
    Metric(
        "wql",
        lambda x: ratio(x.quantile_loss, x.size),
        LOW,
        "WQL",
        "WQL",
        source="quantiles",
        every_cell=True,
        sums=("quantile_loss_sum", "absolute_value_sum"),
        hint="The weighted quantile loss, in the series' own units",
    ),
    Metric("coverage_80", lambda x: x.coverage(80), 0.8, "80% coverage", "in 80%", "percent", source="quantiles"),
    Metric("coverage_95", lambda x: x.coverage(95), 0.95, "95% coverage", "in 95%", "percent", source="quantiles"),
    Metric("width_80", lambda x: x.width(80), LOW, "80% width", "width 80", source="quantiles"),
    Metric("width_95", lambda x: x.width(95), LOW, "95% width", "width 95", source="quantiles"),
    Metric("validation_skill", None, HIGH, "Validation skill", "val. skill%", "signed_percent"),
    Metric("seed_sd", None, LOW, "Seed spread", "seed", "percent", hint="The standard deviation of skill over seeds"),
    Metric("time_s", None, LOW, "Time", "time", "duration", hint="Compute for tuning and testing"),
    Metric(
        "always_up",
        lambda x: direction(np.ones_like(x.actual), x.actual),
        heading="up%",
        format="percent",
        source="pairs",
    ),
    Metric("pt", _pesaran_timmermann, on_board=False, many_origins=True),
    Metric("forecast_up", lambda x: (x.forecast > 0).mean(axis=1), on_board=False, many_origins=True),
    Metric("forecast_down", lambda x: (x.forecast < 0).mean(axis=1), on_board=False, many_origins=True),
    Metric(
        "forecast_spread",
        lambda x: ratio(x.forecast.std(axis=1), x.actual.std(axis=0)),
        on_board=False,
        many_origins=True,
    ),
    Metric("mse_skill_level", lambda x: _squares_saved(x, x.naive), source="levels", on_board=False, many_origins=True),
    Metric(
        "r2_level", lambda x: _variance_explained(x, x.forecast), source="levels", on_board=False, many_origins=True
    ),
    Metric(
        "r2_level_zero", lambda x: _variance_explained(x, x.naive), source="levels", on_board=False, many_origins=True
    ),
    Metric("quantile_loss_sum", lambda x: x.quantile_loss, source="quantiles", on_board=False),
    Metric("absolute_value_sum", lambda x: x.size, source="quantiles", on_board=False),
)
