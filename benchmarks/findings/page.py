"""The generated parts of docs/findings.md: each lies between `<!-- STUDY.BLOCK -->` and `<!-- end -->`."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from leaderboard.errors import InputError, unknown

from . import btc, dstnet, epidemic, etfs, states, wavefuse
from .lab import RECORD, Stored
from .showing import table

STUDIES = {
    "dstnet": dstnet,
    "wavefuse": wavefuse,
    "btc": btc,
    "etfs": etfs,
    "epidemic": epidemic,
    "epidemic-states": states,
}
_BLOCK = re.compile(r"^(<!-- ([\w-]+)\.([\w-]+) -->)$.*?^<!-- end -->$", re.MULTILINE | re.DOTALL)
_LIBRARIES = ("python", "torch")


def write_page(page: Path, published: Path) -> None:
    """Bring the page's tables, and the plots in the folder beside it, up to the stored results."""
    if not page.is_file():
        raise InputError(f"There is no {page} here. Run this from the root of a checkout.")
    text = filled(page.read_text(encoding="utf-8"), published)
    for name, stored in _stored(published).items():
        _plot(name, stored, page.with_suffix("") / f"{name}.png")
    page.write_text(text, encoding="utf-8", newline="\n")


def filled(text: str, published: Path) -> str:
    """The page's text with every block made anew."""
    blocks = {name: blocks_of(name, stored) for name, stored in _stored(published).items()}

    def anew(found: re.Match[str]) -> str:
        marker, study, block = found.groups()
        if study not in STUDIES:
            raise unknown("study", study, STUDIES)
        if study in blocks and block not in blocks[study]:
            raise unknown(f"block of {study} named", block, blocks[study])
        return f"{marker}\n\n{blocks[study][block] if study in blocks else 'No result is stored.'}\n\n<!-- end -->"

    return _BLOCK.sub(anew, text)


def blocks_of(name: str, stored: Stored) -> dict[str, str]:
    """A study's own blocks, and the two that each has."""
    plot = f"![{STUDIES[name].draw.__doc__}](findings/{name}.png)"
    runs = pd.DataFrame(_run_row(label, run) for label, run in stored.record["runs"].items())
    return dict(STUDIES[name].blocks(stored)) | {"plot": plot, "budget": table(dict(runs.items()), names=3)}


def _stored(published: Path) -> dict[str, Stored]:
    return {name: Stored.read(published / name) for name in STUDIES if (published / name / RECORD).is_file()}


def _run_row(label: str, run: dict[str, Any]) -> dict[str, Any]:
    firsts, lasts = zip(*run["test_periods"].values(), strict=True)
    failed = [name for name, model in run["models"].items() if model["status"] != "ok"]
    versions = [f"{name} {run['packages'][name]}" for name in _LIBRARIES if name in run["packages"]]
    return {
        "Run": label + (f" (not scored: {', '.join(failed)})" if failed else ""),
        "Test origins": f"{min(firsts)[:10]} to {max(lasts)[:10]}",
        "Made with": ", ".join([run["device"], *versions]),
        "Series": len(run["series"]),
        "Trials": max(model["trials"] for model in run["models"].values()),
        "Seeds": run["budget"]["seeds"],
        "Most steps": run["budget"]["steps"],
    }


def _plot(name: str, stored: Stored, to: Path) -> None:
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
    except ImportError as error:
        raise InputError('The plots need matplotlib: pip install ".[bench]".') from error
    to.parent.mkdir(exist_ok=True)
    with rc_context({"font.size": 9, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(10, 4), layout="constrained")
        STUDIES[name].draw(figure, stored)
        figure.savefig(to, dpi=130, metadata={"Software": None})
