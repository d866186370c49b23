"""Auditing the models of a finished run, and marking its board."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from leaderboard.audit.models.check import ModelAudit
from leaderboard.engine.discovery.registry import Model
from leaderboard.store import run_folder
from leaderboard.store.manifest import Manifest, ModelRecord


def audit_run(folder: Path, manifest: Manifest, audit: ModelAudit, models: list[Model], progress: bool) -> None:
    """Audit each ranked model that has not been yet, under one seed. One that leaks loses its rank.

    The caller holds the folder's lock.
    """
    due = {name for name, record in manifest.models.items() if record.status == "ok" and record.audit != "clean"}
    if not due:
        return
    audit = replace(audit, plan=replace(audit.plan, budget=replace(audit.plan.budget, seeds=1)))
    if progress:
        audit = replace(audit, say=partial(print, file=sys.stderr))
    for verdict in audit.run([model for model in models if model.name in due])[0]:
        name, status, reason = verdict["model"], verdict["status"], verdict["reason"]
        record = manifest.models[name]
        if status == "leaks":
            manifest.models[name] = record = ModelRecord(name=name, status=status, reason=reason, code=record.code)
        elif status == "inconclusive":
            manifest.notes.append(f"The audit of {name} is inconclusive: {reason}.")
        record.audit = status
    run_folder.write_manifest(folder, manifest)
