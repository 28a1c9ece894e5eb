"""The dashboard as a user meets it. Every test also checks that nothing left this machine."""

import os
import re
import sys
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser import chromium, dashboard, find_chromium, go_to, upload, wait_until_idle
from tests.helpers import patients, unavailable

expect.set_options(timeout=60_000)
# The real command, noting each outside connection or temporary file that its process attempts.
WATCHED = """
import os, sys
log = open(os.environ["WATCH_LOG"], "a", buffering=1)
def watch(event, details):
    if event == "tempfile.mkstemp" or (event == "open" and "scratch" in str(details[0])):
        print(event, details, file=log)
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        if not any(home in str(details) for home in ("127.0.0.1", "localhost")):
            print(event, details, file=log)
import tempfile
tempfile.gettempdir()
sys.addaudithook(watch)
from scout.cli.main import main
sys.exit(main())
"""


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        unavailable("Chromium is not installed. Put it on the PATH, or in SCOUT_CHROMIUM.")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def server_log(tmp_path_factory):
    return tmp_path_factory.mktemp("watch") / "log"


@pytest.fixture(scope="module")
def address(browser, server_log, tmp_path_factory):
    folders = {"WATCH_LOG": str(server_log), "TMPDIR": str(tmp_path_factory.mktemp("scratch"))}
    with dashboard(command=(sys.executable, "-c", WATCHED), env=os.environ | folders) as address:
        yield address


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.set_default_timeout(60_000)
    outside, errors = [], []

    def is_outside(url):
        return urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname != "127.0.0.1"

    context.route(is_outside, lambda route: (outside.append(route.request.url), route.abort()))
    context.on("weberror", lambda error: errors.append(error.error))
    page = context.new_page()
    yield page
    assert not page.get_by_test_id("stException").all_inner_texts()
    context.close()
    assert not outside
    assert not errors


def patient_shown(page):
    return int(page.locator(".position").inner_text().split()[1].replace(",", ""))


def test_playback_advances_and_obeys_the_keyboard(page, address):
    page.goto(address)
    expect(page.locator(".position")).to_have_text("Patient 5,000 of 5,000")
    finished = page.locator("canvas.patients").screenshot()
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".position")).to_have_text(re.compile(r"Patient ([2-9]\d\d|[1-3],\d+) of"))
    page.keyboard.press("Space")
    expect(page.locator(".play")).to_contain_text("Play")
    paused = patient_shown(page)
    assert page.locator("canvas.patients").screenshot() != finished
    page.keyboard.press("ArrowRight")
    assert patient_shown(page) == paused + 1
    page.keyboard.press("Home")
    expect(page.locator(".sentence")).to_contain_text("warming up")


def test_the_counters_match_the_downloaded_decisions(page, address):
    page.goto(f"{address}/?size=20000")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download every decision").click()
    log = pd.read_csv(download.value.path())
    missed = (log["prediction"] < log["truth"]).sum()
    counters = page.locator(".counters dd").all_inner_texts()
    assert (counters[0], counters[3]) == (f"{log['tested'].sum():,}", f"{missed:,}")


def test_deep_links_open_on_a_cold_server(page):
    with dashboard() as cold:
        page.goto(f"{cold}/result?cohort=mammographic-mass&policy=freeze&alpha=0.08")
        expect(page.get_by_text("Mammographic masses. Learn, then freeze")).to_be_visible()
        expect(page.get_by_label("Limit on wrong calls (α), %", exact=True)).to_have_value("8")
        page.goto(f"{cold}/learn?lesson=rare")
        expect(page.get_by_role("heading", level=1)).to_contain_text("7.")


def test_from_an_upload_to_the_report(page, address, tmp_path):
    page.goto(f"{address}/cohort")
    upload(page, "clinic.csv", patients(3000).to_csv(index=False, sep=";", decimal=",").encode())
    expect(page.get_by_text("Ready: 3,000 patients")).to_be_visible()
    page.get_by_text("Missed cases (rule-out)").click()
    limit = page.get_by_label("Limit on missed cases, %", exact=True)
    limit.fill("15")
    limit.press("Enter")
    wait_until_idle(page)
    go_to(page, "Result")
    verdict = page.get_by_text(re.compile("Missed cases ended at .* the 15% limit")).inner_text()
    assert "clinic" not in page.url

    page.get_by_role("tab", name="Report").click()
    page.get_by_role("button", name="Prepare the report").click()
    with page.expect_download(timeout=180_000) as download:
        page.get_by_role("button", name="Download the report").click(timeout=180_000)
    download.value.save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".main-svg").first).to_be_visible()
    report = page.locator("body").inner_text()
    assert re.search(r"\d+ in 100 patients were tested", verdict)[0] in report
    assert "--max-missed 0.15" in report
    assert not re.search(r"P\d{4}", report)


def test_a_large_upload_touches_neither_the_disk_nor_another_tab(page, address, server_log):
    data = patients(50_000).to_csv(index=False).encode()
    assert len(data) > 2**20  # past this size, Streamlit's server would use a temporary file
    page.goto(f"{address}/cohort")
    upload(page, "large.csv", data)
    expect(page.get_by_text("Ready: 50,000 patients")).to_be_visible()
    assert server_log.read_text() == ""
    other = page.context.new_page()
    other.goto(f"{address}/?cohort=upload")
    expect(other.get_by_text("No file has been uploaded in this tab")).to_be_visible()


def test_a_users_text_stays_text(page, address):
    image, tag = f"![x]({address}/seen.png)", f"<img src={address}/seen.png>"
    table = patients(600).rename(columns={"Age": image, "Temp °C": tag, "Sex": "**Sex** :smile:"})
    table["Cough"] = table["Cough"].replace({"Mild": "<b>bold</b>", "Severe": "$x^2$"})
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(f"{address}/cohort")
    upload(page, "[a](b).csv", table.to_csv(index=False).encode())
    shown = page.get_by_test_id("stMain").inner_text().replace("\u2060", "")
    for text in (image, tag, "**Sex** :smile:", "<b>bold</b>", "$x^2$", "[a](b).csv"):
        assert text in shown
    go_to(page, "Watch")
    assert any(tag in option for option in page.locator(".axis option").all_text_contents())
    go_to(page, "Result")
    page.get_by_role("tab", name="Missed patients").click()
    expect(page.locator(".ytick").filter(has_text="<img")).to_have_count(1)
    assert not [url for url in fetched if "seen.png" in url]


def test_a_classroom_takes_no_uploads(page):
    with dashboard("--classroom", "127.0.0.1") as classroom:
        page.goto(f"{classroom}/cohort?cohort=upload")
        expect(page.get_by_text("Uploads are off in classroom mode.")).to_be_visible()
        wait_until_idle(page)
        expect(page.locator("input[type=file]")).to_have_count(0)
