"""The sentences under a board: those that bear on its answer, and the details."""

from collections.abc import Iterator

import pandas as pd

from leaderboard.cli.output.live import record_sentences
from leaderboard.data.channels import HOLIDAY
from leaderboard.results import Run
from leaderboard.results.facts import RESCORED
from leaderboard.results.formats import percent, signed_percent
from leaderboard.suites.suite import AUTO
from leaderboard.words import counted, listed


def main_notes(run: Run, board: pd.DataFrame) -> list[str]:
    """How to read the table, and whatever could change what a reader does with the answer."""
    scored = board[board["status"] == "ok"]
    sentences = [*_legend(run, scored), *_absent(run, board), *_trust(scored), *_held_out(run), *run.manifest.notes]
    sentences += [*run.warnings, *scored["holds"][scored["model"] == AUTO], *record_sentences(run.live())]
    return [sentence for sentence in sentences if sentence not in (*run.answer.cautions, *run.minor_warnings)]


def details(run: Run, board: pd.DataFrame) -> list[str]:
    """The size of the test, and what each model read and how it was fitted."""
    scored = board[board["status"] == "ok"]
    sentences = [*_test(run, scored), *_inputs(scored), *scored["holds"][scored["model"] != AUTO].dropna()]
    if pooled := [one.name for one in run.manifest.models.values() if one.pooled]:
        sentences.append(f"Fitted on all series at once: {', '.join(pooled)}.")
    return [*sentences, *run.minor_warnings]


def _legend(run: Run, scored: pd.DataFrame) -> Iterator[str]:
    task, baseline = run.manifest.task, run.answer.baseline or "the first model"
    yield (
        f"gain: {task.loss} error saved{', step by step,' if task.stepwise else ''} against {baseline}, the best "
        "baseline, with its 95% interval (from, to). skill: the same against zero, the forecast of no change."
    )
    if task.few_origins:
        step = f"step of {task.seasons[0]} rows" if task.seasons else "step"
        yield f"As in MASE, each series' errors are measured against those of the naive {step} before its test."
    if (scored["signal"] & (scored["verdict"] != "better")).any():
        yield "signal: the forecasts carry information that the baselines lack, though a lower loss is not shown."


def _test(run: Run, scored: pd.DataFrame) -> Iterator[str]:
    summary, few_origins = run.summary, run.manifest.task.few_origins
    outcomes = f", which hold {counted(summary['outcomes'], 'non-overlapping outcome')} at the longest horizon"
    yield (
        f"The test has {counted(summary['dates'], 'origin')}"
        f"{f' a series, in {len(run.manifest.series):,} series' if few_origins else outcomes}."
        + (
            f" It would detect a steady gain of {percent(gain)}%."
            if pd.notna(gain := summary["detectable_gain"])
            else ""
        )
    )
    yield "seed: the standard deviation of skill over seeds; - for a deterministic model."
    if not few_origins and pd.notna(up := scored["always_up"].iloc[0]):
        yield f"dir: the share of moves whose direction was called. Always calling a rise scores {percent(up)}%."
    if scored["tie_group"].nunique() > 1:
        best = scored["model"][scored["tie_group"].eq(1).fillna(False)].tolist()
        yield f"These cannot be told from the best: {listed(best)}." if best[1:] else f"{best[0]} is ahead of all."
    top = scored[scored["trust"] != RESCORED].iloc[0]
    if pd.notna(margin := (top["coverage_80_high"] - top["coverage_80_low"]) / 2):
        yield f"The 80% intervals of {top['model']} held {top['coverage_80']:.1%} ± {margin:.1%} of outcomes."


def _inputs(scored: pd.DataFrame) -> Iterator[str]:
    own = scored[scored["trust"] != RESCORED]
    wider = own[own["reads"] != "close"].groupby("reads")["model"].agg(", ".join)
    more = " ".join(f"Reading {reads.replace(' ', ', ')}: {names}." for reads, names in wider.items())
    here = " run here" if len(own) < len(scored) else ""
    if own["reads"].eq("close").any():
        yield f"{more} The others{here} read only the close." if more else f"Every model{here} reads only the close."
    else:
        yield more


def _held_out(run: Run) -> Iterator[str]:
    pooled, held_out = [one.name for one in run.manifest.models.values() if one.pooled], run.manifest.suite.held_out
    if pooled and held_out:
        skills = run.stability("held-out").set_index(["model", "held-out"])["skill"].map(signed_percent)
        figures = ", ".join(f"{name} {skills[name, 'yes']}% ({skills[name, 'no']}%)" for name in pooled)
        yield f"Skill of pooled fits on the {len(held_out)} series held out of them (and on the others): {figures}."


def _trust(scored: pd.DataFrame) -> Iterator[str]:
    if len(pretrained := scored[scored["pretrained"]]):
        yield f"Pretrained, perhaps on the test period: {', '.join(pretrained['model'])}."
    if audited := scored["model"][scored["trust"] == "audited"].tolist():
        yield f"Audited for look-ahead: {', '.join(audited)}."
    if submitted := scored["model"][scored["trust"] == RESCORED].tolist():
        yield f"?: unverified. Submitted and re-scored only, so left out of the verdict: {', '.join(submitted)}."
    for row in scored[scored["flags"].notna()].itertuples():
        yield f"{row.model} is flagged as {row.flags}."


def _absent(run: Run, board: pd.DataFrame) -> Iterator[str]:
    for row in board[board["status"] != "ok"].itertuples():
        yield f"{row.model} {row.status}: {row.reason}"
    suite, records = run.manifest.suite, run.manifest.models.values()
    names = [covariate.name for covariate in suite.covariates] + [HOLIDAY] * bool(suite.holidays)
    if unread := [name for name in names if not any(record.reads_any([name]) for record in records)]:
        yield f"No ranked model reads {', '.join(unread)}."
    if run.manifest.unfinished:
        yield f"Not finished: {', '.join(run.manifest.unfinished)}. Run the evaluation again to resume it."
