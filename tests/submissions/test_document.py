import json
from dataclasses import replace

import jsonschema
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from leaderboard import InputError, Series, Task
from leaderboard.submissions import MAX_BYTES
from leaderboard.submissions.checks import checked_answers
from leaderboard.submissions.document import parse, schema
from leaderboard.submissions.grid import Grid
from leaderboard.submitting import add_submission
from support import ROOT

# Files of this format must open in every later release: never edit this one to make a test pass.
FORMAT_1 = b"""{"format": 1, "suite": "tiny", "fingerprint": "2117077d5cab4fb71aa0a3173534f2a8",
"task": {"horizons": [1, 2], "transform": "log", "loss": "absolute", "stepwise": false},
"model": {"name": "old"}, "seeds": [7],
"series": [{"name": "a", "issue_times": ["2020-01-02", "2020-01-03"],
"target_times": ["2020-01-03", "2020-01-04T00:00", "2020-01-05"], "forecasts": [[[0.1, 0], [-0.3, 4e-1]]]}]}"""
VALUES = np.array([1.5, 2.25, 3.1, 2.9, 4.0])


def tiny(values=VALUES, start="2020-01-01", origins=(1, 2), channels=None, **task):
    series = Series.checked("a", np.datetime64(start) + np.arange(5), values, channels)
    return Grid("tiny", replace(Task((1, 2)), **task), {"a": series}, {"a": np.array(origins)})


def test_a_file_of_format_1_still_opens():
    answers = checked_answers(parse(FORMAT_1), tiny())
    assert (answers.seeds, answers.values["a"].ravel().tolist()) == ([7], [0.1, 0, -0.3, 0.4])


def test_the_fingerprint_follows_what_scores_depend_on_and_nothing_else():
    alike = [
        tiny(np.nextafter(VALUES, 9)),
        tiny(np.nextafter(VALUES, 0)),
        tiny(channels={"volume": VALUES}),
        tiny(lookbacks=(3,), max_steps=1, device="cuda"),
        replace(tiny(), suite="renamed"),
    ]
    assert {grid.fingerprint for grid in alike} == {tiny().fingerprint}
    others = [
        tiny(VALUES * [1, 1, 1, 1, 1.000001]),
        tiny(start="2020-01-02"),
        tiny(origins=(2,)),
        *(tiny(**{key: value}) for key, value in [("horizons", (2,)), ("transform", "identity"), ("loss", "squared")]),
        tiny(stepwise=True),
    ]
    assert len({grid.fingerprint for grid in [tiny(), *others]}) == len(others) + 1


def test_the_published_schema_is_in_step_and_accepts_what_is_written(fields):
    published = json.loads((ROOT / "docs" / "submission.schema.json").read_text())
    assert published == schema(), "run: python -m leaderboard.submissions > docs/submission.schema.json"
    jsonschema.validate(json.loads(FORMAT_1), published)
    fields["series"] = [{**fields["series"][0], "quantiles": [fields["series"][0]["quantiles"][0][:2]]}]
    jsonschema.validate(fields, published)
    fields["series"][0]["forecasts"][0][0][0] = None
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(fields, published)


def change(fields, path, action):
    *steps, last = [int(step) if step.lstrip("-").isdigit() else step for step in path.split(".")]
    for step in steps:
        fields = fields[step]
    fields[last] = action(fields[last]) if callable(action) else action


