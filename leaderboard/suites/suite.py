"""A suite: which series, which horizons, and how time is split."""

import re
import tomllib
from collections import Counter
from datetime import datetime, time
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from leaderboard.data.channels import HOLIDAY
from leaderboard.data.readers.options import ReadOptions
from leaderboard.data.series import BAR_CHANNELS
from leaderboard.errors import InputError, unknown
from leaderboard.protocol.targets import CHANGE, TARGETS, Change
from leaderboard.protocol.transform import Transform
from leaderboard.suites.fields import Boundary, Count, Country, Counts, LossName, Moment, Schedule, TargetName
from leaderboard.suites.parameters import BASE_MODEL, Setting

BASELINES = Change.baselines
ENSEMBLE, AUTO = "ensemble", "auto"  # the entries that combine the others
DEFAULT_MODELS_SUITE = "indices"  # whose line-up a suite that names no models gets

Model = TypeVar("Model", bound=BaseModel)


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class SeriesSpec(ReadOptions):
    """A table of one series or many, and how to read it. With neither `file` nor `source`, a data folder has it."""

    name: Annotated[str, Field(min_length=1)]
    file: Path | None = None
    source: str | None = None

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if self.file and self.source:
            raise ValueError("give a file or a source, not both")
        return self


class Covariate(_Strict):
    """A further column that models may read. A row's value is known at that row, or `delay` rows later."""

    name: Annotated[str, Field(min_length=1)]
    delay: Annotated[int, Field(ge=0)] = 0
    known_in_advance: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        """`NAME`, `NAME@DELAY` or `NAME@ahead`."""
        if not isinstance(value, str):
            return value
        name, _, when = value.rpartition("@")
        if name and when == "ahead":
            return {"name": name, "known_in_advance": True}
        return {"name": name, "delay": int(when)} if name and when.isdecimal() else {"name": value}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.delay and self.known_in_advance:
            raise ValueError("a covariate is either delayed or known in advance")
        if self.name.lower() in ("close", "adjusted", "series", "time", *BAR_CHANNELS):
            raise ValueError(f"{self.name!r} cannot name a covariate: times and bars are always read")
        return self


class Split(_Strict):
    """How each series is divided in time."""

    test_start: Boundary = 0.8
    validation_start: Boundary | None = None
    validation_folds: Count = 3
    refit_every: Schedule | None = None
    window: Count | None = None
    fit_until: Literal["origin", "validation-start"] = "origin"
    warm_up: Annotated[int, Field(ge=0)] = 0
    origin_every: Count = 1
    holdout: Annotated[Count, Field(le=9999)] | None = None  # a competition's split, in place of `test_start`


