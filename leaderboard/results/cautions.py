"""The cautions that travel with every claim about a model: a verdict, a backtest, a forecast or a report."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from leaderboard.store.manifest import Caution, Manifest, ModelRecord
from leaderboard.words import listed

if TYPE_CHECKING:
    from leaderboard.results.run import Run


def cautions_of(run: "Run", models: Iterable[str]) -> list[str]:
    """The sentences that a claim about these models must carry, each once: their own first, then the data's.

    A combination carries those of the models that it holds. Only a submitted entry makes this read the scores.
    """
    manifest, names = run.manifest, list(dict.fromkeys(models))
    records = _records(run, names)
    sentences = [caution.text for caution in manifest.cautions if any(_bears_on(caution, one) for one in records)]
    if pretrained := [one.name for one in records if one.pretrained]:
        sentences.append(f"Pretrained, perhaps on the test period: {', '.join(pretrained)}.")
    if doubtful := [one.name for one in records if one.audit == "inconclusive" and one.members is None]:
        sentences.append(f"The audit of {listed(doubtful)} is inconclusive.")
    sentences += _flags(run, [name for name in names if name not in manifest.models and name in run.submissions])
    sentences += [caution.text for caution in manifest.cautions if not (caution.model or caution.channels)]
    return list(dict.fromkeys([*sentences, *overlap_cautions(manifest)]))


def _records(run: "Run", names: list[str]) -> list[ModelRecord]:
    """Of the models, of the members of combinations, and of submitted entries as they describe themselves."""
    known = run.manifest.models
    records: dict[str, ModelRecord] = {}
    for name in names:
        if record := known.get(name):
            members = (member for weights in (record.members or {}).values() for member in weights)
            records |= {one: known[one] for one in (name, *members) if one in known}
        elif (entry := run.submissions.get(name)) and entry.record:
            stated = entry.record.header.model
            reads, pretrained = list(stated.reads), stated.pretrained
            records[name] = ModelRecord(name=name, status="ok", code="", reads=reads, pretrained=pretrained)
    return list(records.values())


def _bears_on(caution: Caution, record: ModelRecord) -> bool:
    return caution.model == record.name or record.reads_any(caution.channels)


def _flags(run: "Run", submitted: list[str]) -> Iterator[str]:
    if submitted:
        flags = run.board().set_index("model")["flags"].dropna()
        yield from (f"{name} is flagged as {flags[name]}." for name in submitted if name in flags)


def overlap_cautions(manifest: Manifest) -> Iterator[str]:
    """A sentence if the target overlaps rows that are known at the origin."""
    rows = manifest.suite.trailing_mean
    if overlapping := [str(horizon) for horizon in manifest.task.horizons if horizon < rows]:
        yield (
            f"The target is a mean of {rows} rows, so at horizon {listed(overlapping)} it overlaps rows "
            f"that are already known and is easy to forecast. Judge by horizons of {rows} or more."
        )
