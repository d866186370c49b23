"""Spot bars from Binance's public archives, each checked against its published SHA-256."""

import hashlib
import io
import re
import zipfile
from datetime import datetime, timedelta

import pandas as pd

from leaderboard.data.readers.files import text_table
from leaderboard.data.readers.options import MAX_BYTES, MAX_ROWS, within_limit
from leaderboard.data.readers.table import Table
from leaderboard.data.sources.downloads import Download, SourceError, get, now
from leaderboard.errors import InputError

NAME = "Binance's archive"
CREDIT = "Prices: Binance Vision, CC BY-NC-SA 4.0."
URL = "https://data.binance.vision/data/spot"
INTERVALS = ("1m", "3m", "5m", "15m", "30m", "1h", "2h", "4h", "6h", "8h", "12h", "1d")
_OPENED = datetime(2017, 7, 1)
_HEADER = "open_time,open,high,low,close,volume,close_time,quote_volume,count,taker_volume,taker_quote_volume,ignore\n"


def binance_table(item: str, start: datetime | None, end: datetime | None) -> Table:
    """`item` is `SYMBOL/INTERVAL`; the interval is a day if left out."""
    symbol, _, interval = item.partition("/")
    symbol, interval = symbol.upper(), interval or "1d"
    if not re.fullmatch("[A-Z0-9]{2,30}", symbol) or interval not in INTERVALS:
        raise InputError(f"{item!r} is not like BTCUSDT/1h. The intervals are {', '.join(INTERVALS)}.")
    yesterday = now() - timedelta(days=1)
    first, last = max(start or _OPENED, _OPENED), min(end or yesterday, yesterday)
    step = pd.Timedelta(interval.replace("m", "min").replace("d", "D"))
    within_limit(f"{item} from {first:%Y-%m-%d} to {last:%Y-%m-%d}", (last - first) // step, MAX_ROWS, "rows")

    latest = pd.Period(now(), "M") - 1  # a month's archive comes out some days after its end
    if end is None:
        _require_listed(symbol, interval, latest)  # or an unknown pair would be asked for month by month
    texts: dict[pd.Period, str | None] = {}
    for month in pd.period_range(first, last, freq="M") if first <= last else []:
        texts[month] = _archive(symbol, interval, month) if month <= latest else None
        if texts[month] is None and month >= latest:
            del texts[month]
            for day in pd.period_range(max(first, month.start_time), min(last, month.end_time), freq="D"):
                texts[day] = _archive(symbol, interval, day)
    found = [period for period, text in texts.items() if text]
    if not found:
        _require_listed(symbol, interval, latest)
        raise SourceError(f"{NAME} has {symbol}, but no bars from {first:%Y-%m-%d} to {last:%Y-%m-%d}.")
    # A pair may be listed after the start or dropped before the end, but a hole would join distant rows.
    periods = list(texts)
    if holes := [one for one in periods[periods.index(found[0]) : periods.index(found[-1])] if not texts[one]]:
        raise SourceError(f"{NAME} lacks {symbol} for {holes[0]}. Choose dates on one side with --start or --end.")
    return text_table(_HEADER + "".join(text for text in texts.values() if text), f"{symbol} {interval}")


def _require_listed(symbol: str, interval: str, latest: pd.Period) -> None:
    recent = (pd.Period(now(), "D") - 3, latest - 1)
    if all(get(f"{_address(symbol, interval, period)}.CHECKSUM", NAME) is None for period in recent):
        raise SourceError(f"{NAME} does not know the pair {symbol}. If it was delisted, give its dates with --end.")


def _address(symbol: str, interval: str, period: pd.Period) -> str:
    span = "daily" if period.freqstr == "D" else "monthly"
    return f"{URL}/{span}/klines/{symbol}/{interval}/{symbol}-{interval}-{period}.zip"


def _archive(symbol: str, interval: str, period: pd.Period) -> str | None:
    """The rows of one archive, which is fetched once. None if Binance has none."""
    url, cached = _address(symbol, interval, period), Download("binance", f"{symbol}-{interval}-{period}")
    if stored := cached.get():
        return _rows(stored.content, url)
    if (content := get(url, NAME)) is None:
        return None
    checksum = get(f"{url}.CHECKSUM", NAME) or b""
    if checksum.split()[:1] != [hashlib.sha256(content).hexdigest().encode()]:
        raise SourceError(f"{url} does not match its published checksum, and was not kept. Try again.")
    rows = _rows(content, url)
    cached.put(content)
    return rows


def _rows(content: bytes, url: str) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            (member,) = archive.infolist()
            within_limit(url, member.file_size, MAX_BYTES, "bytes")
            text = archive.read(member).decode()
    except (zipfile.BadZipFile, UnicodeError, ValueError) as error:
        raise SourceError(f"{url} is not an archive of one table: {error}") from error
    return (text if text[:1].isdigit() else text.partition("\n")[2]).rstrip() + "\n"
