import re

import pytest

from leaderboard.api.evaluate import run_evaluation
from leaderboard.api.request import EvaluationRequest
from leaderboard.api.terminal_progress import TerminalProgress
from leaderboard.engine.progress import ProgressObserver
from support import ROOT, bars


@pytest.fixture
def evaluate(tmp_path):
    options = {"budget": "quick", "jobs": 1, "out": tmp_path, "settings": {"horizons": [1], "test_start": -30}}
    return lambda observer, **more: run_evaluation(EvaluationRequest(bars(), "ridge", **options, **more), observer)


def test_a_log_gets_the_plan_each_model_and_the_audit_s_steps(evaluate, capsys):
    names = evaluate(TerminalProgress(), audit=True).manifest.line_up
    printed = capsys.readouterr()
    lines = [line for line in printed.err.splitlines() if not line.endswith(" left")]
    assert printed.out == ""
    assert lines[0].endswith("at horizons 1; trials 1, seeds 1")
    assert lines[2] == f"  models: {', '.join(names)}"
    fitted, steps, audited = lines[3 : 3 + len(names)], lines[3 + len(names) : -len(names)], lines[-len(names) :]
    assert sorted(fitted) == sorted(f"{name} done" for name in names)
    assert [line[:4] for line in steps] == ["1/3 ", "2/3 ", "3/3 "]
    assert sorted(audited) == sorted(f"    {name} done" for name in names)


def test_an_observer_can_stop_a_run_which_then_resumes_in_silence(evaluate, capsys):
    heard = []

    class Cancelling(ProgressObserver):
        def model_finished(self, model, trouble):
            heard.append(trouble)
            raise TimeoutError

        def fitting_ended(self):
            heard.append("ended")

    with pytest.raises(TimeoutError):
        evaluate(Cancelling())
    assert heard == [None, "ended"]
    assert evaluate(None).manifest.unfinished == []
    assert capsys.readouterr() == ("", "")


def test_the_engine_and_the_audit_draw_and_print_nothing():
    sources = [path for package in ("engine", "audit") for path in (ROOT / "leaderboard" / package).rglob("*.py")]
    shows = re.compile(r"^\s*(from|import) rich\b|\bprint[(,]", re.MULTILINE)
    assert sources
    assert [path for path in sources if shows.search(path.read_text(encoding="utf-8"))] == []