@pytest.mark.parametrize(
    ("path", "action", "message"),
    [
        ("series.0.issue_times", lambda times: times[1:], "Missing issue times of 'long': 2004-01-01"),
        ("series.0.issue_times", lambda times: times[9:], "2004-01-05; and 6 more"),
        ("series.0.issue_times", lambda times: ["2003-12-31", *times], "Extra issue times of 'long': 2003-12-31"),
        ("series.0.issue_times", lambda times: [*times, times[1]], "Duplicate issue times of 'long': 2004-01-02"),
        ("series.0.issue_times", lambda times: times[::-1], "Misplaced issue times"),
        ("series.0.issue_times.0", "2004-02-31", "Impossible issue times of 'long': 2004-02-31"),
        ("series.0.issue_times.0", "9999-01-01", "issue times of 'long': 9999-01-01"),
        ("series.0.target_times.1", "2004-01-03", "Extra target times of 'long': 2004-01-03"),
        ("series.0.forecasts.1", lambda rows: rows[1:], r"issue times: forecasts\[1\] has"),
        ("series.0.forecasts.1.4", [0.1], r"forecasts\[1\]\[4\] has 1"),
        ("series.0.forecasts", lambda seeds: seeds[:1], "for 2 seeds: forecasts has 1"),
        ("series.0.forecasts.1.1.1", float("nan"), "not finite.*'long' at 2004-01-02, horizon 3, seed 1"),
        ("series.0.forecasts.0.0.0", float("inf"), "not finite"),
        ("series.0.forecasts.0.0.0", 1e200, "beyond"),
        ("series.0.forecasts.0.0.0", 10**400, "series.0.forecasts.0.0.0"),
        ("series.0.forecasts.0.0.0", None, "empty"),
        ("series.0.forecasts.0.0.0", "0.1", "series.0.forecasts.0.0.0"),
        ("series.0.forecasts.0.0.0", True, "series.0.forecasts.0.0.0"),
        ("series.0.quantiles.0.1.0", lambda levels: levels[::-1], "Crossed quantiles: 'long' at 2004-01-02, horizon 1"),
        ("series.0.quantiles", None, "must have quantiles"),
        ("quantile_levels", [0.1, 0.9], "quantile_levels must be"),
        ("series", lambda series: series[:1], "Missing series: '=short'"),
        ("series", lambda series: series * 2, "Duplicate series"),
        ("series.0.name", "\x1b[2J", r"Extra series: '\\x1b\[2J'"),
        ("fingerprint", "0" * 32, "other data or test rows"),
        ("task.transform", "identity", "transform identity, not log"),
        ("seeds", [1, 1], "must differ"),
        ("format", 3, "Upgrade"),
        ("skill", 0.9, "'skill' .Extra inputs"),
        *(("model.name", name, "is taken") for name in ("ridge", "RIDGE", "\uff52idge", "zero")),
        *(("model.name", name, "model.name") for name in ("", " a", "a\nb", "\u202eab", "\ud800", "a" * 81)),
        ("model.name", "ridge (submitted 1)", "which the board adds"),
    ],
)
def test_a_faulty_submission_is_refused_with_its_offenders_and_adds_nothing(run, fields, path, action, message):
    change(fields, path, action)
    with pytest.raises(InputError, match=message) as refusal:
        add_submission(run.folder, json.dumps(fields).encode())
    assert str(refusal.value).isprintable()
    assert not (run.folder / "submissions").exists()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b" " * (MAX_BYTES + 1), "over the limit"),
        (lambda: b"[" * 10**6, "nested too deeply"),
        (lambda: b'{"format": 1, "format": 1}', "'format' stands twice"),
        (lambda: b"series,forecast", "not valid JSON"),
        (lambda: b"\xff\xfe\x00", "not valid JSON"),
        (lambda: b"[]", "not a submission"),
    ],
)
def test_what_is_no_submission_gets_one_message(make, message):
    with pytest.raises(InputError, match=message):
        parse(make())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same(encoding):
    assert parse(FORMAT_1.decode().replace("\n", "\r\n").encode(encoding)) == parse(FORMAT_1)


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=5,
)
_PATHS = (
    "format fingerprint task task.horizons seeds quantile_levels series series.0 series.0.name series.0.issue_times "
    "series.0.target_times.0 series.0.forecasts series.0.forecasts.0 series.0.forecasts.0.1 series.0.quantiles"
)


@settings(derandomize=True, max_examples=300, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(_PATHS.split()), _JSON)
def test_any_value_anywhere_is_refused_or_fills_the_rows(path, value):
    fields = json.loads(FORMAT_1)
    change(fields, path, value)
    try:
        values = checked_answers(parse(json.dumps(fields).encode()), tiny()).values["a"]
    except InputError:
        return
    assert np.isfinite(values).sum() == 4
