"""pyproject.toml declares each library that is imported, and no other."""

import ast
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
GROUPS = {"required": PROJECT["dependencies"], **PROJECT["optional-dependencies"]}
OWN = {"leaderboard", "leaderboard_adapters", "leaderboard_benchmarks"}
# The files that only an extra's users import.
EXTRA_OF = {"adapters/neural/pretrained.py": "chronos", "adapters/tabular/extreme_boosting.py": "xgboost"}


def declared(*groups):
    return {canonicalize_name(Requirement(line).name) for group in groups for line in GROUPS[group]}


@cache
def providers():
    """The distributions of each top-level module, with the extras' that may not be installed."""
    installed = {module: set(map(canonicalize_name, names)) for module, names in packages_distributions().items()}
    return installed | {"chronos": {"chronos-forecasting"}, "xgboost": {"xgboost", "xgboost-cpu"}}


@cache
def imports(folder):
    """Each file of a folder with each library that it imports, as the distributions that could provide that."""
    paths = sorted((ROOT / folder).rglob("*.py"))
    neighbours = {path.stem for path in paths} if folder == "tests" else set()
    found = []
    for path in paths:
        modules = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
        for module in modules - sys.stdlib_module_names - OWN - neighbours:
            found.append((path.relative_to(ROOT).as_posix(), providers().get(module, {canonicalize_name(module)})))
    return found


@pytest.mark.parametrize(
    ("folder", "extras"),
    [("leaderboard", []), ("adapters", []), ("benchmarks", ["bench"]), ("tests", ["dev", "chronos"])],
)
def test_every_imported_library_is_declared(folder, extras):
    def allowed(file):
        return declared("required", *extras, EXTRA_OF.get(file, "required"))

    assert imports(folder)
    assert [(file, names) for file, names in imports(folder) if not names & allowed(file)] == []


@pytest.mark.parametrize(
    ("groups", "folders"),
    [(["required", *EXTRA_OF.values()], ["leaderboard", "adapters"]), (["bench"], ["benchmarks"])],
)
def test_every_declared_library_is_imported(groups, folders):
    assert declared(*groups) - {name for folder in folders for _, names in imports(folder) for name in names} == set()


def test_what_users_install_has_a_lower_bound_that_the_tested_version_meets():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    tested = {canonicalize_name(name): version for name, _, version in (line.partition("==") for line in lines)}
    for need in (Requirement(line) for group in ("required", *EXTRA_OF.values()) for line in GROUPS[group]):
        assert any(bound.operator == ">=" for bound in need.specifier), need
        if not need.marker:
            assert tested[canonicalize_name(need.name)] in need.specifier, need
