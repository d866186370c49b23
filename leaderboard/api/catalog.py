"""What there is: stored runs, installed models and built-in suites."""

from pathlib import Path

import pandas as pd

from leaderboard.engine.discovery import registry
from leaderboard.results import Run
from leaderboard.store.manifest import UNHASHED
from leaderboard.store.run_folder import MANIFEST
from leaderboard.suites.suite import builtin_suites, load_suite


def suite_text(run_or_suite: str | Path) -> str:
    """The TOML of a run's suite, with every default that was chosen for it, or of a built-in suite."""
    if str(run_or_suite) in builtin_suites() and not Path(run_or_suite, MANIFEST).exists():
        return builtin_suites()[str(run_or_suite)].read_text(encoding="utf-8")
    manifest = Run(run_or_suite).manifest
    # A baseline that was given as a class has no file to name.
    classes = [name for name, record in manifest.models.items() if record.code.startswith(UNHASHED)]
    lost = [name for name in manifest.suite.baselines if name in classes]
    kept = tuple(name for name in manifest.suite.baselines if name not in lost)
    comments = [
        f'# The baseline {name} was a Python class. Add it to `baselines` as "FILE.py:{name}".\n' for name in lost
    ]
    return "".join(comments) + manifest.suite.model_copy(update={"baselines": kept}).to_toml()


def load(run: str | Path) -> Run:
    """Open a run folder."""
    return Run(run)


def list_models() -> pd.DataFrame:
    """The installed models."""
    installed = {registry.display_name(name): registry.summary(point) for name, point in registry.registered().items()}
    return pd.DataFrame((installed | registry.COMBINATIONS).items(), columns=["model", "description"])


def list_suites() -> pd.DataFrame:
    """The built-in suites."""
    return pd.DataFrame({"suite": name, "description": load_suite(name).description} for name in builtin_suites())
