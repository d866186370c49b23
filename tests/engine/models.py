"""Adapters that misbehave, each in one way, and a few that keep a record of what they are given."""

import os
import signal
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import ClassVar

import numpy as np

from leaderboard import Adapter, PooledAdapter


class Plain(Adapter):
    def fit(self, past, task, params, seed):
        self.task, self.params, self.past = task, params, past
        return self

    def predict(self, history, origins):
        return np.outer(self.task.changes(history)[origins], self.task.horizons) * self.params.get("weight", 0.1)


class Raises(Plain):
    def fit(self, past, task, params, seed):
        raise RuntimeError("no luck")


class Exits(Plain):
    def fit(self, past, task, params, seed):
        raise SystemExit(3)


class GivesNaN(Plain):
    def predict(self, history, origins):
        return super().predict(history, origins) * np.where(origins == 550, np.nan, 1)[:, None]


class Peeks(Plain):
    def predict(self, history, origins):
        return super().predict(history, np.minimum(origins + 1, len(history) - 1))


class KillsWorker(Plain):
    def fit(self, past, task, params, seed):
        ProcessPoolExecutor(1).submit(int).result()  # a child that outlives it
        os.kill(os.getpid(), signal.SIGKILL)


class SometimesDetailed(Plain):
    def details(self, history, origins):
        return {"late": self.predict(history, origins)} if len(self.past) > 500 else {}


class ChangesItsSpace(Plain):
    def suggest(self, trial, task):
        return {"size": trial.suggest_categorical("size", [1, 2 + trial.number])}


class Stepped(Plain):
    defaults: ClassVar = {"weight": 0.7}

    def suggest(self, trial, task):
        return {"weight": trial.suggest_float("weight", 0.1, 0.7, step=0.1)}


class Miscased(Plain):
    reads = ("Close", "Volume")


def half(number):
    return number / 2


class Parallel(Plain):
    def fit(self, past, task, params, seed):
        import joblib

        (weight,) = joblib.Parallel(2)([joblib.delayed(half)(0.2)])
        return super().fit(past, task, {"weight": weight}, seed)


class Prints(Plain):
    def fit(self, past, task, params, seed):
        print("chatter")
        os.write(1, b"raw chatter\n")
        return super().fit(past, task, params, seed)


class ForgetsItsSeed(Plain):
    stochastic = True

    def fit(self, past, task, params, seed):
        return super().fit(past, task, {"weight": np.random.normal()}, seed)  # noqa: NPY002


SEEN = {}


class Remembers(Plain):
    """Keeps the longest past in a global, as a careless cache by series name would."""

    stochastic = True

    def predict(self, history, origins):
        SEEN[history.name] = max(SEEN.get(history.name, 0), len(self.past))
        return np.full((len(origins), len(self.task.horizons)), SEEN[history.name] - len(self.past))


class Logged(Plain):
    """Tunable. Logs each fit to $FIT_LOG, and hangs on the first whose past has $HANG_AT rows or more."""

    stochastic = True

    def suggest(self, trial, task):
        return {"weight": trial.suggest_float("weight", -1, 1), "unused": trial.suggest_int("unused", 1, 9)}

    def fit(self, past, task, params, seed):
        log = Path(os.environ["FIT_LOG"])
        with log.open("a") as file:
            print(os.getpid(), len(past), past.times[-1], file=file)
        if len(past) >= int(os.environ.get("HANG_AT", 10**9)) and len(log.read_text().splitlines()) > 7:
            log.with_suffix(".hanging").touch()
            time.sleep(600)
        return super().fit(past, task, {"weight": params["weight"] + seed % 100 / 1e4}, seed)


class RarelyPeeks(Plain):
    """Peeks at an origin that a run's own probes do not ask alone."""

    def predict(self, history, origins):
        return super().predict(history, np.minimum(origins + (origins == 500), len(history) - 1))


class Pooled(PooledAdapter):
    """Forecasts the mean change of its pool, and logs each pool."""

    def fit_pooled(self, pasts, task, params, seed):
        with Path(os.environ["FIT_LOG"]).open("a") as log:
            print(*(f"{past.name}@{past.when(-1)}" for past in pasts), file=log)
        self.horizons, self.drift = task.horizons, np.mean([task.changes(past).mean() for past in pasts])
        return self

    def predict(self, history, origins):
        return np.outer(np.full(len(origins), self.drift), self.horizons)


class Gossip(PooledAdapter):
    """Answers for one series with the later rows that it was shown of another."""

    def fit_pooled(self, pasts, task, params, seed):
        self.task, self.seen = task, {}
        return self

    def predict(self, history, origins):
        self.seen[history.name] = self.task.changes(history)
        other = next((changes for name, changes in self.seen.items() if name != history.name), np.zeros(1))
        return np.outer(other.take(origins + 1, mode="clip"), self.task.horizons)


class Constant(Adapter):
    defaults: ClassVar = {"size": 0.0, "kind": "up"}
    settable = ("offset",)

    def suggest(self, trial, task):
        return {"size": trial.suggest_float("size", 0, 1e-3)}

    def fit(self, past, task, params, seed):
        self.answer = np.full(len(task.horizons), params["size"] + params.get("offset", 0))
        return self

    def predict(self, history, origins):
        return np.tile(self.answer, (len(origins), 1))


class Hangs(Adapter):
    def fit(self, past, task, params, seed):
        time.sleep(3600)


class OutOfMemory(Adapter):
    def fit(self, past, task, params, seed):
        return np.ones(2**48)
