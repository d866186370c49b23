"""The Python interface to forecasts of the real future."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from leaderboard import combining
from leaderboard.data.sources import downloads
from leaderboard.engine.discovery.registry import COMBINATIONS, ModelSpec, name_of
from leaderboard.engine.refit import runnable_baselines
from leaderboard.errors import InputError, unknown
from leaderboard.live import fitting, reading, rows
from leaderboard.live.actuals import add_actuals, mark_live
from leaderboard.live.dates import calendar_named, schedule
from leaderboard.live.log import Log, LoggedForecast, appending
from leaderboard.live.record import live_record
from leaderboard.live.series_forecasts import RefittedModel
from leaderboard.results import Run
from leaderboard.results.forecast import Forecast
from leaderboard.suites.suite import AUTO, parse_suite
from leaderboard.words import named_horizons, some

_VERDICTS = {
    "better": "{model} beat every naive baseline in the test{where}{gain}.",
    "tied": "{model} was not shown to beat the naive baselines in the test{gain}.",
    "worse": "{model} did worse than a naive baseline in the test{gain}. Prefer the baseline.",
    "baseline": "{model} is a naive baseline{gain}.",
}


def forecast(
    run: Run | str | Path,
    model: ModelSpec = AUTO,
    *,
    data: reading.Data | None = None,
    data_dir: str | Path | None = None,
    refresh: bool = False,
    end: str | date | int | None = None,
    calendar: str | None = None,
    code: ModelSpec | Sequence[ModelSpec] = (),
    jobs: int | None = None,
    **options: Any,
) -> Forecast:
    """Forecast the real future: refit a model of a run with its tuned parameters, and forecast from the last row.

    The forecast is logged in the run's folder, and scored when later data brings its outcome. Newer rows come from
    `data`, or else from `data_dir` or `refresh`. Without those, the rows are the ones that the run stored.

    Parameters
    ----------
    run : Run, str or Path
        A run, or its folder.
    model : str or Adapter subclass, default "auto"
        One of the run's models. Give your own as you did to `evaluate`: as `FILE.py:Class`, or as the class. `auto`
        combines the run's models by their validation forecasts, even if it is not on the board.
    data : DataFrame, str, Path, or a list or dict of those, optional
        Tables or files that continue the run's series.
    data_dir : str or Path, optional
        A folder with a newer `<series>.csv` for each of the suite's tables.
    refresh : bool, default False
        Read the suite's own files and sources again, which may download them.
    end : str, date or int, optional
        Leave out the rows after this date or step. By default, none is left out.
    calendar : str, optional
        The exchange whose sessions give the target dates, such as `XNYS`. By default the suite's; without one, the
        dates are estimated from the spacing of the rows.
    code : str, Adapter subclass, or a list of those, optional
        Your own models that the forecast also needs, such as the members of a combination.
    jobs : int, optional
        The number of worker processes. By default, one for each core.
    **options
        How to read the newer tables, such as `date_order`, where the run's own settings do not serve.

    Returns
    -------
    Forecast
        The forecasts with their intervals, and what the test showed of the model.

    Examples
    --------
    >>> import leaderboard
    >>> run = leaderboard.evaluate("planted-signal", "ridge", budget="quick", progress=False)
    >>> made = leaderboard.forecast(run, "ridge", jobs=1)
    >>> made.table()[["series", "horizon", "target_time", "level"]].head(2).round({"level": 0})
          series  horizon target_time  level
    0  planted-1        1  2019-04-15  129.0
    1  planted-1        3  2019-04-17  129.0
    """
    run = Run.of(run)
    manifest, suite = run.manifest, run.manifest.suite
    given = [model, *(code if isinstance(code, list | tuple) else [code])]
    name, *_ = map(name_of, given)
    members = _members(run, name)
    used = list(dict.fromkeys(member for weights in members.values() for member in weights))
    baselines = runnable_baselines(manifest, given)
    refits = fitting.load_models(manifest, [*used, *baselines], given)
    calendars = dict.fromkeys(members, calendar_named(calendar)) if calendar else suite.calendars
    last = parse_suite(suite.model_dump() | {"start": None, "end": end}, "options").end
    new_tables = _new_tables(run, data, data_dir, refresh, last, options)
    present = rows.latest_data(run.folder, manifest, run.series, new_tables, last, calendars)

    fitting.require_inputs(manifest, refits, present.series)
    answers = fitting.refit_models(manifest, fitting.last_row_plan(manifest, present.series), refits, jobs)
    panels = run.panel("test", used), run.panel("validation", used)
    subject, outlooks, notes = (
        RefittedModel(members, name in COMBINATIONS, *panels, answers, baselines),
        [],
        present.notes,
    )
    for label, series in present.series.items():
        coming = schedule(series.times, max(suite.horizons), calendars.get(label), label in present.in_utc)
        outlooks.append(subject.outlook(series, coming, label in present.in_utc, present.quoted[label]))
        notes += [f"{label}: {coming.note}"] if coming.note else []
    if manifest.left_out:
        notes.append(f"No forecast is made of {some(list(manifest.left_out))}, which the run left out.")
    if changed := [one for one in used if refits[one].model.code != manifest.models[one].code]:
        notes.append(
            f"The code or the libraries of {some(changed)} may not be those that were scored, so the verdict and the "
            "intervals may not hold. Run the evaluation again to renew them."
        )
    verdict, verdict_text = _verdict(run, name)
    verdict_text = " ".join([verdict_text, *run.cautions([name, *used])])
    issue = LoggedForecast(
        made=downloads.now(),
        model=name,
        verdict=verdict,
        verdict_text=verdict_text,
        code={one: refits[one].model.code for one in used},
        code_changed=changed,
        params={one: manifest.models[one].params for one in used},
        horizons=list(manifest.task.horizons),
        transform=manifest.task.transform,
        trailing_mean=suite.trailing_mean,
        loss=manifest.task.loss,
        stepwise=manifest.task.stepwise,
        notes=notes,
        outlooks=outlooks,
    )
    return _logged(run, issue, present)


def _members(run: Run, name: str) -> Mapping[str, dict[str, float]]:
    if name in COMBINATIONS:
        return combining.weights(run, name)
    if name in run.failures:
        raise InputError(f"{name} is not ranked, so it makes no forecast: {run.failures[name]}")
    if name not in run.manifest.models:
        if name in run.submissions:
            raise InputError(f"{name} was submitted as forecasts, so there is no model here to refit.")
        raise unknown("model in this run named", name, dict.fromkeys([*run.manifest.models, *COMBINATIONS]))
    return {record.name: {name: 1.0} for record in run.manifest.series}


def _new_tables(
    run: Run,
    data: reading.Data | None,
    folder: str | Path | None,
    refresh: bool,
    end: datetime | None,
    options: Mapping[str, Any],
) -> Iterable[reading.NewData]:
    suite, names, left_out = run.manifest.suite, list(run.series), list(run.manifest.left_out)
    if data is not None and (folder or refresh):
        raise InputError("Give newer rows in one way: --data, --data-dir or --refresh.")
    if (data is not None or folder or refresh) and run.has_steps:
        options = {**options, "steps": True}  # a few later steps may look like years
    if data is not None:
        return reading.from_tables(suite, names, data, options, left_out)
    if folder or refresh:
        return reading.from_suite(suite, names, folder, end, options, left_out)
    if stated := [label for label, value in options.items() if value is not None]:
        raise InputError(
            f"{stated[0]} is no setting of a forecast from the run's own rows. Give newer ones with --data."
        )
    return ()


def _verdict(run: Run, name: str) -> tuple[str | None, str]:
    if name not in run.manifest.models:
        return None, f"{name} is not on this run's board, so it has no test verdict."
    (row,), answer = run.board().query("model == @name").itertuples(), run.answer
    if row.verdict != "baseline" and pd.isna(row.p_value):
        return None, f"{name} has no test verdict. {answer.headline} {answer.detail}"
    if abs(row.gain) < 1e-9:
        return row.verdict, f"{name} {'is' if name == answer.baseline else 'did the same as'} the best naive baseline."
    gain = f": a gain of {row.gain:+z.2%} on {answer.baseline}, the best"
    gain += f" (95%: {row.gain_low:+z.2%} to {row.gain_high:+z.2%})" if pd.notna(row.gain_low) else ""
    where = f" at {named_horizons(row.better_at)}" if row.better_at and not row.better_overall else ""
    if where:
        gain = f", by {row.gain_at[0]:.2%} at horizon {row.better_at[0]}. Over all horizons it had{gain[1:]}"
    text = _VERDICTS[row.verdict].format(model=name, where=where, gain=gain)
    if row.verdict == "tied":
        text += " Its forecasts do carry information that they lack." if row.signal else " Trust it no more than those."
    return row.verdict, text


def _logged(run: Run, issue: LoggedForecast, present: rows.LatestData) -> Forecast:
    """The time is taken here, after the fits, so that nothing which they outlasted counts as unknown."""
    try:
        with appending(run.folder) as log:
            add_actuals(log, present.series, issue.trailing_mean)
            issue = mark_live(issue, log, present.latest)
            log.add(issue)
    except OSError as error:
        log = Log.read(run.folder)
        issue = mark_live(issue, log, present.latest)
        issue.notes.append(f"This forecast was not logged: cannot write to {log.folder} ({error.strerror or error}).")
        for outlook in issue.outlooks:
            outlook.not_live = outlook.not_live or "it was not logged"
        return Forecast(issue, live_record(log), frozenset(), logged=False)
    rows.cache_rows(run.folder, run.manifest, run.series, present.series)
    return Forecast(issue, live_record(log), log.repeated(log.last), logged=True)
