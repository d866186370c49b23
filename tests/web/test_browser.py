"""The product as a user meets it. The `page` fixture fails a test on any console error."""

import json
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

from leaderboard.store import run_folder
from leaderboard.submissions import MAX_BYTES
from leaderboard.submitting import add_submission, create_submission
from leaderboard_benchmarks.web import served, settle
from support import cli

expect.set_options(timeout=30_000)
FIGURES = {"": 1, "compare": 6, "model?model=Gated": 11, "backtest": 1, "data": 2}


@pytest.fixture(scope="module")
def address(browser, finished):
    with served(finished.folder.parent) as found:
        yield found


def visit(page, url):
    settle(page, lambda: page.goto(url))


def names(page):
    return page.locator("#board td.model").all_inner_texts()


def scored(run, metric="skill"):
    return run.board(metric).query("status == 'ok'")


def test_the_board_leads_with_the_verdict_and_sorts_by_its_address(page, address, finished):
    visit(page, address)
    assert page.locator("main h1").first.text_content() == finished.verdict
    assert names(page) == scored(finished)["model"].tolist()
    expect(page.locator("#unranked")).to_contain_text("no <b>luck</b>")
    assert page.locator("#upload").count() == 0
    alphabetical = sorted(names(page))
    for order in (alphabetical, alphabetical[::-1]):
        settle(page, lambda: page.click("th a:text-is('Model')"))
        assert names(page) == order
    settle(page, page.reload)
    assert names(page) == alphabetical[::-1]


def test_a_filter_is_exploratory_downloads_as_shown_and_goes_back(page, address, finished):
    visit(page, address)
    for key, label in [("metric", "RMSE"), ("series", "long"), ("horizon", "5")]:
        settle(page, lambda key=key, label=label: page.select_option(f"#pick-{key}", label=label))
    cells = finished.cells().query("series == 'long' and horizon == 5").set_index("model")
    assert cells["rmse"][names(page)].is_monotonic_increasing
    drawn = page.evaluate("document.querySelector('.js-plotly-plot').data.find(one => one.name == 'seed').x")
    assert sum(drawn) / 2 == pytest.approx(cells.at["Gated", "skill"])
    with page.expect_download() as download:
        page.click("#board a[download]")
    table = pd.read_csv(download.value.path()).set_index("model")
    assert table.at["Gated", "skill"] == pytest.approx(cells.at["Gated", "skill"])

    settle(page, lambda: page.select_option("#pick-period", label="2004"))
    expect(page.locator("#exploratory")).to_contain_text("only long, horizon 5, 2004")
    assert page.text_content("#verdict") == finished.verdict
    settle(page, page.go_back)
    expect(page.locator("#pick-period option:checked")).to_have_text("Whole test")
    expect(page.locator("#pick-horizon option:checked")).to_have_text("5")


def test_every_page_draws_its_figures_and_fits_a_phone(page, address, hostile):
    page.set_viewport_size({"width": 375, "height": 700})
    for path, count in FIGURES.items():
        visit(page, address + path)
        assert page.locator(".js-plotly-plot").count() == count
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert page.locator("main :is(img, script, i, u)").count() == 0
    expect(page.locator("#notes")).to_contain_text("A <u>note</u> on the data.")


def test_hostile_names_stay_text_in_links_and_figures(page, address, hostile):
    visit(page, address)
    assert set(hostile[1:4]) <= set(page.locator("#seeds .ytick").all_text_contents())
    assert any(text.startswith("<img src=x") for text in page.locator("#seeds .ytick").all_text_contents())
    for name in hostile:
        settle(page, lambda name=name: page.get_by_role("link", name=name, exact=True).click())
        assert page.text_content("#summary h2") == name
        settle(page, lambda: page.click("nav a:text('Board')"))


def test_the_theme_follows_the_system_until_it_is_switched(page, address):
    def brightness():
        return page.evaluate("Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])")

    page.emulate_media(color_scheme="dark")
    visit(page, address + "data")
    assert brightness() < 50
    page.click("#theme")
    settle(page, page.reload)
    assert brightness() > 200


