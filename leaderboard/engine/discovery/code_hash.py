"""What a model computes with, found by reading its source instead of importing it."""

import ast
import symtable
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import metadata, resources
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from leaderboard.arrays import digest

_INSTALLED = ("site-packages", "dist-packages")
OWN_PACKAGES = ("leaderboard", "leaderboard_adapters")
PACKAGE_FOLDER = Path(str(resources.files("leaderboard")))
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


@dataclass(frozen=True)
class Sources:
    """The hash of each source file that a model reaches, and the version of each library."""

    files: Mapping[Path, str]
    libraries: Mapping[str, str]

    @property
    def digest(self) -> str:
        return digest(sorted(self.files.values()), self.libraries, sys.version_info[:3])

    def changed_file(self) -> Path | None:
        """A file that is no longer what was hashed."""
        return next((path for path, known in self.files.items() if file_digest(path) != known), None)


def module_file(module: str, folder: Path | None = None) -> Path | None:
    """The source file of a dotted name, looking in `folder` first as Python does for a script."""
    top, *rest = module.split(".")
    roots = [folder / top] if folder else []
    if top not in sys.stdlib_module_names and top != "__main__" and (spec := find_spec(top)):
        roots += [Path(root) for root in spec.submodule_search_locations or []]
        roots += [Path(spec.origin).with_suffix("")] if spec.origin and not spec.submodule_search_locations else []
    for root in roots:
        base = root.joinpath(*rest)
        for candidate in (base / "__init__.py", base.with_name(f"{base.name}.py")):
            if candidate.is_file():
                return candidate
    return None


def trace(starts: Mapping[str, Path], folder: Path | None = None) -> Sources:
    """Follow the imports of the modules in `starts`, those inside functions too.

    Installed libraries count by version. Any other file counts by content, as do the packages of `starts`.
    """
    followed = {*OWN_PACKAGES, *(module.split(".")[0] for module in starts)}
    files: dict[Path, str] = {}
    libraries: set[str] = set()
    seen = set(starts)
    pending = list(starts.items())
    while pending:
        module, path = pending.pop()
        source = path.read_bytes() if path.is_relative_to(PACKAGE_FOLDER) else _read(path)
        files[path] = digest(source)
        # The top of our own package only re-exports, and would lead to every view.
        if module == "leaderboard":
            continue
        package = module if path.name == "__init__.py" else module.rpartition(".")[0]
        for name in set(_imports(source, package)) - seen:
            seen.add(name)
            top = name.split(".")[0]
            found = module_file(name, folder)
            if found and (top in followed or not is_installed(found)):
                pending.append((name, found))
            elif name == top and top not in followed:
                libraries.update(_distributions().get(top, []))
    return Sources(files, _versions(libraries))


def defined_names(path: Path) -> list[str] | None:
    """The names that a file may bind; None if only running it would tell."""
    try:
        table = symtable.symtable(_read(path).decode("utf-8-sig"), str(path), "exec")
    except (SyntaxError, ValueError):
        return None
    bound = [symbol.get_name() for symbol in table.get_symbols() if symbol.is_local()]
    return None if b"import *" in _read(path) else bound


def class_summary(path: Path, name: str) -> str:
    """The first line of a class's docstring."""
    classes = (node for node in ast.parse(_read(path)).body if isinstance(node, ast.ClassDef))
    return next((ast.get_docstring(node) or "" for node in classes if node.name == name), "").split("\n")[0]


def is_available(distribution: str) -> bool:
    return _distribution(canonicalize_name(distribution)) is not None


def own_digest(*patterns: str) -> str:
    """A hash of this package's files. Take it on import: a process that outlives an upgrade runs the old ones."""
    found = {pattern: sorted(PACKAGE_FOLDER.glob(pattern)) for pattern in patterns}
    if empty := [pattern for pattern, paths in found.items() if not paths]:
        raise FileNotFoundError(f"no source file matches {empty[0]}, so a change there would leave stale results")
    return digest(*(path.read_bytes() for paths in found.values() for path in paths))


def own_code_digest(sources: Sources) -> str:
    """A hash of the user's own files among the sources, which no release and no library changes."""
    ours = [file.parent for name in OWN_PACKAGES if (file := module_file(name))]
    return digest(sorted(known for path, known in sources.files.items() if not any(map(path.is_relative_to, ours))))


def file_digest(path: Path) -> str:
    return digest(_read(path))


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def is_installed(path: Path) -> bool:
    """Whether a file belongs to Python or to an installed library."""
    return any(part in _INSTALLED for part in path.parts) or path.is_relative_to(_STANDARD_LIBRARY)


@lru_cache(maxsize=1024)
def _imports(source: bytes, package: str) -> frozenset[str]:
    """Every dotted name that the source may import, with the packages above it."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return frozenset()  # the worker that imports it reports the fault, under the model's name
    parts = [name.split(".") for name in _imported_names(tree, package)]
    return frozenset(".".join(name[:depth]) for name in parts if all(name) for depth in range(1, len(name) + 1))


def _imported_names(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package.rsplit(".", node.level - 1)[0] if node.level else None
            yield from (".".join(filter(None, [above, node.module, alias.name])) for alias in node.names)


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


def _versions(names: Iterable[str]) -> dict[str, str]:
    """The installed versions of these distributions, and of all that they require."""
    versions: dict[str, str] = {}
    pending = list(names)
    while pending:
        name = canonicalize_name(pending.pop())
        if name not in versions and (found := _distribution(name)):
            versions[name] = found[0]
            pending += found[1]
    return dict(sorted(versions.items()))


@cache
def _distribution(name: str) -> tuple[str, list[str]] | None:
    try:
        fields = metadata.metadata(name)
    except metadata.PackageNotFoundError:
        return None
    required = [Requirement(line) for line in fields.get_all("Requires-Dist") or [] if "extra ==" not in line]
    return fields["Version"], [need.name for need in required if not need.marker or need.marker.evaluate()]
