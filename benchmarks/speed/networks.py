"""Our networks beside neuralforecast's `cross_validation`: the same rows, refits, sizes, steps and batch size."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats

from .ours import HORIZON, LOOKBACK, STEPS, TRIALS, Work, with_parameters, with_tuning
from .race import Race

WIDTH, BATCH, LEARNING_RATE = 32, 128, 3e-3
_LEARNING_RATES = {"low": 5e-4, "high": 2e-2, "log": True}
# Neither side stops early. Ours still pays for checking its tail.
SIZES = {"lookback": LOOKBACK, "width": WIDTH, "batch_size": BATCH, "patience": STEPS}

# Each has the layers that our adapter builds at this width. neuralforecast's TCN is another design, of like size.
_PEERS: dict[str, tuple[str, dict[str, Any]]] = {
    "nbeats": ("NBEATS", {"mlp_units": 2 * [[WIDTH, WIDTH]]}),
    "patchtst": (
        "PatchTST",
        {"encoder_layers": 1, "n_heads": WIDTH // 8, "hidden_size": WIDTH, "linear_hidden_size": 2 * WIDTH}
        | {"patch_len": LOOKBACK // 4, "stride": LOOKBACK // 4, "dropout": 0.0, "fc_dropout": 0.0},
    ),
    "itransformer": (
        "iTransformer",
        {"n_series": 1, "e_layers": 1, "n_heads": WIDTH // 8, "hidden_size": WIDTH, "d_ff": 2 * WIDTH, "dropout": 0.0},
    ),
    "tcn-raw": (
        "TCN",
        {"dilations": [1, 2, 4, 8, 16, 32], "encoder_hidden_size": WIDTH, "decoder_hidden_size": WIDTH},
    ),
}


def races(device: str) -> Iterator[Race]:
    """On a CPU, 4 refits × 3 seeds of one series. On a GPU, 2 series × 4 refits × 12 seeds, the peer timed on one."""
    work = Work(seeds=3) if device == "cpu" else Work(series=2, seeds=12, device=device)
    sample, target = (work, 5) if device == "cpu" else (replace(work, seeds=1), 50)
    for model in _PEERS:
        ours = partial(with_parameters, work, {model: {**SIZES, "learning_rate": LEARNING_RATE}})
        yield Race(f"{model} on {device}", target, partial(_walked, sample, model), ours, sample.seeds / work.seeds)
    for model in _PEERS if device == "cpu" else ():
        ours = partial(with_tuning, work, model, {**SIZES, "learning_rate": _LEARNING_RATES})
        yield Race(f"{model} tuned", 5, partial(_tuned, work, model), ours)


def _walked(work: Work, model: str, learning_rate: float = LEARNING_RATE) -> Floats:
    """One call a fold with `refit=False` is its quickest way: with a refit interval it predicts origin by origin."""
    peer, (name, layers) = _quiet_peer(), _PEERS[model]
    settings, errors = _settings(work.device) | layers | {"learning_rate": learning_rate}, []
    for part, seed in ((part, seed) for part in work.plan.parts for seed in work.plan.seeds):
        for fold in part.folds["test"]:
            network = getattr(peer.models, name)(h=HORIZON, random_seed=seed, **settings)
            frame = _frame(work.plan.task.levels(part.series)[: fold.stop + HORIZON])
            table = peer.NeuralForecast([network], freq=1).cross_validation(frame, n_windows=len(fold.origins))
            errors.append((table[name] - table["y"]).to_numpy())
    return np.concatenate(errors)


def _tuned(work: Work, model: str) -> Floats:
    """Its Auto model tunes once, on the same validation rows. It also refits the best trial: one fit more."""
    peer, (name, layers), (part,) = _quiet_peer(), _PEERS[model], work.plan.parts
    (fold,), fixed = part.folds["validation"], _settings(work.device) | layers
    auto = getattr(peer.auto, f"Auto{name}")(
        h=HORIZON,
        config=lambda trial: fixed | {"learning_rate": trial.suggest_float("learning_rate", **_LEARNING_RATES)},
        backend="optuna",
        num_samples=TRIALS,
        **{key: value for key, value in layers.items() if key == "n_series"},
    )
    engine = peer.NeuralForecast([auto], freq=1)
    levels = work.plan.task.levels(part.series)[: fold.stop + HORIZON]
    engine.fit(_frame(levels), val_size=len(levels) - fold.fit_stop)
    return _walked(work, model, engine.models[0].results.best_params["learning_rate"])


def _quiet_peer() -> Any:
    import neuralforecast.auto

    for name in ("optuna", "pytorch_lightning", "lightning_fabric", "pytorch_lightning.utilities.rank_zero"):
        logging.getLogger(name).setLevel(logging.ERROR)
    return neuralforecast


def _frame(levels: Floats) -> pd.DataFrame:
    return pd.DataFrame({"unique_id": 0, "ds": np.arange(len(levels)), "y": levels})


def _settings(device: str) -> dict[str, Any]:
    return {
        "input_size": LOOKBACK,
        "max_steps": STEPS,
        "val_check_steps": STEPS,
        "windows_batch_size": BATCH,
        "inference_windows_batch_size": 1024,
        "scaler_type": "standard",
        "accelerator": device,
        "devices": 1,
        "logger": False,
        "enable_checkpointing": False,
        "enable_model_summary": False,
        "enable_progress_bar": False,
    }
