"""Reading a manifest of format 1. Its sentences and hashes are fixed, whatever later releases write."""

import re
from collections.abc import Iterator
from typing import Any

from leaderboard.arrays import digest

Fields = dict[str, Any]

# Where several tables were read, a note starts with the name of its own.
_DATA_CAUTION = re.compile(
    r"Placeholders such as -999: |Split-like jumps: |Weekly lumping, |Times were read as spreadsheet serial numbers"
    r"|Rows were not in time order|Duplicate times: .* as --duplicates asks|has no values, and was left out"
    r"|Dates were read |`leaderboard inspect` has more notes"
)


def from_format_1(fields: Fields) -> Fields:
    """With `cautions`, which were only among the `notes`, and with each scored model's `configuration`."""
    models = {
        name: {**record, "configuration": _configuration(fields, record)} if record.get("tables") else record
        for name, record in fields.get("models", {}).items()
    }
    # A baseline of then must not become a try when another takes its place.
    attempts = [one for one in fields.get("attempts", []) if one["model"] not in fields["suite"]["baselines"]]
    return {**fields, "format": 2, "models": models, "attempts": attempts, "cautions": list(_cautions(fields))}


def _configuration(fields: Fields, record: Fields) -> str:
    tables, split = record["tables"], fields["suite"]["split"]
    code = tables.get("test") if record["code"].startswith("unhashed:") else record["code"]
    split = {label: value for label, value in split.items() if label not in ("test_start", "validation_start")}
    return digest(code, tables.get("validation"), record["params"], record["seeds"], fields["task"], split)


def _cautions(fields: Fields) -> Iterator[Fields]:
    channels = list(dict.fromkeys(label for one in fields["series"] for label in one["channels"]))
    for text in fields.get("notes", []):
        if found := re.match(r"Covariate (.+) is suspicious: ", text):
            yield {"text": text, "channels": [found[1]]}
        elif text.startswith("Copied columns: "):
            named = [label for label in channels if re.search(f"[:,] {re.escape(label)} of ", text)]
            yield {"text": text, "channels": channels if text.endswith(" more.") else named}
        elif _DATA_CAUTION.search(text):
            yield {"text": text}
