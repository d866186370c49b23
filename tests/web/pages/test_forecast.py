"""The Forecast page, and the live record on the board."""

from datetime import timedelta

import pandas as pd
from playwright.sync_api import expect

import leaderboard
from leaderboard.data.sources import downloads
from leaderboard.web.report import write_report
from leaderboard_benchmarks.web import served, settle


def test_an_open_page_shows_each_logged_forecast_and_then_its_outcome(page, folder, monkeypatch, tmp_path):
    run = leaderboard.load(folder)
    old = run.series["long"].to_frame()
    new = old[-1:].set_axis(old.index[-1:] + pd.offsets.BDay()) * 1.002

    def forecast(model, rows):
        monkeypatch.setattr(downloads, "now", lambda: rows.index[-1].to_pydatetime() + timedelta(hours=22))
        return leaderboard.forecast(run, model, data={"long": rows}, jobs=1)

    with served(folder) as address:
        settle(page, lambda: page.goto(f"{address}forecast"))
        expect(page.locator("#issue")).to_contain_text("No forecast yet")
        assert not (folder / "live").exists()
        forecast("last", old)
        expect(page.locator("#live")).to_contain_text("last", timeout=30_000)
        made = forecast("auto", pd.concat([old, new]))
        expect(page.locator("#issue h2")).to_have_text("The latest forecast by auto", timeout=30_000)
        expect(page.locator("#fan-2 h2")).to_have_text("=<i>short")
        expect(page.locator("#fan-2")).to_contain_text("Not live")
        expect(page.locator("#outcomes tbody tr")).to_have_count(1)
        expect(page.locator("#outcomes tbody tr")).to_contain_text("+0.20%")
        expect(page.locator("#fan-1 .scatterlayer .trace")).to_have_count(4)
        drawn = page.evaluate("Array.from(document.querySelector('#fan-1 .js-plotly-plot')._fullData[2].y)")
        assert drawn[1:] == made.table()["level"][:2].tolist()
        download = page.request.get(address + page.get_attribute("#fan-2 a[download]", "href"))
        assert download.text().splitlines()[1].startswith("'=<i>short,")
        settle(page, lambda: page.select_option("#pick-forecast", label="last"))
        expect(page.locator("#issue h2")).to_have_text("The latest forecast by last")
        settle(page, lambda: page.goto(address))
        expect(page.locator("#live")).to_contain_text("A handful proves nothing")
        page.goto("about:blank")  # or it would go on asking the server
    write_report(run, tmp_path / "report.html")
    assert "The latest forecast by auto" in (tmp_path / "report.html").read_text()
