import hashlib
import io
import os
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest
import yfinance
from yfinance import exceptions

from leaderboard.data.sources import benchmarks, binance, covid
from leaderboard.errors import InputError
from leaderboard.suites.loading import load_problem, read_subject
from support import bars, real_data, write_csv


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LEADERBOARD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache"


def stored(cache):
    return {path: path.read_bytes() for path in cache.glob("*/*")}


def age(cache, days):
    for path in stored(cache):
        os.utime(path, (0, path.stat().st_mtime - days * 86_400))


def series_of(source, **settings):
    return load_problem(source, settings).series


@pytest.fixture(autouse=True)
def site(monkeypatch):
    """A loopback server in place of every source. `pages` maps a path to its content or to a status."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            page = server.pages.get(self.path, server.otherwise)
            self.send_response(page if isinstance(page, int) else 200)
            content = b"" if isinstance(page, int) else page
            self.send_header("Content-Length", str(len(content) + server.withheld))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.asked, server.otherwise, server.withheld = {}, [], 404, 0
        root = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(binance, "URL", root)
        monkeypatch.setattr(benchmarks, "GITHUB_URL", root)
        monkeypatch.setattr(benchmarks, "ZENODO_URL", root)
        monkeypatch.setattr(covid, "OWID_URL", f"{root}/owid.csv")
        monkeypatch.setattr(covid, "NYT_URL", f"{root}/nyt.csv")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def client(monkeypatch):
    """In place of yfinance's `Ticker`. Like it, it hides errors behind an empty frame unless told not to."""

    class Ticker:
        calls = 0
        answer = bars(rows=300).rename(columns=str.title).tz_localize("Asia/Tokyo")

        def __init__(self, symbol):
            pass

        def history(self, *, period, auto_adjust, **_):
            Ticker.calls += 1
            assert (period, auto_adjust) == ("max", False)
            if not isinstance(self.answer, Exception):
                return self.answer.assign(**{"Adj Close": self.answer["Close"] / 2})
            if yfinance.config.debug.hide_exceptions:
                return pd.DataFrame()
            raise self.answer

    monkeypatch.setattr(yfinance, "Ticker", Ticker)
    return Ticker


def test_yahoo_s_bars_keep_their_dates_and_are_fetched_once(client):
    problem = load_problem("yahoo:^N225", {})
    (series,) = problem.series
    assert (series.name, problem.suite.name, series.when(0)) == ("^N225", "N225", "2000-01-03")
    assert series.values.tolist() == client.answer["Close"].tolist()
    assert series_of("yahoo:^n225")[0].fingerprint == series.fingerprint
    assert client.calls == 1


def test_today_s_unfinished_bar_is_left_out(client):
    today = pd.Timestamp.now("Asia/Tokyo").normalize()
    client.answer = client.answer.set_axis(pd.date_range(end=today, periods=300))
    assert len(series_of("yahoo:ACME")[0]) == 299


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (ConnectionError("no route"), "Cannot reach Yahoo"),
        (exceptions.YFRateLimitError(), "limiting requests"),
        (exceptions.YFTzMissingError("ACME"), "does not know the symbol ACME"),
        (exceptions.YFPricesMissingError("ACME", ""), "no finished daily bars"),
        (exceptions.YFDataException("down"), "no usable answer"),
        (bars(rows=3).rename(columns=str.title).tz_localize("UTC"), "sent 3 rows"),
    ],
)
def test_each_failure_has_its_message_and_leaves_the_cache_alone(client, cache, answer, message):
    (good,) = series_of("yahoo:ACME")
    age(cache, days=5)
    before, client.answer = stored(cache), answer
    with pytest.raises(InputError, match=rf"{message}.*--end (\S+) uses it") as refusal:
        series_of("yahoo:ACME")
    assert stored(cache) == before
    assert series_of("yahoo:ACME", end=str(refusal.value).split()[-3])[0].fingerprint == good.fingerprint


