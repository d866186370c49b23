"""Every public name documents its parameters, its result and an example, and the examples run."""

import dataclasses
import doctest
import inspect
import re
from functools import cached_property
from pkgutil import resolve_name
from typing import Unpack, get_args, get_origin

import pytest
from pydantic import BaseModel

import leaderboard
from leaderboard import submitting

FEATURES = "adjustment bars denoise dual_tree indicators memo morlet pooling scaling spectral windows"
FURTHER = [
    "leaderboard.api.audit.Audit",
    "leaderboard.api.explain.Explanation",
    "leaderboard.combining.weights",
    "leaderboard.features.seasonal.seasonally_adjusted",
    "leaderboard.live.record.LiveRecord",
    "leaderboard.results.backtest.Backtest",
    "leaderboard.results.forecast.Forecast",
    "leaderboard.scoring.answer.Verdict",
    "leaderboard.suites.inspection.Inspection",
    "leaderboard.web.app.create_app",
    "leaderboard_adapters.neural.base.NetworkAdapter",
]


def defined_in(module):
    """Its own public functions and classes."""
    found = inspect.getmembers(resolve_name(module), callable)
    return [f"{module}.{name}" for name, one in found if name[0] != "_" and one.__module__ == module]


PUBLIC = [
    # `Params` is a type alias, which has no `__doc__` of its own.
    *(f"leaderboard.{name}" for name in leaderboard.__all__ if name != "Params"),
    *(f"leaderboard.submitting.{name}" for name in submitting.__all__),
    *(name for module in FEATURES.split() for name in defined_in(f"leaderboard.features.{module}")),
    *FURTHER,
]


def sections(subject):
    """The text under each heading of a NumPy-style docstring."""
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}$", inspect.getdoc(subject) or "", flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def described(subject, *headings):
    """The names under these headings that have a type after them, or a description on the next line."""
    text = "".join(sections(subject).get(heading, "") for heading in headings)
    entries = re.findall(r"^([\w*][\w*, ]*?)(?: : \S|\n +\S)", text, re.MULTILINE)
    return {name for entry in entries for name in re.findall(r"\w+", entry)}


def parameters(function, found=()):
    """Its parameters' names. Keywords typed with `Unpack` are documented as one, or else every one of them is."""
    names = set()
    for name, parameter in inspect.signature(function).parameters.items():
        is_spelled_out = get_origin(parameter.annotation) is Unpack and name not in found
        names |= set(get_args(parameter.annotation)[0].__annotations__) if is_spelled_out else {name}
    return names - {"self", "cls"}


def members(cls):
    """The public methods and properties that a class defines itself."""
    for name, member in vars(cls).items():
        member = getattr(member, "__func__", member)
        is_code = inspect.isfunction(member) or isinstance(member, property | cached_property)
        if is_code and (name[0] != "_" or name == "__call__"):
            yield name, member


def function_faults(function, shown=False):
    """What its docstring lacks. It needs no example of its own if that of its class has `shown` it."""
    found = described(function, "Parameters")
    wanted = parameters(function, found)
    yield from (f"no description of {name}" for name in sorted(wanted - found))
    yield from (f"{name} is no parameter" for name in sorted(found - wanted))
    if inspect.signature(function).return_annotation is not None and not sections(function).get("Returns", "").strip():
        yield "no result"
    if not shown and ">>>" not in sections(function).get("Examples", ""):
        yield "no example"


def class_faults(cls):
    if dataclasses.is_dataclass(cls):
        wanted = {field.name for field in dataclasses.fields(cls)}
    elif issubclass(cls, BaseModel):
        wanted = set(cls.model_fields)
    else:
        is_own = getattr(cls.__init__, "__module__", None) == cls.__module__
        wanted = parameters(cls.__init__) if is_own else set()
    yield from (f"no description of {name}" for name in sorted(wanted - described(cls, "Parameters", "Attributes")))
    if ">>>" not in cls.__doc__:
        yield "no example"
    examples = "".join(sections(base).get("Examples", "") for base in cls.__mro__)
    for name, member in members(cls):
        if inspect.isfunction(member):
            shown = name == "__call__" or re.search(rf"\b{name}\(", examples)
            yield from (f"{name}: {fault}" for fault in function_faults(getattr(cls, name), shown))
        elif not member.__doc__:
            yield f"{name}: no description"


def faults(subject):
    if not subject.__doc__:
        return ["no docstring"]
    return list(class_faults(subject) if inspect.isclass(subject) else function_faults(subject))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One for all examples, so that the run which most of them start with is computed once."""
    return tmp_path_factory.mktemp("examples")


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_documents_its_parameters_its_result_and_an_example(name):
    assert faults(resolve_name(name)) == []


@pytest.mark.parametrize("name", PUBLIC)
def test_the_examples_of_a_public_name_run_as_printed(name, folder, monkeypatch):
    monkeypatch.chdir(folder)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    # Each starts with no names, as in a reader's own session.
    for example in doctest.DocTestFinder().find(resolve_name(name), name, globs={}):
        runner.run(example, out=report.append)
    assert runner.tries
    assert not runner.failures, "".join(report)


def test_what_a_docstring_lacks_is_named():
    class Scaler:
        """Scales.

        Examples
        --------
        >>> Scaler(2).apply(1, 0)
        """

        def __init__(self, factor): ...

        def apply(self, value, shift) -> float:
            """Scale a value.

            Parameters
            ----------
            value : float
                Any number.
            offset : float
                What `shift` was once called.
            shift
            """

        def reset(self) -> None:
            """Forget the factor."""

        @property
        def size(self): ...

    assert faults(Scaler) == [
        "no description of factor",
        "apply: no description of shift",
        "apply: offset is no parameter",
        "apply: no result",
        "reset: no example",
        "size: no description",
    ]
