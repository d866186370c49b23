"""Any model of neuralforecast by its class name, trained by our loop. Their trainer and scalers never run."""

import inspect
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from neuralforecast import models
from neuralforecast.common._base_model import BaseModel
from neuralforecast.losses.pytorch import MAE
from torch import Tensor, nn
from torch.nn.utils import parametrize
from torch.overrides import TorchFunctionMode

from leaderboard.data.series import Series
from leaderboard.protocol.adapter import Bridge, Forecaster, Params
from leaderboard.protocol.parameter_checks import SettingError, count, require_known
from leaderboard.protocol.task import Task

from ..neural.nixtla import Multivariate, Nixtla, PathNetwork, with_own_dropout
from ..neural.training import Recipe

if TYPE_CHECKING:
    import optuna

UNUSABLE = {
    "HINT": "it reconciles another model's forecasts over a hierarchy of series",
    "TimeLLM": "it downloads a language model and describes the batch to it in text",
}
STACKABLE = (
    "BiTCN", "DLinear", "DeepNPTS", "KAN", "MLP", "MLPMultivariate", "NBEATS", "NBEATSx", "NHITS", "NLinear",
    "PatchTST", "TSMixer", "TSMixerx", "TiDE", "TimeMixer", "XLinear",
)  # fmt: skip
"""Those whose `forward` runs under `vmap`. The others train one fit at a time, on the CPU."""

_MIX_WINDOWS = ("StemGNN", "TimesNet")  # they average over a batch, which would show an origin its future
_WIDTHS = ("hidden_size", "d_ff", "d_core", "d_model", "ff_dim", "temporal_ff", "temporal_decoder_dim")
_NORMALISERS = ("revin", "use_norm")
_OURS = ("lookback", "width", "learning_rate", "normalise", *Nixtla.settable)
_REPLACED = {"input_size": "lookback", "windows_batch_size": "batch_size", "early_stop_patience_steps": "patience"}
_TRAINER = frozenset(inspect.signature(BaseModel.__init__).parameters)  # the arguments that all their models share

# Advice on XLinear's own default, and on a kernel that torch then picks by itself.
warnings.filterwarnings("ignore", "channel_ff=|LSTM with projections is not supported")


class _AnyPath(PathNetwork):
    """Also serves the models that step, that have complex weights, or that draw at random when they forecast."""

    def __init__(self, model: Any, horizons: tuple[int, ...], form: str | None = None) -> None:
        super().__init__(with_own_dropout(model) if type(model).__name__ in STACKABLE else model, horizons, form)
        self.length, self.stepping = max(horizons), model.RECURRENT
        if self.stepping:
            model.h, model.maintain_state = 1, True
        for module in list(model.modules()):
            for name, weight in list(module.named_parameters(recurse=False)):
                if weight.is_complex():
                    parametrize.register_parametrization(module, name, _FromRealParts())

    def forward(self, windows: Tensor) -> Tensor:
        forecast = self._stepped if self.stepping else super().forward
        if self.training:
            return forecast(windows)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            return forecast(windows)

    def _stepped(self, windows: Tensor) -> Tensor:
        """Each step's output is the next one's input. Of a walk they are changes: its levels teach little."""
        steps = [windows]
        for _ in range(self.length):
            steps.append(self.path(steps[-1]))
        self.model.rnn_state = None  # type: ignore[assignment]
        path = torch.cat(steps[1:], dim=1)[..., 0]
        picked = (path if self.form == "levels" else path.cumsum(dim=1))[:, self.steps]
        return picked if self.form else picked / (self.steps + 1).sqrt()


class _FromRealParts(nn.Module):
    """The loop keeps all weights in one real vector."""

    def forward(self, real: Tensor, imaginary: Tensor) -> Tensor:
        return torch.complex(real, imaginary)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return weight.real.clone(), weight.imag.clone()


