"""Our networks at the benchmark's sizes, with only the learning rate left to tune."""

import optuna

from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task
from leaderboard_adapters import nixtla, tcn
from leaderboard_benchmarks.speed.networks import SIZES, suggest_learning_rate


class _Sized:
    def suggest(self, trial: optuna.Trial, task: Task) -> Params:
        return {**SIZES, "learning_rate": suggest_learning_rate(trial)}


class NBEATS(_Sized, nixtla.NBeats): ...


class PatchTST(_Sized, nixtla.PatchTST): ...


class iTransformer(_Sized, nixtla.ITransformer): ...


class TCN(_Sized, tcn.RawTCN): ...
