"""Groups, and the models that another installed package registers."""

import pytest

import leaderboard
from leaderboard import InputError
from leaderboard.engine.discovery import registry
from leaderboard.engine.discovery.lineup import groups, line_up
from leaderboard.engine.walk_forward import walk
from leaderboard.protocol.task import BUDGETS
from leaderboard.suites.loading import load_problem
from leaderboard.suites.plan import make_plan
from leaderboard.suites.suite import builtin_suites, load_suite
from leaderboard_adapters.bridges.sklearn_bridge import SklearnBridge
from support import cli

SUITE = load_suite("indices")
MODULE = """
import numpy as np
from leaderboard import Adapter, Bridge

class Up(Adapter):
    "Always up."
    size = 0.001
    def fit(self, past, task, params, seed):
        self.horizons = task.horizons
        return self
    def predict(self, history, origins):
        return np.full((len(origins), len(self.horizons)), self.size)

class Sizes(Up, Bridge):
    @classmethod
    def of(cls, name):
        return type(name, (cls,), {"size": len(name)})
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    (tmp_path / "their_models.py").write_text(MODULE)
    (info := tmp_path / "their_models-1.0.dist-info").mkdir()
    (info / "METADATA").write_text('Name: their-models\nVersion: 1.0\nRequires-Dist: absent-library; extra == "big"\n')
    (info / "entry_points.txt").write_text(
        "[leaderboard.adapters]\nup = their_models:Up\nsizes: = their_models:Sizes\nheavy = their_models:Up [big]\n"
    )
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.parametrize("suite", builtin_suites())
def test_every_group_of_every_suite_names_only_what_there_is(suite):
    named = {name for names in groups(load_suite(suite)).values() for name in names}
    assert named <= {*registry.registered(), *registry.COMBINATIONS}


def test_groups_mix_with_names_and_each_model_runs_once():
    names = line_up(SUITE, "ridge,naive,wavelet,zero").names
    assert names[:2] == ["ridge", "zero"]
    assert {"seasonal-naive", "dstnet"} < set(names)
    assert len(names) == len(set(names))


def test_a_misspelt_group_is_corrected():
    with pytest.raises(InputError, match="Did you mean 'fast'"):
        line_up(SUITE, "fsat")


def test_another_package_registers_a_model_and_a_bridge(package, prices, tmp_path):
    run = leaderboard.evaluate(prices, "up,sizes:Ab,sizes:Abc", out=tmp_path / "run", jobs=1, progress=False)
    sizes = run.forecasts().groupby("model")["forecast"].mean()
    assert sizes[["up", "sizes:Ab", "sizes:Abc"]].tolist() == pytest.approx([0.001, 2, 3])
    listed = leaderboard.list_models().set_index("model")["description"]
    assert listed["up"] == "Always up."
    assert "sizes:Name" in listed


def test_all_takes_in_other_packages_but_no_variant_and_says_what_it_lacks(package):
    chosen = line_up(SUITE, "all")
    assert {"up", "renewal-gru", "auto"} < set(chosen.names)
    assert not {"heavy", "wavefuse-offline", "sizes:"} & set(chosen.names)
    assert "heavy is left out: it needs the `big` extra. Install it with: pip install absent-library" in chosen.notes


def test_a_model_that_lacks_its_extra_says_how_to_install_it(package):
    with pytest.raises(InputError, match="pip install absent-library"):
        line_up(SUITE, "heavy")


def test_a_combination_has_no_code_to_check():
    with pytest.raises(InputError, match="only combines"):
        leaderboard.check_adapter("auto")


def test_a_combination_beside_other_models_is_not_dropped_in_silence(prices):
    note = "auto is not checked: it only combines other models' forecasts."
    assert note in leaderboard.audit_models(prices, "auto,zero", origins=4, jobs=1, progress=False).notes
    assert note in cli("check", "auto,zero", "--jobs", "1").stdout


def test_a_bridged_estimator_stays_on_the_cpu_workers_when_there_is_a_gpu(prices):
    problem = load_problem(prices, {})
    plan = make_plan(problem.suite, problem.series, BUDGETS["quick"])
    routine = walk(plan, "cuda")
    (proposal,) = next(routine)
    jobs = routine.send([proposal.run(SklearnBridge.of("Ridge"))])
    assert {job.task.device for job in jobs} == {"cpu"}
