"""What there is: stored runs, installed models and built-in suites."""

from pathlib import Path

import pandas as pd

from leaderboard.engine.discovery import registry
from leaderboard.results import Run
from leaderboard.store.manifest import UNHASHED
from leaderboard.store.run_folder import MANIFEST
from leaderboard.suites.suite import builtin_suites, load_suite


def suite_text(run_or_suite: str | Path) -> str:
    """The text of a suite file, to save and edit as a suite of your own.

    Parameters
    ----------
    run_or_suite : str or Path
        The name of a built-in suite, or a run folder. A run's suite states every default that was chosen for it.

    Returns
    -------
    str
        TOML. docs/how-to/suites.md describes its fields.

    Examples
    --------
    >>> import tomllib
    >>> import leaderboard
    >>> tomllib.loads(leaderboard.suite_text("indices"))["horizons"]
    [1, 3, 5, 10]
    """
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
    """Open a stored run. No model is fitted.

    Parameters
    ----------
    run : str or Path
        The folder that `evaluate` wrote, or one of the replaced boards under its `earlier/`.

    Returns
    -------
    Run
        Its verdict, scores and forecasts.

    Examples
    --------
    >>> import leaderboard
    >>> _ = leaderboard.evaluate("planted-signal", "ridge", budget="quick", progress=False)
    >>> leaderboard.load("results/runs/planted-signal").answer.winners
    ('ridge',)
    """
    return Run(run)


def list_models() -> pd.DataFrame:
    """List the installed models.

    Returns
    -------
    DataFrame
        One row for each: `model`, the name that `evaluate` takes, and its `description`.

    Examples
    --------
    >>> import leaderboard
    >>> "ridge" in leaderboard.list_models()["model"].tolist()
    True
    """
    installed = {registry.display_name(name): registry.summary(point) for name, point in registry.registered().items()}
    return pd.DataFrame((installed | registry.COMBINATIONS).items(), columns=["model", "description"])


def list_suites() -> pd.DataFrame:
    """List the built-in suites. A suite names some series, the horizons, and the rows to test on.

    Returns
    -------
    DataFrame
        One row for each: `suite`, the name that `evaluate` takes, and its `description`.

    Examples
    --------
    >>> import leaderboard
    >>> leaderboard.list_suites().set_index("suite").loc["indices", "description"]
    'S&P 500 and NASDAQ, daily, 1999-2018; needs no network'
    """
    return pd.DataFrame({"suite": name, "description": load_suite(name).description} for name in builtin_suites())
