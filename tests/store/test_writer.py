import ast
import shutil

import pytest

from leaderboard import InputError
from leaderboard.store.manifest import ModelRecord
from leaderboard.store.run_folder import MANIFEST, read_manifest
from leaderboard.store.writer import RunWriter
from support import ROOT

MUTATORS = {"append", "extend", "insert", "remove", "pop", "clear", "update", "setdefault", "sort"}


@pytest.fixture
def folder(tmp_path):
    shutil.copy(ROOT / "tests/release/format-1/run" / MANIFEST, tmp_path)
    return tmp_path


def stored(folder):
    return read_manifest(folder / MANIFEST)


def rival(manifest):
    scored = (one for one in manifest.models.values() if one.tables and one.members is None)
    return next(one for one in scored if one.name not in manifest.suite.baselines)


def is_part_of_a_manifest(node):
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
        if getattr(node, "attr", getattr(node, "id", "")).endswith("manifest"):
            return True
    return False


def manifest_writes(source):
    """The lines that write a manifest, or change something called one."""
    for node in ast.walk(ast.parse(source)):
        name = getattr(node, "attr", getattr(node, "id", None))
        assigns = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        if name == "write_manifest" or ((assigns or name in (*MUTATORS, "encoded")) and is_part_of_a_manifest(node)):
            yield node.lineno


def test_no_code_outside_the_store_changes_or_writes_a_manifest():
    planted = [
        "run_folder.write_manifest(folder, one)",
        "write_whole(path, run.manifest.encoded())",
        "self._manifest.notes.append(text)",
        "manifest.models[name].audit = status",
        "del manifest.models[name]",
    ]
    assert [list(manifest_writes(line)) for line in planted] == [[1]] * len(planted)
    sources = (path for path in (ROOT / "leaderboard").rglob("*.py") if path.parent.name != "store")
    assert [f"{path}:{line}" for path in sources for line in manifest_writes(path.read_bytes())] == []


def test_a_folder_has_one_writer_at_a_time_and_one_without_the_lock_writes_nothing(folder):
    before = stored(folder)
    with RunWriter.open(folder) as writer, pytest.raises(InputError, match="Another evaluation"):
        RunWriter.open(folder).__enter__()
    for unlocked in (writer, RunWriter(folder)):
        with pytest.raises(RuntimeError, match="not locked"):
            unlocked.leave_out(rival(before).name, "too short")
    with RunWriter.open(folder) as writer:
        assert writer.manifest == before


def test_a_model_is_stored_in_its_place_together_with_its_attempt_and_its_caution(folder):
    before = stored(folder)
    record = rival(before)
    with RunWriter.open(folder) as writer:
        assert writer.start_board(before.model_copy(update={"models": {}, "attempts": []}, deep=True)) == before
        attempt = before.attempt(record).model_copy(update={"configuration": "new"})
        for _ in range(2):
            writer.add_model(record, attempt)
        writer.add_model(ModelRecord(name=before.line_up[0], status="ok", code=""), unchecked="it hung")
        after = stored(folder)
    assert list(after.models) == [before.line_up[0], record.name]
    assert after.attempts == [*before.attempts, attempt]
    assert (after.cautions[-1].model, after.notes[-1].endswith(": it hung.")) == (before.line_up[0], True)
    assert [read_manifest(path) for path in (folder / "earlier").iterdir()] == [before]


def test_a_model_that_leaks_loses_its_forecasts_but_still_counts(folder):
    before = stored(folder)
    with RunWriter.open(folder) as writer:
        writer.add_audit(rival(before).name, "leaks", "it reads tomorrow")
    after = stored(folder)
    record = after.models[rival(before).name]
    assert (record.status, record.audit, record.reason, record.tables) == ("leaks", "leaks", "it reads tomorrow", {})
    assert after.attempts == before.attempts


def test_an_explanation_of_other_forecasts_is_counted_but_not_kept(folder):
    before = stored(folder)
    record = rival(before)
    attempt = before.attempt(record).model_copy(update={"configuration": "another lookback"})
    with RunWriter.open(folder) as writer:
        writer.add_explanation(record.model_copy(update={"tables": {}}), {"reliance": []}, [attempt])
        assert (stored(folder).models, stored(folder).attempts) == (before.models, [*before.attempts, attempt])
        writer.add_explanation(record, {"reliance": []}, [])
    assert stored(folder).models[record.name].explanation == {"reliance": []}