def test_a_good_upload_joins_the_board_and_bad_ones_say_why(page, folder, finished, tmp_path):
    name = "<img src=y onerror=alert(3)>"
    good = create_submission(finished, name, model="Gated")
    bad = json.loads(good)
    del bad["series"][0]
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(MAX_BYTES + 1)

    def upload(content):
        page.set_input_files("#upload input", {"name": "a.json", "mimeType": "application/json", "buffer": content})

    with served(folder, "--uploads") as address:
        visit(page, address)
        result = page.locator("#upload-result")
        upload(json.dumps(bad).encode())
        expect(result).to_contain_text("Not added.")
        expect(result).to_contain_text("long")
        page.set_input_files("#upload input", tmp_path / "huge.json")
        expect(result).to_contain_text("at most 100 MiB")
        assert not list(folder.glob("submissions/*"))

        upload(good)
        expect(result).to_contain_text(f"Added {name}")
        row = page.locator("#board tr", has_text=name)
        expect(row).to_contain_text("re-scored")
        assert row.locator(".key").inner_text() == page.locator("#board tr:has-text('Gated') .key").inner_text()
        assert page.text_content("#verdict") == finished.verdict
        upload(good)
        expect(result).to_contain_text("is taken")
        for link in (row.locator(".model a"), page.locator("nav a:text('Compare')")):
            settle(page, link.click)
            expect(page.locator("main")).to_contain_text(name)
        page.goto("about:blank")  # before the server stops


def test_an_entry_that_saw_the_outcomes_is_flagged_and_wins_no_verdict(page, folder, finished):
    rows = finished.forecasts().query("model == 'zero'")
    known = rows[["series", "issue_time", "horizon"]].assign(forecast=rows["actual"] / 2)
    add_submission(folder, create_submission(finished, "oracle", known, values="changes"))
    with served(folder) as address:
        visit(page, address + "?series=long")
        assert names(page)[0] == "oracle"
        assert page.locator("#board tbody tr").first.locator(".pill").all_inner_texts() == ["flagged", "re-scored"]
        expect(page.locator("#flagged")).to_contain_text("too good to be true")
        assert page.text_content("#verdict") == finished.verdict
        page.goto("about:blank")


def test_an_empty_folder_says_what_to_run_and_then_fills_in(page, folder, tmp_path):
    manifest, root = run_folder.read_manifest(folder / run_folder.MANIFEST), tmp_path / "later"
    root.mkdir()
    with served(root) as address:
        visit(page, address)
        expect(page.locator("main")).to_contain_text(
            f"leaderboard evaluate --suite indices --budget quick --out {root}"
        )
        run_folder.write_manifest(folder, manifest.model_copy(update={"models": {}}))
        shutil.move(folder, root)
        expect(page.locator("main")).to_contain_text("0 of 6 models have finished")
        run_folder.write_manifest(
            root / "demo", manifest.model_copy(update={"models": {"zero": manifest.models["zero"]}})
        )
        expect(page.locator("#verdict")).to_contain_text("No verdict yet")
        assert names(page) == ["zero"]
        run_folder.write_manifest(root / "demo", manifest)
        expect(page.locator("#board")).to_contain_text("Gated")
        assert page.locator("progress").count() == 0
        page.goto("about:blank")


def test_the_report_draws_every_page_from_one_file(page, finished, hostile, tmp_path):
    assert cli("report", finished.folder, "--to", tmp_path / "report.html").returncode == 0
    asked = []
    page.on("request", lambda sent: asked.append(sent.url))
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".cartesianlayer")).to_have_count(sum(FIGURES.values()))
    assert page.text_content("#verdict") == finished.verdict
    assert set(hostile) <= set(names(page))
    assert page.locator("main :is(img, script, a[href])").count() == 0
    assert len(asked) == 1
    assert str(finished.folder) not in page.content()