class Suite(_Strict):
    """A forecasting problem. Origins and refits belong to it: no model or budget changes them.

    Attributes
    ----------
    name : str
        Also the default name of the run's folder.
    description : str
    series : tuple of SeriesSpec
        The tables to read: each has a `name`, a `file` or a `source`, and any options for reading it.
    covariates : tuple of Covariate
        Further columns that models may read: `NAME`, `NAME@DELAY` or `NAME@ahead`.
    start, end : datetime or None
        The first and last date to use.
    trailing_mean : int
        Forecast the mean of this many rows, and not the value itself.
    target : str
        What is forecast. By default the change.
    transform : {"log", "signed-log", "identity", "returns"} or None
        The scale of the changes. By default it is chosen from the rows before the test, or with a holdout "identity".
    loss : str
        What judges the forecasts: "absolute" or "squared".
    stepwise : bool
        Score the step from each horizon to the next, and not the whole change.
    horizons : tuple of int
        How many rows ahead to forecast. "1-3" stands for 1, 2 and 3.
    lookbacks : tuple of int or None
        The window lengths that tuning may choose from. By default they follow from the frequency and the season.
    season : int or None
        The rows in one season, for every series; 1 for none. By default each series' own is found from its times.
    holidays : str or None
        A country, or a part of one, such as US or DE-BY. Its public holidays become a covariate, known in advance.
    split : Split
        Where validation and the test start, and how often models are refitted.
    seeds : tuple of int
        The first seeds of a stochastic model. The budget says how many are used.
    baselines : tuple of str
        The naive models that a winner must beat. By default the target's own, and any that the series call for.
    models : tuple of str or None
        The default line-up.
    parameters : dict
        For each model, fixed values or search spaces.
    held_out : tuple of str
        Series that no tuning and no pooled fit sees.
    tradable : tuple of str
        Series whose open is a price at which one can trade.
    calendars : dict
        Each series' exchange, such as XNYS.

    Examples
    --------
    >>> import leaderboard
    >>> suite = leaderboard.Suite(name="demo", series=[{"name": "sales", "file": "sales.csv"}], horizons="1-3")
    >>> suite.horizons, suite.target, suite.loss
    ((1, 2, 3), 'change', 'absolute')
    """

    name: Annotated[str, Field(pattern=r"^\w[\w.+-]*$", max_length=100)]
    description: str = ""
    series: Annotated[tuple[SeriesSpec, ...], Field(min_length=1)]
    covariates: tuple[Covariate, ...] = ()
    start: Moment | None = None
    end: Moment | None = None
    trailing_mean: Count = 1
    target: TargetName = CHANGE
    transform: Transform | None = None
    loss: LossName = "absolute"
    stepwise: bool = False
    horizons: Counts = (1, 3, 5, 10)
    lookbacks: Counts | None = None
    season: Count | None = None
    holidays: Country | None = None
    split: Split = Split()
    seeds: Annotated[tuple[Annotated[int, Field(ge=0, lt=2**31)], ...], Field(min_length=1)] = (0,)
    baselines: tuple[str, ...] = BASELINES
    models: tuple[str, ...] | None = None
    parameters: dict[str, dict[str, Setting]] = {}
    held_out: tuple[str, ...] = ()
    tradable: tuple[str, ...] = ()
    calendars: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _with_the_targets_baselines(cls, fields: Any) -> Any:
        name = fields.get("target") if isinstance(fields, dict) else None
        is_other = isinstance(name, str) and name in TARGETS and name != CHANGE
        return {"baselines": TARGETS[fields["target"]].baselines} | fields if is_other else fields

    @model_validator(mode="before")
    @classmethod
    def _with_the_holdouts_horizons(cls, fields: Any) -> Any:
        split = fields.get("split") if isinstance(fields, dict) else None
        rows = split.get("holdout") if isinstance(split, dict) else getattr(split, "holdout", None)
        return {"horizons": f"1-{rows}"} | fields if type(rows) is int and 0 < rows < 10_000 else fields

    @model_validator(mode="before")
    @classmethod
    def _name_own_baselines(cls, fields: Any) -> Any:
        """A `FILE.py:Class` among the baselines becomes its name on the board, and an entry made from that file."""
        listed, given = (
            (fields.get("baselines"), fields.get("parameters", {})) if isinstance(fields, dict) else ((), {})
        )
        if not (isinstance(listed, list | tuple) and isinstance(given, dict)):
            return fields
        files = {spec: spec.rpartition(".py:")[2] for spec in listed if isinstance(spec, str) and ".py:" in spec}
        if not files:
            return fields
        parameters = dict(given)
        for spec, name in files.items():
            if spec in given or parameters.setdefault(name, {BASE_MODEL: spec}) != {BASE_MODEL: spec}:
                raise ValueError(f"{name} is a baseline, so it takes no parameters and no other model has its name")
        names = [files.get(spec, spec) if isinstance(spec, str) else spec for spec in listed]
        return fields | {"baselines": names, "parameters": parameters}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        named = {"series": [one.name for one in self.series], "covariates": [one.name for one in self.covariates]}
        for kind, names in named.items():
            if twice := [name for name, count in Counter(names).items() if count > 1]:
                raise ValueError(f"two {kind} are named {twice[0]!r}")
        if self.holidays and HOLIDAY in named["covariates"]:
            raise ValueError(f"--holidays adds a covariate named {HOLIDAY}. Rename your column, or leave one out")
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds must differ")
        if self.stepwise and self.target != CHANGE:
            raise ValueError(f"stepwise scores the steps of a change, so it does not go with the target {self.target}")
        if (rows := self.split.holdout) and max(self.horizons) > rows:
            raise ValueError(f"a holdout of {rows} rows has no horizon {max(self.horizons)}")
        if rows and self.split != Split(holdout=rows, **self.split.model_dump(include={"validation_folds", "window"})):
            raise ValueError("a holdout has one origin and one fit, so it takes no test start, refits or origin_every")
        required = TARGETS[self.target].baselines
        own = [name for name, one in self.parameters.items() if one.keys() == {BASE_MODEL} and name not in required]
        adds = self.baselines and set(self.baselines) <= set(own)  # to the defaults, as it lists only the user's own
        if not adds and (missing := [name for name in required if name not in self.baselines]):
            raise ValueError(f"baselines must include {', '.join(missing)}")
        if tampered := [name for name in self.baselines if name in self.parameters and name not in own]:
            raise ValueError(f"{tampered[0]} is a baseline, and takes no parameters")
        return self

    def seed_list(self, count: int) -> tuple[int, ...]:
        """The suite's own seeds first, then the numbers that follow them.

        Parameters
        ----------
        count : int
            How many are wanted.

        Returns
        -------
        tuple of int

        Examples
        --------
        >>> import leaderboard
        >>> suite = leaderboard.Suite(name="demo", series=[{"name": "sales", "file": "sales.csv"}], horizons="1-3")
        >>> suite.seed_list(3)
        (0, 1, 2)
        """
        return (*self.seeds, *range(max(self.seeds) + 1, max(self.seeds) + count))[:count]

    def overridden(self, **settings: Any) -> "Suite":
        """This suite with the settings that are not None replaced.

        Parameters
        ----------
        **settings
            `horizons`, `transform`, `season`, `holidays`, `test_start`, `refit_every`, `origin_every` or `holdout`, as
            `evaluate` takes them. Validation moves with the test. A holdout takes the place of the split and of the
            horizons, and a test start that of a holdout.

        Returns
        -------
        Suite

        Examples
        --------
        >>> import leaderboard
        >>> suite = leaderboard.Suite(name="demo", series=[{"name": "sales", "file": "sales.csv"}], horizons="1-3")
        >>> suite.overridden(horizons=[5, 1]).horizons
        (1, 5)
        """
        given, fields = {key: value for key, value in settings.items() if value is not None}, self.model_dump()
        if "holdout" in given and given["holdout"] != self.split.holdout:
            fields["split"] = self.split.model_dump(include={"validation_folds", "window"})
            del fields["horizons"]
        elif "test_start" in given and "holdout" not in given:
            fields["split"]["holdout"] = None
        fields["split"] |= {key: value for key, value in given.items() if key in Split.model_fields}
        fields |= {key: value for key, value in given.items() if key not in Split.model_fields}
        suite = parse_suite(fields, "options")
        old, new, validation = self.split.test_start, suite.split.test_start, self.split.validation_start
        if new != old:
            # Validation moves with the test period, and keeps its length where dates give one.
            dated = isinstance(old, datetime) and isinstance(new, datetime) and isinstance(validation, datetime)
            fields["split"]["validation_start"] = new - (old - validation) if dated else None  # type: ignore[operator]
        return parse_suite(fields, "options")

    def to_toml(self) -> str:
        """A file that `load_suite` reads back as this suite.

        Returns
        -------
        str
            The text of the file.

        Examples
        --------
        >>> import leaderboard
        >>> suite = leaderboard.Suite(name="demo", series=[{"name": "sales", "file": "sales.csv"}], horizons="1-3")
        >>> suite.to_toml().splitlines()[0]
        'name = "demo"'
        """
        import tomli_w

        fields = self.model_dump(mode="json", exclude_none=True)
        for name in ("series", "covariates"):
            fields[name] = [one.model_dump(mode="json", exclude_defaults=True) for one in getattr(self, name)]
        for table, owner in [(fields, self), (fields["split"], self.split)]:
            moments = {
                name: value for name, value in owner if isinstance(value, datetime) and isinstance(table[name], str)
            }
            table |= {name: value if value.time() != time() else value.date() for name, value in moments.items()}
        return tomli_w.dumps({name: value for name, value in fields.items() if value not in ([], {})})