class _RepeatableLeastSquares(TorchFunctionMode):
    """KAN's first weights are a least-squares fit, whose default routine rounds differently from call to call."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return func(*args, **(kwargs or {}) | ({"driver": "gelsd"} if func is torch.linalg.lstsq else {}))


class NeuralForecast(Nixtla, Bridge):
    """Any network of neuralforecast, such as neuralforecast:NHITS."""

    defaults: ClassVar[Params] = {"lookback": 32, "learning_rate": 3e-3}
    level_defaults: ClassVar[Params] = {**Nixtla.level_defaults, "width": 64, "normalise": True}
    path_network = _AnyPath
    theirs: ClassVar[Any]

    @classmethod
    def of(cls, name: str) -> type["NeuralForecast"]:
        if name in UNUSABLE:
            raise SettingError(f"neuralforecast's {name} cannot be scored here: {UNUSABLE[name]}")
        require_known("neuralforecast", "model", [name], sorted({*models.__all__} - {*UNUSABLE}))
        theirs = getattr(models, name)
        fields = {"theirs": theirs} | ({"windows_at_once": 1} if name in _MIX_WINDOWS else {})
        return type(name, (Multivariate, cls) if theirs.MULTIVARIATE else (cls,), fields)

    def lookbacks(self, task: Task) -> Sequence[int]:
        """TimeMixer halves its window, and fails on an odd one."""
        return (
            sorted({rows + rows % 2 for rows in task.lookbacks}) if self.theirs is models.TimeMixer else task.lookbacks
        )

    def level_lookbacks(self, task: Task) -> Sequence[int]:
        return self.lookbacks(replace(task, lookbacks=task.long_lookbacks))

    def widths(self, task: Task) -> Sequence[int]:
        return super().widths(task) if self._sized(1) else ()

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        drawn = super().suggest(trial, task)
        if task.walks or self._own_defaults().keys().isdisjoint(_NORMALISERS):
            return drawn
        return {**drawn, "normalise": trial.suggest_categorical("normalise", [True, False])}

    def describe(self, task: Task, params: Params) -> Mapping[str, Any]:
        steps = {"steps": self.recipe(task, params).steps} if task.walks else {}  # else they grow with each fit
        return {"arguments": self._arguments(params), **steps}

    def recipe(self, task: Task, params: Params) -> Recipe:
        return replace(super().recipe(task, params), device=self.device(task, params))

    def model(self, params: Params, channels: int, **common: Any) -> Any:
        variates = {"n_series": channels} if self.theirs.MULTIVARIATE else {}
        with _RepeatableLeastSquares():
            return self.theirs(**self._arguments(params), **variates, **common, loss=MAE(), scaler_type="identity")

    def device(self, task: Task, params: Params) -> str:
        # A word or a switch may select layers that do not stack.
        has_switch = any(isinstance(value, str | bool) for name, value in params.items() if name not in _OURS)
        return task.device if self.theirs.__name__ in STACKABLE and not has_switch else "cpu"

    def fit_many(
        self, pasts: Sequence[Series], task: Task, params: Params, seeds: Sequence[int]
    ) -> Sequence[Forecaster]:
        together = super().fit_many
        if self.device(task, params) != "cpu":
            return together(pasts, task, params, seeds)
        on_cpu = replace(task, device="cpu")
        return [together([past], on_cpu, params, [seed])[0] for past, seed in zip(pasts, seeds, strict=True)]

    def _own_defaults(self) -> dict[str, Any]:
        """The arguments that shape this network, with their defaults."""
        arguments = inspect.signature(self.theirs.__init__).parameters
        return {name: argument.default for name, argument in arguments.items() if name not in _TRAINER}

    def _sized(self, width: int) -> dict[str, Any]:
        """The sizes of its layers, none above `width`."""
        own = self._own_defaults()
        sizes = {name: min(size, width) for name, size in own.items() if name.endswith(_WIDTHS)}
        return sizes | ({"mlp_units": [[width, width]] * len(own["mlp_units"])} if "mlp_units" in own else {})

    def _arguments(self, params: Params) -> dict[str, Any]:
        own, model = self._own_defaults(), self.theirs.__name__
        # Their constructors take any name at all, and pass it on to a trainer that does not run here.
        known = [*own, *(name for name in _OURS if name != "width" or self._sized(1))]
        if fixed := sorted(params.keys() & _TRAINER - {*known}):
            remedy = f"Set {_REPLACED[fixed[0]]} instead." if fixed[0] in _REPLACED else "Remove it."
            raise SettingError(f"{fixed[0]} cannot be set, since leaderboard feeds and trains {model}. {remedy}")
        require_known(model, "parameter", params, known)
        lookback = count(params, "lookback")
        # Patches must tile the window, or the latest rows are dropped.
        patch = max(rows for rows in range(1, max(1, lookback // 4) + 1) if lookback % rows == 0)
        ours = {"patch_len": patch, "stride": patch} | dict.fromkeys(_NORMALISERS, params.get("normalise", False))
        sizes = self._sized(count(params, "width")) if "width" in params else {}
        return {name: value for name, value in {**ours, **sizes, **params}.items() if name in own}
