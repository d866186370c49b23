"""A real Ray cluster, on loopback."""

import shutil
from pathlib import Path

import pytest

import leaderboard
from leaderboard.engine.discovery import registry
from leaderboard.engine.workers import cluster
from leaderboard.errors import ModelError
from support import cli

DIES_ONCE = """
import os
from pathlib import Path
from models import Plain

class DiesOnce(Plain):
    def fit(self, past, task, params, seed):
        marker = Path({marker!r})
        if len(past) > 500 and not marker.exists():
            marker.write_text(__file__)
            os.kill(os.getpid(), 9)
        return super().fit(past, task, params, seed)
"""


def test_ray_gives_the_same_forecasts_though_a_worker_is_killed(prices, custom, tmp_path):
    shutil.copy(Path(__file__).parents[1] / "models.py", tmp_path)
    (tmp_path / "mine.py").write_text(DIES_ONCE.format(marker=str(tmp_path / "died")))
    models = f"ridge,lightgbm,tcn-raw,{tmp_path}/mine.py:DiesOnce,{custom('Peeks')}"
    arguments = ["evaluate", "--data", prices, "--models", models, "--trials", 2, "--seeds", 2, "--refit-every", 64]
    done = cli(*arguments, "--device", "cpu", "--out", tmp_path / "ray", "--ray", "local")
    assert done.returncode == 1, done.stderr
    assert tmp_path not in Path((tmp_path / "died").read_text()).parents  # it ran from a copy that travelled
    cli(*arguments, "--device", "cpu", "--out", tmp_path / "plain")
    on_ray, plain = leaderboard.load(tmp_path / "ray"), leaderboard.load(tmp_path / "plain")
    assert list(on_ray.failures) == ["Peeks"]
    assert on_ray.failures == plain.failures
    assert on_ray.forecasts().equals(plain.forecasts())


def test_a_node_with_other_code_refuses_the_job(tmp_path):
    (model,) = registry.resolve(["ridge"])
    assert cluster._Shipment.of(model).unpacked(tmp_path) == model.entry
    with pytest.raises(ModelError, match="other code"):
        cluster._Shipment(model.entry, model.code + "0", {}).unpacked(tmp_path)
