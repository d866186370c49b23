"""The Data page: what was forecast, how it was divided, and where the run came from."""

from collections.abc import Iterator
from dataclasses import asdict

import pandas as pd

from leaderboard.protocol.fold import origins_of
from leaderboard.results.plots.model import MAX_FOLDS, series_figure
from leaderboard.store.manifest import SeriesRecord
from leaderboard.web.components import Card, bullets, facts, graph, table
from leaderboard.web.url_state import Selection

MAX_DRAWN = 12


def cards(chosen: Selection) -> Iterator[Card]:
    manifest = chosen.manifest
    records = [record for record in manifest.series if chosen.subset.series in (None, record.name)]
    overview = pd.DataFrame([_overview(chosen, record) for record in records])
    more = f" The first {MAX_DRAWN} are drawn; pick any other above." if len(records) > MAX_DRAWN else ""
    yield Card(
        "series",
        "Series",
        f"Every model forecast the same origins. A fingerprint changes if any row does.{more}",
        table([label.replace("_", " ").capitalize() for label in overview], overview.astype(str).to_numpy().tolist()),
        overview,
    )
    notes = "What the reader and the screening of covariates reported."
    yield Card("notes", "Notes on the data", notes, bullets(manifest.notes or ["This run has no notes."]))
    for index, record in enumerate(records[:MAX_DRAWN]):
        series, count = chosen.run.series[record.name], sum(map(len, record.folds.values()))
        which = f"{MAX_FOLDS} of its {count:,} folds" if count > MAX_FOLDS else "its folds"
        yield Card(
            f"values-{index + 1}",
            record.name,
            f"Under the series are {which}: each line is one fit, and then the origins that it forecast.",
            graph(series_figure(series, record.folds), zoom=True),
            series.to_frame().reset_index(),
            half=len(records) > 1,
        )
    provenance = _provenance(chosen)
    rows = pd.DataFrame({"fact": list(provenance), "value": list(provenance.values())})
    yield Card("provenance", "Provenance", "What it takes to make this run again.", facts(provenance), rows)


def _overview(chosen: Selection, record: SeriesRecord) -> dict[str, object]:
    series, test = chosen.run.series[record.name], record.folds["test"]
    return {
        "series": record.name,
        "rows": record.rows,
        "first": series.when(0),
        "test_start": series.when(test[0][2]),
        "last": series.when(-1),
        "origins": len(origins_of(chosen.manifest.folds(record)["test"])),
        "fits": len(test),
        "columns": ", ".join(series.columns),
        **({"unit": f"{series.unit:.12g}"} if chosen.manifest.task.transform == "signed-log" else {}),
        "fingerprint": record.fingerprint,
    }


def _provenance(chosen: Selection) -> dict[str, str]:
    manifest, suite, task = chosen.manifest, chosen.manifest.suite, chosen.manifest.task
    return {
        "Suite": ": ".join(filter(None, [suite.name, suite.description])),
        "Started": f"{manifest.started:%Y-%m-%d %H:%M %Z}",
        "Target": task.target_definition.describe(task).removeprefix("identity ")
        + (f" of a mean of {suite.trailing_mean} rows" if suite.trailing_mean > 1 else ""),
        "Loss": f"{task.loss} error{', step by step' if task.stepwise else ''}",
        "Horizons": ", ".join(map(str, task.horizons)),
        "Baselines": ", ".join(suite.baselines),
        "Budget": ", ".join(f"{label} {cap}" for label, cap in asdict(manifest.budget).items()),
        "Configurations tried": str(manifest.configurations_tried),
        "Fingerprint for submissions": chosen.run.grid.fingerprint,
        "Device": manifest.device,
        "Packages": ", ".join(f"{name} {release}" for name, release in manifest.packages.items()),
    }