def parse_suite(fields: dict[str, Any], where: str) -> Suite:
    """Validate a suite, naming each field that is wrong."""
    return validated(Suite, fields, where)


def validated(model: type[Model], fields: dict[str, Any], where: str) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        # A list whose only item is wrong is also reported as too short, which would mislead.
        faults = [fault for fault in error.errors() if not (fault["type"] == "too_short" and fault["input"])]
        described = [
            ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")]))
            for fault in faults
        ]
        raise InputError(f"Invalid {where}: {'; '.join(text.removesuffix('.') for text in described)}.") from None


def builtin_suites() -> dict[str, Path]:
    """The file of each suite that ships with the package."""
    folder = Path(str(files("leaderboard_benchmarks.suites")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_suite(name_or_file: str | Path) -> Suite:
    """A built-in suite by name, or a TOML file, whose own paths are relative to its folder."""
    path = builtin_suites().get(str(name_or_file), Path(name_or_file))
    if path.suffix.lower() != ".toml":
        raise unknown("suite", str(name_or_file), [*builtin_suites(), "FILE.toml"])
    try:
        text = path.read_text(encoding="utf-8-sig")
        if bare := re.search(r"^\[parameters\.([\w.]+:\w+)]", text, re.MULTILINE):
            raise ValueError(f'a name with a colon needs quotes, as in [parameters."{bare[1]}"]')
        fields = tomllib.loads(text)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the suite {path}: {error}") from error
    suite = parse_suite({"name": suite_name(path.stem), **fields}, f"suite {path}")
    series = [spec.model_copy(update={"file": path.parent / spec.file}) if spec.file else spec for spec in suite.series]
    folder = path.parent.resolve()
    models = suite.models and tuple(_placed(model, BASE_MODEL, folder) for model in suite.models)
    parameters = {
        name.rpartition(".py:")[2]: {label: _placed(value, label, folder) for label, value in settings.items()}
        for name, settings in suite.parameters.items()
    }
    return suite.model_copy(update={"series": tuple(series), "models": models, "parameters": parameters})


def _placed(value: Any, label: str, folder: Path) -> Any:
    """A setting with any path in it made absolute, so that it holds wherever the suite is written back or run."""
    if isinstance(value, dict) and "choices" in value:
        return {"choices": [_placed(choice, label, folder) for choice in value["choices"]]}
    is_path = isinstance(value, str) and (
        value.startswith(("./", "../"))
        or (label == BASE_MODEL and ".py:" in value)
        or (label == "checkpoint" and (folder / value).is_dir())  # otherwise a name on the hub
    )
    return str(folder / Path(value).expanduser()) if is_path else value


def suite_name(text: str) -> str:
    """`text` as a name that is safe for a folder."""
    return "".join(char if char.isalnum() or char in "_.+-" else "-" for char in text).lstrip(".+-")[:100] or "data"
