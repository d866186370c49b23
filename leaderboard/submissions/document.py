"""The JSON format. It is data only: nothing in it names code, a file or an address to open.

Files of this format must open in every later release, so a change to these fields needs a new `FORMAT`.
"""

import json
import unicodedata
from collections import Counter
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, WithJsonSchema

from leaderboard.errors import InputError
from leaderboard.protocol.transform import Transform
from leaderboard.suites.fields import LossName
from leaderboard.words import some

FORMAT = 2  # adds the transform `returns`, and a series' `unit`
MAX_BYTES = 100 * 2**20
MAX_SEEDS = 100
SUBMITTED = "(submitted"  # what the board adds to a name that two entries have
SHOWN = 3  # offenders in a message


def name_key(name: str) -> str:
    """What two names that a reader could confuse have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _one_line(text: str) -> str:
    if not text.isprintable() or text != text.strip():
        raise ValueError("must be printable text on one line, with no space at either end")
    return text


def _not_reserved(name: str) -> str:
    if SUBMITTED in name_key(name):
        raise ValueError(f"must not hold {SUBMITTED!r}, which the board adds")
    return name


def _distinct(seeds: list[int]) -> list[int]:
    if len(set(seeds)) < len(seeds):
        raise ValueError("must differ")
    return seeds


_Item = TypeVar("_Item")
# Stopping at a list's first fault keeps a file with millions of them cheap to refuse.
_List = Annotated[list[_Item], Field(fail_fast=True)]
_Word = Annotated[str, Field(min_length=1, max_length=80), AfterValidator(_one_line)]
_Line = Annotated[str, Field(max_length=1000), AfterValidator(_one_line)]
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]{1,9})?)?)?"
_Time = Annotated[str, Field(pattern=f"^({_DATE}|[0-9]{{1,10}})$")]
# A null gets this far so that its refusal can name the row's time.
_Number = Annotated[float | None, WithJsonSchema({"type": "number"})]


class _Fields(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, use_attribute_docstrings=True)


class ModelDetails(_Fields):
    """What the submitter says of the model. None of it is verified."""

    name: Annotated[_Word, AfterValidator(_not_reserved)]
    description: _Line = ""
    authors: _Line = ""
    reads: Annotated[_List[_Word], Field(max_length=100)] = []
    """The columns that the model read."""
    pretrained: bool = False
    """Whether it learned from other data, which may cover the test period."""


class Scoring(_Fields):
    """What is forecast, and how it is scored."""

    horizons: _List[int]
    """Rows ahead, ascending."""
    transform: Transform
    """g, where a forecast is of g(value at the target time) - g(value at the issue time).

    Under `returns` it is of the sum of the values after the issue time, up to the target time.
    """
    loss: LossName
    stepwise: bool


class SeriesForecasts(_Fields):
    """The forecasts of one series. Times are ISO 8601, on the run's own clock, without an offset; or step numbers."""

    name: str
    unit: _Number | None = None
    """`signed-log` is sign(v) log(1 + |v| / unit). The template states it, unless it is 1."""
    issue_times: _List[_Time]
    """Every test origin, ascending."""
    target_times: _List[_Time]
    """Every row after the first origin. An origin at horizon h aims at the hth item that is later than itself."""
    forecasts: _List[_List[_List[_Number]]]
    """Changes: seeds x issue times x horizons."""
    quantiles: _List[_List[_List[_List[_Number]]]] | None = None
    """Of the change: seeds x issue times x horizons x quantile levels."""


class Header(_Fields):
    """All of a submission but its forecasts."""

    format: Literal[1, 2]
    suite: _Line
    """The suite's name. The fingerprint, not the name, decides which runs the submission fits."""
    fingerprint: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
    """Of the task, the series and the test origins, as `leaderboard submission template` gives it."""
    task: Scoring
    model: ModelDetails
    seeds: Annotated[
        _List[Annotated[int, Field(ge=0, lt=2**31)]],
        Field(min_length=1, max_length=MAX_SEEDS),
        AfterValidator(_distinct),
    ]
    """One for each set of forecasts. A deterministic model has one."""
    quantile_levels: _List[float] = []
    """Empty, unless every series has quantiles."""


class Submission(Header):
    """One model's forecasts of every test row of a suite."""

    series: _List[SeriesForecasts]

    def encoded(self) -> bytes:
        """Compact JSON, in which every number keeps all its digits."""
        return self.model_dump_json(exclude_none=True).encode() + b"\n"


def schema() -> dict[str, Any]:
    """The JSON Schema that docs/ publishes."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Submission.model_json_schema()}


def parse(content: bytes) -> Submission:
    """A file's fields. Whether they fit a suite is another check."""
    if len(content) > MAX_BYTES:
        raise InputError(f"The submission is over the limit of {MAX_BYTES // 2**20} MiB. Use fewer seeds or digits.")
    try:
        fields = json.loads(content, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise InputError("The submission is nested too deeply.") from None
    except ValueError as error:
        raise InputError(
            f"The submission is not valid JSON: {error}. `leaderboard submission create` makes one from a table."
        ) from None
    if not isinstance(fields, dict) or "format" not in fields:
        raise InputError("The file is not a submission: it has no `format`. `leaderboard submission create` makes one.")
    if isinstance(fields["format"], int) and fields["format"] > FORMAT:
        raise InputError(f"The submission is of a later format than {FORMAT}. Upgrade leaderboard to read it.")
    return validated(fields)


def validated(fields: dict[str, Any]) -> Submission:
    try:
        return Submission.model_validate(fields)
    except ValidationError as error:
        faults = [
            f"{quoted('.'.join(map(str, fault['loc'])))} ({fault['msg'].removeprefix('Value error, ')})"
            for fault in error.errors(include_url=False, include_input=False)
        ]
        raise InputError(f"The submission has invalid fields: {some(faults, SHOWN)}.") from None


def quoted(text: str) -> str:
    """A stranger's text for a message: short, and without control characters."""
    return repr(text[:80])


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError(f"the key {quoted(Counter(key for key, _ in pairs).most_common(1)[0][0])} stands twice")
    return fields
