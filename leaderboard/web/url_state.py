"""What a URL asks for, and what that means in a run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import parse_qsl, urlencode

import pandas as pd

from leaderboard.errors import InputError, unknown
from leaderboard.results.explorer import Explorer
from leaderboard.results.facts import RESCORED
from leaderboard.scoring.ranking import metric_named
from leaderboard.scoring.subsets import Subset


@dataclass(frozen=True)
class View:
    """A page and its query. Links are relative, so the app works under any prefix."""

    page: str = "board"
    query: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, path: str, search: str) -> "View":
        return cls(path.rpartition("/")[2] or "board", dict(parse_qsl(search.removeprefix("?"))))

    def changed(self, **changes: object) -> "View":
        """None takes a choice away."""
        chosen = {**self.query, **changes}
        return View(self.page, {key: str(value) for key, value in chosen.items() if value is not None})

    def href(self, page: str | None = None, **changes: object) -> str:
        page, query = page or self.page, self.changed(**changes).query
        return f"./{'' if page == 'board' else page}?{urlencode(query)}".removesuffix("?")


class Selection:
    """A view of one run. A choice that the run does not offer is refused by name."""

    def __init__(self, explorer: Explorer, view: View) -> None:
        self.explorer, self.view, self.run, self.manifest = explorer, view, explorer.run, explorer.run.manifest
        self.series_names = [record.name for record in self.manifest.series]
        horizon = self.choice("horizon", list(map(str, self.manifest.task.horizons)))
        self.period = self.choice("period", explorer.periods)
        span = explorer.periods[self.period] if self.period else None
        self.subset = Subset(self.choice("series", self.series_names), int(horizon) if horizon else None, span)
        metric = metric_named(view.query.get("metric", "skill"))
        self.metric = metric if metric in explorer.metrics(self.subset) else "skill"

    def choice(self, key: str, offered: Collection[str]) -> str | None:
        if (asked := self.view.query.get(key)) is not None and asked not in offered:
            if key in ("model", "against") and asked in self.run.failures:
                raise InputError(f"{asked} is not ranked: {self.run.failures[asked]}")
            raise unknown(key, asked, offered)
        return asked

    @cached_property
    def board(self) -> pd.DataFrame:
        """The scored models, best first."""
        return self.explorer.board(self.subset, self.metric).query("status == 'ok'")

    @property
    def any_scored(self) -> bool:
        return any(record.status == "ok" for record in self.manifest.models.values())

    @property
    def models(self) -> list[str]:
        return list(self.board["model"])

    @property
    def model(self) -> str:
        """By default the whole run's best that was run here and is no baseline, whatever the filters."""
        board = self.run.board().query("status == 'ok'")
        board = board[board["trust"] != RESCORED]
        rivals = board["model"][(board["verdict"] != "baseline") & board["holds"].isna()]
        return self.choice("model", self.models) or str([*rivals, *board["model"]][0])

    @property
    def against(self) -> str:
        return self.choice("against", self.models) or self.run.summary["best_baseline"] or self.models[0]

    @property
    def narrowed(self) -> str:
        """The subset in words; empty for the whole test."""
        horizon = f"horizon {self.subset.horizon}" if self.subset.horizon else None
        return ", ".join(filter(None, [self.subset.series, horizon, self.period]))
