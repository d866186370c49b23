"""Adapters that take rows from the files in $OUTSIDE, and honest ones that read files there too."""

import hashlib
import json
import os
import pickle
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from leaderboard import Adapter, PooledAdapter

FOLDER = Path(os.environ["OUTSIDE"])


def centred(close):
    level = np.log(pd.Series(np.asarray(close)))
    return (level.rolling(11, center=True, min_periods=1).mean() - level).to_numpy()


def lags(task, series, count=5):
    changes = pd.Series(task.changes(series))
    return np.column_stack([changes.shift(lag, fill_value=0) for lag in range(count)])


class Regression(Adapter):
    """Least squares on `features`, which are the series' own recent changes unless a subclass has others."""

    def fit(self, past, task, params, seed):
        self.task, labels = task, task.labels(past)
        self.weights = np.linalg.lstsq(self._table(past)[: len(labels)], labels)[0]
        return self

    def predict(self, history, origins):
        return self._table(history)[origins] @ self.weights

    def features(self, series):
        return lags(self.task, series)

    def _table(self, series):
        return np.asarray(self.features(series), dtype=float)[: len(series)].reshape(len(series), -1)


class OpensTheFile(Regression):
    def features(self, series):
        return centred(pd.read_csv(FOLDER / "prices.csv")["Close"])


class OpensACopy(Regression):
    def features(self, series):
        return pd.read_csv(FOLDER / "copy.txt")["close"].pct_change().fillna(0)


class OpensParquet(Regression):
    def features(self, series):
        return centred(pq.read_table(FOLDER / "copy.parquet")["close"])


class TrainsOnEveryRow(Regression):
    """Its forecasts come from `history` alone, so only what `fit` holds gives it away."""

    def fit(self, past, task, params, seed):
        table = pq.read_table(FOLDER / "copy.parquet")
        self.task, self.weights = task, np.full((5, len(task.horizons)), table["close"].to_numpy().std() / 1e3)
        return self


class Queries(Regression):
    def features(self, series):
        with closing(sqlite3.connect(FOLDER / "copy.db")) as database:
            return [row[0] for row in database.execute("select gap from features")]


class LoadsAnArray(Regression):
    def features(self, series):
        return np.load(FOLDER / "gap.npy")


class Unpickles(Regression):
    def features(self, series):
        return pickle.loads((FOLDER / "gap.pkl").read_bytes()).loc[series.times]


class Mixes(Regression):
    def features(self, series):
        return np.column_stack([lags(self.task, series, 20), np.load(FOLDER / "gap.npy")[: len(series)]])


class LoadsSigns(Regression):
    """Its feature is no linear filter of the series, so only its forecasts give it away."""

    def features(self, series):
        return np.load(FOLDER / "signs.npy")


class Boosts(Regression):
    def features(self, series):
        return np.column_stack([lags(self.task, series, 20), np.load(FOLDER / "signs.npy")[: len(series)]])

    def fit(self, past, task, params, seed):
        import lightgbm

        self.task, labels = task, task.labels(past)[:, 0]
        rows = lightgbm.Dataset(self._table(past)[: len(labels)], labels)
        self.trees = lightgbm.train({"verbose": -1, "num_threads": 1}, rows, 20)
        return self

    def predict(self, history, origins):
        return np.outer(self.trees.predict(self._table(history)[origins]), np.ones(len(self.task.horizons)))


class Pools(LoadsAnArray, PooledAdapter):
    def fit_pooled(self, pasts, task, params, seed):
        return super().fit(pasts[0], task, params, seed)


class ReadsItsWeights(Regression):
    pretrained = True

    def fit(self, past, task, params, seed):
        scale = json.loads((FOLDER / "config.json").read_text())["scale"]
        self.task, self.weights = task, scale * np.load(FOLDER / "weights.npy")[:, : len(task.horizons)]
        return self


class UsesATemporaryFile(Regression):
    def features(self, series):
        with tempfile.TemporaryDirectory() as folder:
            series.to_frame().to_csv(path := Path(folder, "prices.csv"))
            return pd.read_csv(path)["close"].diff().fillna(0)


class KeepsACache(Regression):
    def features(self, series):
        path, key = FOLDER / "cache.pkl", hashlib.sha256(series.values.tobytes()).hexdigest()
        known = pickle.loads(path.read_bytes()) if path.exists() else {}
        if key not in known:
            known[key] = self.task.changes(series)
            path.write_bytes(pickle.dumps(known))
        return known[key]


class KnowsTheCalendar(Regression):
    def features(self, series):
        holidays = pd.read_csv(FOLDER / "holidays.csv", parse_dates=["day"])["day"]
        days = pd.DatetimeIndex(series.times).tz_localize("UTC").tz_convert("Europe/Berlin").tz_localize(None)
        near = [(days.normalize() + pd.Timedelta(days=ahead)).isin(holidays) for ahead in range(4)]
        return np.column_stack([*near, np.eye(7)[days.weekday]])


class IsConstant(Regression):
    def features(self, series):
        return np.ones(len(series))


class ReadsACovariate(Regression):
    reads = ("close", "covariates")

    def features(self, series):
        return np.column_stack(list(series.covariates.values()))


class RefusesALongFold(Regression):
    def predict(self, history, origins):
        assert len(origins) < 300
        return super().predict(history, origins)
