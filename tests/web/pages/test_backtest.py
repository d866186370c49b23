import json

import pandas as pd
from playwright.sync_api import expect

from leaderboard.api.backtest import backtest
from leaderboard.results import Run
from leaderboard.results.backtest import strategy_name
from leaderboard.store import run_folder
from leaderboard.submitting import add_submission, create_submission
from leaderboard.web.report import write_report
from leaderboard_benchmarks.web import served, settle


def test_the_page_follows_its_menus_and_downloads_what_it_shows(page, finished, hostile):
    with served(finished.folder) as address:
        settle(page, lambda: page.goto(f"{address}backtest"))
        assert page.locator("#backtest-verdict").text_content() == backtest(finished).verdict
        for key, label in [("cost", "2 bp"), ("rate", "3%"), ("fill", "Same close (idealised)"), ("model", hostile[0])]:
            settle(page, lambda key=key, label=label: page.select_option(f"#pick-{key}", label=label))
        result = backtest(finished, fill="same-close", cost_bp=2, risk_free=0.03)
        books = result.select(model=hostile[0])
        assert page.locator("#backtest-verdict").text_content() == result.verdict
        assert page.locator("#books td.book").all_inner_texts() == [strategy_name(row) for _, row in books.iterrows()]
        settle(page, page.locator("#books td.book a").nth(3).click)
        book = books.iloc[3]
        expect(page.locator("#equity h2")).to_have_text(f"{strategy_name(book)} on {book['series']}")
        expect(page.locator("#beside")).to_contain_text(f"{abs(book['sharpe']):.2f}")
        with page.expect_download() as download:
            page.click("#beside a[download]")
        table = pd.read_csv(download.value.path(), float_precision="round_trip")
        assert (len(table), table["sharpe"][0]) == (4, book["sharpe"])
        page.goto("about:blank")  # or it would poll a server that has stopped


def test_a_choice_that_has_no_strategy_keeps_the_menus(page, folder):
    run = Run(folder)
    table = run.forecasts().query("model == 'last'")[["series", "issue_time", "horizon", "forecast"]]
    add_submission(folder, create_submission(run, "sent", table, values="changes"))
    with served(folder) as address:
        settle(page, lambda: page.goto(f"{address}backtest?model=sent&rule=threshold"))
        assert page.locator("#equity h2").all_inner_texts() == ["No such strategy"]
        settle(page, lambda: page.select_option("#pick-rule", label="long-cash"))
        expect(page.locator("#equity h2")).to_contain_text("long-cash")
        page.goto("about:blank")


def test_the_report_of_a_trailing_mean_says_why_it_has_no_backtest(folder, tmp_path):
    fields = json.loads((folder / run_folder.MANIFEST).read_text())
    fields["suite"]["trailing_mean"] = 7
    (folder / run_folder.MANIFEST).write_text(json.dumps(fields))
    write_report(Run(folder), tmp_path / "report.html")
    assert "A backtest needs prices" in (tmp_path / "report.html").read_text()
