"""Our networks beside neuralforecast's `cross_validation`: the same rows, refits, sizes, steps and batch size."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats
from leaderboard.engine.pool import Pool
from leaderboard.protocol.loading import load_subject
from leaderboard.protocol.plan import Plan, make_plan
from leaderboard.protocol.task import BUDGETS

from .race import Race, Side, our_side

LOOKBACK, WIDTH, STEPS, BATCH, HORIZON, LEARNING_RATE = 64, 32, 200, 128, 10, 3e-3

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


def races(pool: Pool, device: str) -> Iterator[Race]:
    """On a CPU, 4 refits × 3 seeds of one series. On a GPU, 2 series × 4 refits × 12 seeds, the peer timed on one."""
    on_gpu = device != "cpu"
    suite, series = load_subject("indices")
    closes = [replace(one, channels={}) for one in series[: 1 + on_gpu]]
    plan = make_plan(suite.overridden(horizons=list(range(1, HORIZON + 1))), closes, BUDGETS["standard"])
    task = replace(plan.task, max_steps=STEPS, device=device)
    # Neither side stops early. Ours still pays for checking its tail.
    params = {
        "lookback": LOOKBACK,
        "width": WIDTH,
        "learning_rate": LEARNING_RATE,
        "batch_size": BATCH,
        "patience": STEPS,
    }
    seeds, peer_seeds = (range(12), range(1)) if on_gpu else (range(3), range(3))
    for model in _PEERS:
        peer, ours = _peer_side(model, plan, peer_seeds, on_gpu), our_side(pool, model, plan, task, params, seeds)
        yield Race(f"{model} on {device}", 50 if on_gpu else 5, peer, ours, len(peer_seeds) / len(seeds))


def _peer_side(model: str, plan: Plan, seeds: range, on_gpu: bool) -> Side:
    """One call a fold with `refit=False` is its quickest way: with a refit interval it predicts origin by origin."""

    def side() -> Floats:
        from neuralforecast import NeuralForecast, models

        for name in ("pytorch_lightning", "lightning_fabric", "pytorch_lightning.utilities.rank_zero"):
            logging.getLogger(name).setLevel(logging.ERROR)
        name, layers = _PEERS[model]
        errors = []
        for part, seed in ((part, seed) for part in plan.parts for seed in seeds):
            for fold in part.folds["test"]:
                levels = plan.task.levels(part.series)[: fold.stop + HORIZON]
                network = getattr(models, name)(h=HORIZON, random_seed=seed, **_settings(on_gpu), **layers)
                frame = pd.DataFrame({"unique_id": 0, "ds": np.arange(len(levels)), "y": levels})
                table = NeuralForecast([network], freq=1).cross_validation(frame, n_windows=len(fold.origins))
                errors.append((table[name] - table["y"]).to_numpy())
        return np.concatenate(errors)

    return side


def _settings(on_gpu: bool) -> dict[str, Any]:
    return {
        "input_size": LOOKBACK,
        "max_steps": STEPS,
        "val_check_steps": STEPS,
        "windows_batch_size": BATCH,
        "inference_windows_batch_size": 1024,
        "learning_rate": LEARNING_RATE,
        "scaler_type": "standard",
        "accelerator": "gpu" if on_gpu else "cpu",
        "devices": 1,
        "logger": False,
        "enable_checkpointing": False,
        "enable_model_summary": False,
        "enable_progress_bar": False,
    }
