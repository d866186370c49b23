import json
from pathlib import Path

import pytest

from support import bars, cli, write_csv

MODELS = Path(__file__).with_name("planted_models.py")
FEATURES = """
import os

print("loading")

def honest(frame):
    return frame.close.diff()

def peek(frame):
    os.write(1, b"from a library in C")
    return frame.assign(next=frame.close.shift(-1))[["close", "next"]]

def crash(frame):
    os._exit(9)
"""


@pytest.fixture
def audit(tmp_path):
    write_csv(bars(rows=120), tmp_path / "prices.csv")
    (tmp_path / "mine.py").write_text(FEATURES)
    (tmp_path / "typo.py").write_text("def build(:")
    before = set(tmp_path.rglob("*"))
    yield lambda *args: cli("audit", "--data", "prices.csv", "--jobs", 1, *args, cwd=tmp_path)
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(("function", "status", "line"), [("honest", 0, "clean "), ("crash", 3, "inconclusive ")])
def test_the_exit_status_gives_the_verdict(audit, function, status, line):
    done = audit("--features", f"mine.py:{function}")
    assert (done.returncode, done.stdout[: len(line)]) == (status, line)


def test_json_stays_json_whatever_the_function_prints(audit):
    done = audit("--features", "mine.py:peek", "--format", "json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["status"]) == (1, "leaks")
    assert [(column["column"], column["rows_ahead"]) for column in report["columns"]] == [("close", None), ("next", 1)]


def test_a_leak_outweighs_a_failure_and_its_worth_is_marked(audit):
    done = audit("--models", f"{MODELS}:Peek,{MODELS}:Broken", "--horizons", 1, "--worth")
    assert done.returncode == 1
    assert [line.split()[:2] for line in done.stdout.splitlines()[:2]] == [
        ["leaks", "Peek"],
        ["inconclusive", "Broken"],
    ]
    assert "(LEAKS)" in done.stdout


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "either --models or --features"),
        (["--features", "mine.py:honest", "--worth"], "--worth goes with --models"),
        (["--features", "mine.py:absent"], "no function 'absent'"),
        (["--features", "typo.py:build"], "SyntaxError"),
        (["--models", "zero", "--origins", 0], "origins must be"),
    ],
)
def test_bad_input_gets_one_message(audit, args, message):
    done = audit(*args)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr
