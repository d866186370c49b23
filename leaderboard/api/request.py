"""What an evaluation is asked to do, whoever asks.

The command line makes its options from this, so libraries are imported only once a request is made.
"""

import json
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from leaderboard.errors import InputError, unknown
from leaderboard.suites.settings import (
    COUNT,
    NUMBER,
    PATH,
    REPEATED_COMMAS,
    SWITCH,
    Flag,
    Settings,
    Syntax,
    flags_of,
    option_name,
)

if TYPE_CHECKING:
    from leaderboard.engine.discovery.lineup import Models
    from leaderboard.engine.evaluation import Hardware
    from leaderboard.protocol.task import Budget
    from leaderboard.suites.loading import Subject

_BUDGET = Syntax(str, str | dict[str, int])


@dataclass(frozen=True)
class EvaluationRequest:
    """Everything that an evaluation is asked, checked as far as it can be before any data is read.

    `leaderboard.api.evaluate.run_evaluation` carries it out. `leaderboard.evaluate` says more of each parameter.

    Parameters
    ----------
    subject : str, Path, Suite, DataFrame, Series, or a list or dict of tables
        A suite, or the data: the `frame_or_suite` of `evaluate`.
    models : str, Adapter subclass, or a list of those, optional
        The models to rank. The default is the suite's line-up.
    baselines : str, Adapter subclass, or a list of those, optional
        Further models that a winner must also beat.
    budget : {"quick", "standard", "full"} or Budget, default "standard"
        The caps on trials, seeds, training steps and network width.
    trials : int, optional
        Trials for each tunable model, in place of the budget's.
    seeds : int, optional
        Seeds for each stochastic model, in place of the budget's.
    out : str or Path, optional
        The run folder. The default is ``results/runs/<suite>``.
    jobs : int, optional
        Workers at a time. The default is one for each core.
    device : {"auto", "cpu", "cuda"}, default "auto"
        Where networks train.
    ray : str, optional
        The address of a Ray cluster to run on; ``local`` starts one.
    time_limit : float, default 3600
        The seconds that one job may take before its model fails.
    audit : bool, default False
        Put each model through the look-ahead audit afterwards.
    settings : dict, optional
        The other keywords of `evaluate`. The question and the split: `horizons`, `transform`, `season`, `holidays`,
        `test_start`, `refit_every`, `origin_every` and `holdout`. The rows: `start`, `end`, `held_out` and `data_dir`.
        How to read a table: `covariates`, `series`, `time_column`, `value_column`, `series_column`, `bar_columns`,
        `steps`, `date_order`, `decimal`, `duplicates`, `sheet` and `encoding`.

    Raises
    ------
    InputError
        If a setting is unknown, or wrong whatever the data. The data and the models are looked for when it runs.

    Examples
    --------
    >>> from leaderboard.api.request import EvaluationRequest
    >>> request = EvaluationRequest("controls", "ridge", budget="quick", settings={"horizons": [1, 5]})
    >>> request.command()
    'leaderboard evaluate --suite controls --models ridge --budget quick --horizons 1,5'
    >>> EvaluationRequest.from_json(request.to_json()) == request
    True
    """

    subject: "Subject"
    models: Annotated[
        "Models | None",
        Flag("A,B", "Names, FILE.py:Class, or groups: default, all, naive, fast, wavelet.", REPEATED_COMMAS),
    ] = None
    baselines: Annotated[
        "Models | None", Flag("A,B", "Further models that a winner must beat: names or FILE.py:Class.", REPEATED_COMMAS)
    ] = None
    budget: Annotated["str | Budget", Flag("quick|standard|full", "Trials, seeds and model size.", _BUDGET)] = (
        "standard"
    )
    trials: Annotated[int | None, Flag("N", "Trials for each tunable model.", COUNT)] = None
    seeds: Annotated[int | None, Flag("N", "Seeds for each stochastic model.", COUNT)] = None
    out: Annotated[str | Path | None, Flag("RUN", "The run folder. Default: results/runs/<suite>.", PATH)] = None
    jobs: Annotated[int | None, Flag("N", "Workers at a time. Default: one for each core.", COUNT)] = None
    device: Annotated[str, Flag("auto|cpu|cuda", "Where networks train.")] = "auto"
    ray: Annotated[str | None, Flag("ADDRESS", "Run on a Ray cluster; local starts one.")] = None
    time_limit: Annotated[float, Flag("SECONDS", "Fail a model whose single job takes longer.", NUMBER)] = 3600
    audit: Annotated[bool, Flag(None, "Then audit each model for look-ahead, and mark the board.", SWITCH)] = False
    settings: Settings = field(default_factory=Settings)

    def __post_init__(self) -> None:
        from leaderboard.suites.loading import check_settings

        self.limits()
        self.hardware()
        check_settings(self.settings)

    def limits(self) -> "Budget":
        """Work out the caps that the run gets.

        Returns
        -------
        Budget
            The budget, with `trials` and `seeds` in place of its own.

        Examples
        --------
        >>> EvaluationRequest("controls", budget="quick", trials=4).limits()
        Budget(trials=4, seeds=1, steps=160, width=32)
        """
        return chosen_budget(self.budget, self.trials, self.seeds)

    def hardware(self) -> "Hardware":
        """Say where the run computes.

        Returns
        -------
        Hardware
            The request's `jobs`, `device`, `ray` and `time_limit`, as the engine takes them.

        Examples
        --------
        >>> EvaluationRequest("controls", jobs=2).hardware().jobs
        2
        """
        from leaderboard.engine.evaluation import Hardware

        return Hardware(self.jobs, self.device, self.ray, self.time_limit)

    def to_json(self) -> str:
        """Write the request as JSON, without the fields that are at their defaults.

        Returns
        -------
        str
            A JSON object that `from_json` reads back. Relative paths stay relative.

        Raises
        ------
        InputError
            If the request holds a DataFrame, a `Suite` or a class, which no text names.

        Examples
        --------
        >>> EvaluationRequest("controls", "ridge", settings={"horizons": [1, 5]}).to_json()
        '{"subject": "controls", "models": "ridge", "settings": {"horizons": [1, 5]}}'
        """
        subject, own, settings = self._json_values()
        return json.dumps({"subject": subject, **own} | ({"settings": settings} if settings else {}))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read a request that `to_json` wrote.

        A request may name files to read and code to run, as a command may: give it the same trust.

        Parameters
        ----------
        text : str or bytes
            A JSON object with `subject`, and any of the other fields.

        Returns
        -------
        EvaluationRequest
            The request, checked as any other is.

        Examples
        --------
        >>> EvaluationRequest.from_json('{"subject": "controls", "budget": "quick"}').budget
        'quick'
        """
        from leaderboard.protocol.task import Budget

        try:
            fields = json.loads(text)
        except ValueError as error:
            raise InputError(f"The request is not JSON: {error}.") from None
        if not (isinstance(fields, dict) and fields.get("subject")):
            raise InputError('A request is a JSON object with a subject, as in {"subject": "indices"}.')
        own = {"subject": str | list[str] | dict[str, str], "settings": dict[str, Any]}
        fields = _typed(fields, own | {name: flag.syntax.json for name, flag in flags_of(cls).items()}, "field")
        kinds = {name: flag.syntax.json for name, flag in flags_of(Settings).items()}
        fields["settings"] = _typed(fields.get("settings", {}), kinds, "setting")
        if isinstance(caps := fields.get("budget"), dict):
            if caps.keys() != Budget.__annotations__.keys() or min(caps.values()) < 1:
                raise InputError(f"A budget is a name, or has {', '.join(Budget.__annotations__)}, each at least 1.")
            fields["budget"] = Budget(**caps)
        return cls(**fields)

    def command(self) -> str:
        """Write the shell command that runs this request.

        Returns
        -------
        str
            A `leaderboard evaluate` command, to run in the same working folder.

        Raises
        ------
        InputError
            If no options say the same: for a DataFrame, a `Suite`, a class, a `Budget` or a dict of tables.

        Examples
        --------
        >>> EvaluationRequest("my prices.csv", ["ridge", "last"], audit=True).command()
        "leaderboard evaluate --data 'my prices.csv' --models ridge,last --audit"
        """
        subject, own, settings = self._json_values()
        if isinstance(own.get("budget"), dict):
            raise InputError("A command takes a budget by its name. Use a named one, with trials and seeds.")
        words, flags = _subject_options(subject), flags_of(type(self)) | flags_of(Settings)
        for name, value in (own | settings).items():
            if flags[name].syntax is SWITCH:
                words.append(option_name(name))
            else:
                words += [part for word in flags[name].syntax.words(value) for part in (option_name(name), word)]
        return shlex.join(["leaderboard", "evaluate", *words])

    def _json_values(self) -> tuple[Any, dict[str, Any], dict[str, Any]]:
        """The subject, the other fields that are not at their defaults, and the settings that are set."""
        own = {name: _as_json(name, getattr(self, name)) for name in flags_of(type(self))}
        return (
            _as_json("data", self.subject),
            {name: value for name, value in own.items() if value not in (None, getattr(type(self), name))},
            {name: _as_json(name, value) for name, value in self.settings.items() if value is not None},
        )


def chosen_budget(budget: "str | Budget", trials: int | None, seeds: int | None) -> "Budget":
    """A budget, or a named one, with the counts that are not None in place of its own."""
    from leaderboard.protocol.task import BUDGETS

    if isinstance(budget, str) and budget not in BUDGETS:
        raise unknown("budget", budget, BUDGETS)
    counts = {label: count for label, count in [("trials", trials), ("seeds", seeds)] if count is not None}
    for label, count in counts.items():
        if not isinstance(count, int) or not 1 <= count <= 10_000:
            raise InputError(f"{label} must be a whole number from 1 to 10,000, not {count!r}.")
    return replace(BUDGETS[budget] if isinstance(budget, str) else budget, **counts)


def _as_json(name: str, value: Any) -> Any:
    from leaderboard.protocol.task import Budget
    from leaderboard.suites.loading import InMemory
    from leaderboard.suites.suite import Suite

    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Budget):
        return _as_json(name, vars(value))
    if isinstance(value, Mapping):
        return {str(key): _as_json(name, one) for key, one in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, InMemory | Suite):
        return [_as_json(name, one) for one in value]
    kind = f"class {value.__name__}" if isinstance(value, type) else type(value).__name__
    raise InputError(f"The {kind} in this request's {name} exists only in memory. Save it to a file, and name that.")


def _typed(values: dict[str, Any], kinds: Mapping[str, Any], noun: str) -> dict[str, Any]:
    """The JSON values that are not null, once each is known to be of its kind."""
    from pydantic import TypeAdapter, ValidationError

    if strange := values.keys() - kinds.keys():
        raise unknown(noun, min(strange), kinds)
    given = {name: value for name, value in values.items() if value is not None}
    for name, value in given.items():
        try:
            TypeAdapter(kinds[name]).validate_python(value, strict=True)
        except ValidationError:
            kind = kinds[name].__name__ if isinstance(kinds[name], type) else kinds[name]
            raise InputError(f"The request's {name} must be {kind}, not {json.dumps(value)}.") from None
    return given


def _subject_options(subject: str | list[str] | dict[str, str]) -> list[str]:
    from leaderboard.data.sources.catalog import is_source
    from leaderboard.suites.loading import names_suite

    if isinstance(subject, dict):
        raise InputError("A command names each table after its file. Give a list of files, or a suite.")
    if isinstance(subject, str) and names_suite(subject):
        return ["--suite", subject]
    tables = [subject] if isinstance(subject, str) else subject
    if tables != sorted(tables, key=is_source):
        raise InputError("A command reads its files before its sources. List them in that order.")
    return [word for table in tables for word in ("--ticker" if is_source(table) else "--data", table)]
