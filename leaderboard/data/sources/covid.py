"""Daily COVID-19 cases: of countries from Our World in Data, and of US states from The New York Times."""

from datetime import datetime

import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv

from leaderboard.data.readers.synonyms import key
from leaderboard.data.readers.table import Table, frame_table
from leaderboard.data.sources.downloads import Download, SourceError, get, history
from leaderboard.errors import unknown

OWID_URL = "https://catalog.ourworldindata.org/garden/covid/latest/compact/compact.csv"
OWID_CREDIT = "Cases: Our World in Data, CC BY 4.0, and its sources under their own terms."
NYT_URL = "https://raw.githubusercontent.com/nytimes/covid-19-data/master/us-states.csv"
NYT_CREDIT = "Cases: The New York Times, for non-commercial use."
_NOT_STATES = (
    "American Samoa",
    "District of Columbia",
    "Guam",
    "Northern Mariana Islands",
    "Puerto Rico",
    "Virgin Islands",
)


def owid_table(country: str, start: datetime | None, end: datetime | None) -> Table:
    """One country, with every column that the source has."""
    frame = history(
        Download("owid", "compact"),
        end,
        lambda: _download(OWID_URL, "Our World in Data", ["country", "date", "new_cases"]),
    )
    return frame_table(_place(frame, "country", country), country)


def nyt_table(state: str, start: datetime | None, end: datetime | None) -> Table:
    """One state or territory, or all 50 for `states`."""
    frame = history(
        Download("nyt", "us-states"), end, lambda: _download(NYT_URL, "The New York Times", ["state", "date", "cases"])
    )
    frame = frame[~frame["state"].isin(_NOT_STATES)] if state == "states" else _place(frame, "state", state)
    totals = frame.pivot_table(values="cases", index="date", columns="state")
    # The source counts up, and lists a state from its first case: before that it had none.
    totals = totals.mask(totals.ffill().isna(), 0)
    cases = totals - totals.shift(fill_value=0)
    return frame_table(cases.melt(ignore_index=False, value_name="new_cases"), state)


def _download(url: str, source: str, needed: list[str]) -> pd.DataFrame:
    if (content := get(url, source)) is None:
        raise SourceError(f"{source} no longer serves {url}. Put the data in a --data-dir.")
    try:
        frame = arrow_csv.read_csv(pa.BufferReader(content)).to_pandas(date_as_object=False)
    except pa.ArrowInvalid as error:
        raise SourceError(f"{source} sent something that is not a whole table. Try again later.") from error
    if frame.empty or not set(needed) <= set(frame.columns):
        raise SourceError(f"{source} sent no rows with the columns {', '.join(needed)}. Try again later.")
    return frame


def _place(frame: pd.DataFrame, column: str, name: str) -> pd.DataFrame:
    names = {key(known): known for known in frame[column].unique()}
    if key(name) not in names:
        raise unknown(column, name, names.values())
    return frame[frame[column] == names[key(name)]]
