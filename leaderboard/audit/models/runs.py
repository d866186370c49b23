"""Auditing the models of a finished run, and marking its board."""

from dataclasses import replace

from leaderboard.audit.models.check import ModelAudit
from leaderboard.engine.discovery.registry import Model
from leaderboard.store.writer import RunWriter


def audit_run(writer: RunWriter, audit: ModelAudit, models: list[Model]) -> None:
    """Audit each ranked model that has not been yet, under one seed. One that leaks loses its rank."""
    due = {name for name, one in writer.manifest.models.items() if one.status == "ok" and one.audit != "clean"}
    if not due:
        return
    audit = replace(audit, plan=replace(audit.plan, budget=replace(audit.plan.budget, seeds=1)))
    for verdict in audit.run([model for model in models if model.name in due])[0]:
        writer.add_audit(verdict["model"], verdict["status"], verdict["reason"])
