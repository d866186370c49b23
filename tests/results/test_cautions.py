import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import leaderboard
from leaderboard.results.cautions import cautions_of
from leaderboard.store import run_folder
from leaderboard.submitting import add_submission, create_submission
from leaderboard.web.report import write_report
from support import ROOT, bars


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    frame = bars(rows=700)[["close"]]
    close = frame["close"]
    frame = frame.assign(
        smooth=close.rolling(11, center=True).mean(),
        next=close.shift(-1),
        weather=np.random.default_rng(0).normal(size=len(frame)),
    )
    shuffled = frame.sample(frac=1, random_state=0)
    settings = {"covariates": "smooth,next,weather", "horizons": [1, 3], "budget": "quick", "jobs": 1}
    out = tmp_path_factory.mktemp("run")
    return leaderboard.evaluate(shuffled, "lightgbm,last,auto", out=out, progress=False, **settings).folder


@pytest.fixture
def run(folder, tmp_path):
    return leaderboard.load(shutil.copytree(folder, tmp_path / "run"))


def starts(sentences):
    return [" ".join(sentence.split()[:4]) for sentence in sentences]


def test_a_covariates_caution_follows_the_models_that_read_it_and_the_datas_follows_all(run):
    assert starts(cautions_of(run, ["lightgbm"])) == [
        "Copied columns: next of",
        "Covariate smooth is suspicious:",
        "Covariate next is suspicious:",
        "Rows were not in",
    ]
    assert starts(cautions_of(run, ["last", "zero"])) == ["Rows were not in"]
    assert cautions_of(run, ["auto"]) == cautions_of(run, ["lightgbm", "auto"]) == cautions_of(run, ["lightgbm"])


def test_every_view_that_claims_the_win_carries_the_caution(run, tmp_path):
    caution = "Covariate smooth is suspicious"
    traded, ahead = leaderboard.backtest(run, fill="same-close"), leaderboard.forecast(run, jobs=1)
    assert (run.answer.case, ahead.issue.verdict, "beat buy-and-hold" in traded.verdict) == ("win", "better", True)
    assert [caution in claim for claim in (run.verdict, traded.verdict, ahead.verdict)] == [True] * 3
    assert caution not in leaderboard.forecast(run, "zero", jobs=1).verdict
    write_report(run, tmp_path / "report.html")
    parts = re.split(r'id="part-', (tmp_path / "report.html").read_text())
    assert caution in parts[0]
    assert {"model", "backtest"} <= {part.partition('"')[0] for part in parts if caution in part}


def test_a_combination_carries_what_is_said_of_its_members(run):
    run.manifest.cautions = []
    run.manifest.models["lightgbm"].pretrained = True
    run.manifest.models["lightgbm"].audit = run.manifest.models["auto"].audit = "inconclusive"
    assert cautions_of(run, ["auto"]) == [
        "Pretrained, perhaps on the test period: lightgbm.",
        "The audit of lightgbm is inconclusive.",
    ]


def test_a_trailing_mean_is_a_caution_at_the_horizons_that_it_overlaps(run):
    run.manifest.suite = run.manifest.suite.model_copy(update={"trailing_mean": 3})
    assert cautions_of(run, ["last"])[-1].startswith("The target is a mean of 3 rows, so at horizon 1 it overlaps")
    assert run.warnings[0] == cautions_of(run, ["last"])[-1]


def test_a_submission_carries_its_flags(run):
    table = run.forecasts().query("model == 'zero'")
    noise = np.random.default_rng(0).normal(0, 1e-3, len(table))
    known = table.assign(forecast=table["actual"] + noise)[["series", "issue_time", "horizon", "forecast"]]
    run.manifest.models = {name: one for name, one in run.manifest.models.items() if name not in ("lightgbm", "auto")}
    run_folder.write_manifest(run.folder, run.manifest)
    add_submission(run.folder, create_submission(run, "oracle", forecasts=known, pretrained=True))
    found = starts(cautions_of(leaderboard.load(run.folder), ["oracle"]))
    assert found == ["Pretrained, perhaps on the", "oracle is flagged as", "Rows were not in"]


def test_format_1_has_its_cautions_read_from_its_notes(tmp_path):
    folder = shutil.copytree(ROOT / "tests/release/format-1/run", tmp_path / "run")
    assert cautions_of(leaderboard.load(folder), ["lightgbm"]) == []
    own = [
        "Covariate weather is suspicious: it explains 40% of what the series' own past leaves at horizon 1.",
        "Copied columns: weather of one is its value 1 row later.",
    ]
    common = ["Split-like jumps: one (1 row, first 2000-03-01).", "two: Rows were not in time order, and were sorted."]
    others = ["dstnet is left out: it needs 250 rows.", "Data from a vendor, under its licence."]
    fields = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(fields | {"notes": [*common, *others, *own]}))
    run = leaderboard.load(folder)
    assert (cautions_of(run, ["lightgbm"]), cautions_of(run, ["auto"])) == ([*own, *common], common)
    run_folder.write_manifest(folder, run.manifest)
    assert leaderboard.load(folder).manifest == run.manifest


def test_the_statistics_are_not_imported(folder):
    script = (
        "import sys; from leaderboard.results import Run; from leaderboard.results.cautions import cautions_of; "
        "print(len(cautions_of(Run(sys.argv[1]), ['auto'])), 'scipy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, folder], text=True).split() == ["4", "False"]
