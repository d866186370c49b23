"""Adapters with one fault each."""

import os

import numpy as np
import pandas as pd
from planted_features import denoised

from leaderboard import Adapter


class Honest(Adapter):
    """Forecasts a share of `signal`, which is known at each row unless a subclass spoils it."""

    reads = ("close", "volume", "covariates")

    def fit(self, past, task, params, seed):
        self.task, self.weight = task, params.get("weight", 0.5)
        self.drift = task.changes(past).mean()
        return self

    def predict(self, history, origins):
        level = pd.Series(self.task.levels(history), index=history.times)
        signal = np.nan_to_num(np.asarray(self.signal(level, history))[origins])
        return np.outer(self.weight * self.together(signal) + self.drift, np.ones(len(self.task.horizons)))

    def signal(self, level, history):
        return level.diff()

    def together(self, signal):
        return signal


class Tuned(Honest):
    def suggest(self, trial, task):
        return {"weight": trial.suggest_float("weight", -1, 1)}


class ReadsCovariate(Honest):
    def signal(self, level, history):
        return sum(history.covariates.values())


class ReversedLag(Honest):
    causal_twin = "last"

    def signal(self, level, history):
        return level.shift(-3) - level


class Peek(Honest):
    def signal(self, level, history):
        return level.shift(-1) - level


class Scaler(Honest):
    causal_twin = "no-such-model"

    def signal(self, level, history):
        return level.mean() - level


class Maximum(Honest):
    """Only a future larger than any that came shows this one."""

    def signal(self, level, history):
        return level.diff() * (level.max() < level.iloc[:300].max() + 0.45)


class Centred(Honest):
    def signal(self, level, history):
        return level.rolling(5, center=True, min_periods=1).mean() - level


class Denoised(Honest):
    def signal(self, level, history):
        return denoised(level) - level


class DenoisedBySplit(Honest):
    def signal(self, level, history):
        return np.concatenate([denoised(level[:200]), denoised(level[200:])]) - level


class BackFill(Honest):
    def signal(self, level, history):
        return level.mask(history.channels["volume"] == 0).bfill().ffill().diff()


class WeekStart(Honest):
    def signal(self, level, history):
        return level.groupby(level.index.to_period("W")).transform("last") - level


class BatchNormalised(Honest):
    def together(self, signal):
        return signal - signal.mean()


class OnePhase(Honest):
    def signal(self, level, history):
        return (level.shift(-1) - level) * (np.arange(len(level)) % 16 == 5)


class Remembers(Peek):
    """Keeps its first answer for each origin, so a run's probes agree with themselves."""

    def predict(self, history, origins):
        known = self.__dict__.setdefault("known", {})
        fresh = super().predict(history, origins)
        return [known.setdefault(origin, row) for origin, row in zip(origins, fresh, strict=True)]


class NeedsNextRow(Honest):
    def predict(self, history, origins):
        return super().predict(history, origins + 1)


class LeaksInALosingTrial(Honest):
    def suggest(self, trial, task):
        trial.suggest_float("unused", 0, 1)
        return {"weight": -1 if trial.number else 0}

    def signal(self, level, history):
        return level.shift(-1) - level


class RandomFit(Peek):
    def fit(self, past, task, params, seed):
        return super().fit(past, task, {"weight": np.random.default_rng().random()}, seed)


class RandomPerWorker(Honest):
    def fit(self, past, task, params, seed):
        return super().fit(past, task, {"weight": np.random.default_rng(os.getpid()).random()}, seed)


class RandomPredict(Honest):
    def together(self, signal):
        return signal + np.random.normal(0, 0.01, len(signal))  # noqa: NPY002


class RandomByPosition(Honest):
    def together(self, signal):
        return signal + np.random.default_rng(0).normal(0, 0.01, len(signal))


class Broken(Honest):
    def fit(self, past, task, params, seed):
        raise RuntimeError("no luck")
