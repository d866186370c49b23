"""The Compare page: the gaps between models, and where they come from."""

from collections.abc import Iterator

from leaderboard.results.plots.board import axis_range, cost_figure
from leaderboard.results.plots.comparisons import lead_figure, pairs_figure, skill_map
from leaderboard.web.components import Card, graph
from leaderboard.web.url_state import Selection
from leaderboard.words import some

_MAX_IN_HALF = 6  # columns


def cards(chosen: Selection) -> Iterator[Card]:
    explorer, subset, models, against = chosen.explorer, chosen.subset, chosen.models, chosen.against
    if len(models) > 1:
        pairs, submitted = explorer.pairs(subset), [model for model in models if model in chosen.run.submissions]
        yield Card(
            "pairs",
            "Pair by pair",
            "▲ The row's model is significantly ahead of the column's; ▼ behind; blank, tied. "
            "Each test stands alone, so one in twenty can show a gap by luck. "
            "The board's verdicts and tie groups allow for that, and so find fewer gaps."
            + (f" Submitted and unverified: {', '.join(submitted)}." if submitted else ""),
            graph(pairs_figure(pairs, models)),
            pairs,
        )
        leads, rivals = explorer.leads(subset, against), chosen.board[chosen.board["model"] != against]
        near = rivals["model"][rivals["skill"] >= axis_range(chosen.board)[0]]
        yield Card(
            "leads",
            f"Running lead over {against}",
            "The cumulative loss difference. Real skill climbs steadily; one jump is one lucky episode. "
            "Click a name to show or hide it.",
            graph(lead_figure(leads, list(rivals["model"]), list(near)), zoom=True),
            leads,
        )
    cells = explorer.cells(subset)
    yield Card(
        "cells",
        "By series and horizon",
        "Skill in percent: blue is ahead of zero and orange behind. One cell alone is noisy.",
        graph(skill_map(cells, ["series", "horizon"] if cells["series"].nunique() > 1 else ["horizon"], models)),
        cells,
    )
    for by, title, hint in [
        ("year", "By year", "A lasting edge shows in most years."),
        ("regime", "By volatility", "By how calm the series was at the origin."),
    ]:
        if by == "year" and chosen.run.has_steps:
            continue
        groups = explorer.stability(subset, by)
        explanation = f"Skill in percent, over the whole test. {hint} Brackets count origins, summed over series."
        narrow = groups[by].nunique() <= _MAX_IN_HALF
        yield Card(f"by-{by}", title, explanation, graph(skill_map(groups, [by], models)), groups, half=narrow)
    if held_out := chosen.manifest.suite.held_out:
        groups = chosen.run.stability("held-out")
        explanation = f"Skill in percent, over the whole run. No study or pooled fit saw {some(held_out)}."
        yield Card(
            "held-out", "Held out?", explanation, graph(skill_map(groups, ["held-out"], models)), groups, half=True
        )
    yield Card(
        "cost",
        "Skill against compute time",
        "Up and to the left is better; a triangle is below the scale. Time covers the whole run's tuning and testing.",
        graph(cost_figure(chosen.board)),
        chosen.board[["model", "skill", "time_s"]],
        half=True,
    )