def test_an_old_or_damaged_copy_is_replaced(client, cache):
    series_of("yahoo:ACME")
    age(cache, days=1)
    client.answer = client.answer * 2
    assert series_of("yahoo:ACME")[0].values[0] == client.answer["Close"].iloc[0]
    ((path, content),) = stored(cache).items()
    path.write_bytes(content[:-10])
    series_of("yahoo:ACME")
    assert (client.calls, stored(cache)) == (3, {path: content})


def test_dates_without_a_row_name_the_rows_that_there_are():
    with pytest.raises(InputError, match="ACME, 2000-01-03 to 2001-02-23, has no rows"):
        series_of("yahoo:ACME", start="2010-01-01")


def test_a_data_folder_stands_in_for_the_download(client, tmp_path):
    write_csv(bars("other"), tmp_path / "gdaxi.csv")
    assert series_of("yahoo:^GDAXI", data_dir=tmp_path)[0].values[0] == bars("other")["close"].iloc[0]
    with pytest.raises(InputError, match=r"no ACME\.csv"):
        series_of("yahoo:ACME", data_dir=tmp_path)
    assert client.calls == 0


def publish(site, period, unit="ms", header=""):
    """Serve an hourly archive in which each close is the hour's count since 1970."""
    period = pd.Period(period)
    hours = pd.date_range(period.start_time, period.end_time, freq="h")
    rows = (
        f"{stamp},1.5,9e6,1.0,{hour},7.5,{stamp + 1},0,3,0,0,0\n"
        for stamp, hour in zip(hours.as_unit(unit).asi8, hours.as_unit("s").asi8 // 3600, strict=True)
    )
    name, content = f"ABCUSD-1h-{period}", io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(f"{name}.csv", header + "".join(rows))
    path = f"/{'daily' if period.freqstr == 'D' else 'monthly'}/klines/ABCUSD/1h/{name}.zip"
    site.pages[path] = content.getvalue()
    site.pages[f"{path}.CHECKSUM"] = f"{hashlib.sha256(content.getvalue()).hexdigest()}  {name}.zip\n".encode()
    return path


WINTER = {"start": "2024-11-01", "end": "2025-01-31"}


def test_binance_s_archives_are_joined_and_fetched_once(site):
    publish(site, "2024-12", header="open_time,open,high,low,close,volume,a,b,c,d,e,f\n")
    publish(site, "2025-01", unit="us")
    (series,) = series_of("binance:abcusd/1h", **WINTER)
    assert (len(series), series.when(0)) == (62 * 24, "2024-12-01")
    assert (series.times.astype("datetime64[h]").astype(int) == series.values).all()
    site.asked.clear()
    assert series_of("binance:ABCUSD/1h", start="2024-12-01", end="2025-01-31")[0].fingerprint == series.fingerprint
    assert not site.asked


def test_days_that_have_no_monthly_archive_yet_come_one_by_one(site, monkeypatch):
    monkeypatch.setattr(binance, "now", lambda: pd.Timestamp("2025-02-02 10:00").to_pydatetime())
    for period in ("2024-12", *pd.period_range("2025-01-01", "2025-02-01").astype(str)):
        publish(site, period)
    assert len(series_of("binance:ABCUSD/1h", start="2024-12-01")[0]) == 63 * 24


@pytest.mark.parametrize("checksum", [b"0" * 64, 404])
def test_an_archive_without_its_checksum_is_refused_and_not_kept(site, cache, checksum):
    site.pages[f"{publish(site, '2024-12')}.CHECKSUM"] = checksum
    with pytest.raises(InputError, match="checksum"):
        series_of("binance:ABCUSD/1h", **WINTER)
    assert not stored(cache)


def test_an_unknown_pair_an_empty_range_and_a_hole_differ(site):
    with pytest.raises(InputError, match="does not know the pair ABCUSD"):
        series_of("binance:ABCUSD/1h")
    assert len(site.asked) == 2
    publish(site, pd.Period.now("M") - 2)
    with pytest.raises(InputError, match="has ABCUSD, but no bars from 2020-01-01 to 2020-02-01"):
        series_of("binance:ABCUSD/1h", start="2020-01-01", end="2020-02-01")
    publish(site, "2024-11")
    publish(site, "2025-01")
    with pytest.raises(InputError, match="lacks ABCUSD for 2024-12"):
        series_of("binance:ABCUSD/1h", **WINTER)


@pytest.mark.parametrize("source", ["binance:ABCUSD/1h", "owid:Erewhon", "nyt:states"])
def test_a_server_that_throttles_or_fails_is_asked_once(site, source):
    for site.otherwise, message in [(429, "limiting requests"), (503, "answered 503")]:
        site.asked.clear()
        with pytest.raises(InputError, match=message):
            series_of(source)
        assert len(site.asked) == 1


def test_a_source_out_of_reach_says_so(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # held, and not listening
        monkeypatch.setattr(binance, "URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(InputError, match=r"Cannot reach Binance.*--data-dir"):
            series_of("binance:ABCUSD/1h")


@pytest.mark.parametrize("source", ["yahoo:../x", "binance:../x", "binance:ABCUSD/7h"])
def test_a_malformed_symbol_is_refused_before_any_request(site, client, source):
    with pytest.raises(InputError, match="is not"):
        series_of(source)
    assert (site.asked, client.calls) == ([], 0)


def test_a_country_s_cases_come_with_their_covariates_and_credit(site):
    days = pd.date_range("2021-01-01", periods=50)
    rows = (f"{land},{day:%F},{n * 100},{n},{n / 2}" for land in ("Erewhon", "Utopia") for n, day in enumerate(days))
    site.pages["/owid.csv"] = "\n".join(["country,date,total_cases,new_cases,new_tests", *rows]).encode()
    problem = load_problem("owid:utopia", {"covariates": "new_tests"})
    assert (problem.series[0].values[-1], problem.series[0].channels["new_tests"][-1]) == (49, 24.5)
    assert "CC BY 4.0" in problem.readings["utopia"].notes[-1].text
    with pytest.raises(InputError, match="no country 'Utopa'"):
        series_of("owid:Utopa")
    assert len(site.asked) == 1


def test_the_states_running_totals_become_daily_cases(site):
    days = pd.date_range("2021-01-01", periods=50)
    places = {"Ohio": 0, "Utah": 2, "Guam": 0}  # the first row of each
    rows = (f"{day:%F},{place},1,{3 * n},0" for n, day in enumerate(days) for place in places if n >= places[place])
    site.pages["/nyt.csv"] = "\n".join(["date,state,fips,cases,deaths", *rows]).encode()
    found = {series.name: series.values[:4].tolist() for series in series_of("nyt:states")}
    assert found == {"Ohio": [0, 3, 3, 3], "Utah": [0, 0, 6, 3]}


@pytest.mark.parametrize(
    ("page", "withheld", "message"),
    [(b"<html>Sign in</html>\n", 0, "no rows with"), (b"date,state,cases\n2021-01-01,Ohio,1", 9, "broke off")],
)
def test_what_is_not_the_whole_table_is_not_kept(site, cache, page, withheld, message):
    site.pages["/nyt.csv"], site.withheld = page, withheld
    with pytest.raises(InputError, match=message):
        series_of("nyt:Ohio")
    assert not stored(cache)


def benchmark(suite, **settings):
    problem = read_subject(suite, settings)
    assert [note.kind for note in problem.readings[suite].notes].count("credit") == 1
    return {one.name: one for one in problem.series}


@pytest.mark.parametrize("suite", ["m3-monthly", "tourism-monthly"])
def test_the_installed_competitions_are_those_of_the_shared_files(suite, site):
    installed, shared = benchmark(suite), benchmark(suite, data_dir=real_data("benchmarks"))
    assert list(installed) == list(shared)
    np.testing.assert_allclose(*(np.concatenate([one.values for one in all.values()]) for all in (installed, shared)))
    assert not site.asked


def test_m4_joins_its_test_to_each_ragged_series_and_is_downloaded_once(site):
    folder = f"/{benchmarks.M4_FOLDER}"
    site.pages[f"{folder}/Train/Hourly-train.csv"] = b'"V1","V2","V3","V4"\n"H1","5","6",\n"H2","1","2","3"\n'
    site.pages[f"{folder}/Test/Hourly-test.csv"] = b'"V1","V2"\n"H1","7"\n"H2","4"\n'
    for _ in range(2):
        found = {name: one.to_frame()["close"].to_dict() for name, one in benchmark("m4-hourly").items()}
        assert found == {"H1": {1: 5, 2: 6, 3: 7}, "H2": {1: 1, 2: 2, 3: 3, 4: 4}}
    assert len(site.asked) == 2


def test_each_reading_of_the_transformer_is_a_series(site):
    site.pages[f"/{benchmarks.ETT_FILE}"] = b"date,HUFL,OT\n2016-07-01 00:00:00,1.5,20\n2016-07-01 01:00:00,2.5,21\n"
    assert {name: list(one.values) for name, one in benchmark("etth1").items()} == {"HUFL": [1.5, 2.5], "OT": [20, 21]}


def test_a_market_keeps_its_name_and_its_two_forecasts(site):
    rows = b"2012-01-09 00:00:00,30,900,50\n2012-01-09 01:00:00,31,910,60\n"
    site.pages[f"/{benchmarks.PRICES_FOLDER}/DE.csv"] = b",Price,Load,Sun and wind\n" + rows
    first = benchmark("epf-de")["DE"].to_frame().iloc[0].to_dict()
    assert first == {"close": 30, "load_forecast": 900, "wind_solar_forecast": 50}


def test_car_parts_come_from_an_r_matrix(site, tmp_path):
    rdata = pytest.importorskip("rdata")
    from rdata.conversion.to_r import build_r_object

    sales = np.array([[0, 1], [2, 0], [np.nan, 3]])
    converter = rdata.conversion.ConverterFromPythonToR()
    described = {"dim": np.array(sales.shape, np.int32), "dimnames": [None, np.array(["11", "12"])]}
    described |= {"tsp": np.array([1998, 1998 + 2 / 12, 12]), "class": np.array(["mts", "ts"])}
    attributes = converter.convert_to_r_attributes(described)
    matrix = build_r_object(
        rdata.parser.RObjectType.REAL, value=sales.ravel("F"), is_object=True, attributes=attributes
    )
    data = converter.convert_to_r_data({"carparts": 0}, file_type="rda")
    data.object.value = (matrix, data.object.value[1])
    rdata.unparser.unparse_file(tmp_path / "parts.rda", data, file_type="rda", compression="bzip2")
    site.pages[f"/{benchmarks.CAR_PARTS_FILE}"] = (tmp_path / "parts.rda").read_bytes()
    found = {name: (list(one.values), one.when(-1)) for name, one in benchmark("car-parts").items()}
    assert found == {"P11": ([0, 2], "1998-02-01"), "P12": ([1, 0, 3], "1998-03-01")}


@pytest.mark.parametrize("suite", ["m4-hourly", "etth1", "epf-np"])
@pytest.mark.parametrize(("page", "message"), [(404, "no longer serves"), (b"<html>Sign in</html>", "not its table")])
def test_a_benchmark_that_is_gone_or_replaced_is_refused_and_not_kept(suite, page, message, site, cache):
    site.otherwise = page
    with pytest.raises(InputError, match=message):
        benchmark(suite)
    assert not stored(cache)
