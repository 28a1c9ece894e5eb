"""The wheel works outside the checkout, and ships nothing that it should not."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

import scout
from scout import cascade
from scout.bundled import APP_FOLDER
from tests.browser import chromium, dashboard, find_chromium
from tests.helpers import unavailable

SOURCES = ("scout", "pages", "sample_data", ".streamlit")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    copy = tmp_path_factory.mktemp("checkout")
    for folder in SOURCES:
        shutil.copytree(APP_FOLDER / folder, copy / folder)
        (copy / folder / "left behind.csv").write_text("Name,Result\n")
    for file in ("app.py", "pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(APP_FOLDER / file, copy)
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=copy, check=True
    )
    return next((copy / "dist").glob("scout_screening-*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """How to run the installed command, from a folder that holds nothing else."""
    site = tmp_path_factory.mktemp("site")
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site]
    subprocess.run([*pip, wheel], check=True)
    place = {
        "cwd": tmp_path_factory.mktemp("elsewhere"),
        "env": os.environ | {"PYTHONPATH": str(site)},
    }
    found = subprocess.check_output([sys.executable, "-c", "import scout; print(scout)"], **place)
    assert site.name in found.decode()
    return shutil.which("scout", path=site / "bin"), place


def test_the_wheel_holds_every_page_and_sample_and_no_stray_file(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert not [name for name in names if "left behind" in name]
    for pattern in ("pages/*.py", "sample_data/traces/*.json", ".streamlit/config.toml"):
        for path in APP_FOLDER.glob(pattern):
            assert f"scout/_app/{path.relative_to(APP_FOLDER).as_posix()}" in names


@pytest.mark.parametrize(
    "sample", ["chop-covid", "nhanes-diabetes", "mammographic-mass", "wisconsin-biopsy"]
)
def test_the_installed_command_runs(installed, sample):
    command, place = installed
    printed = subprocess.check_output([command, "run", "--sample", sample, "--json"], **place)
    assert json.loads(printed)["patients"] == len(scout.load_sample(sample))


def test_the_installed_command_opens_the_dashboard(installed):
    if not find_chromium():
        unavailable("Chromium is not installed. Put it on the PATH, or in SCOUT_CHROMIUM.")
    command, place = installed
    with dashboard(command=[command], **place) as address, chromium() as browser:
        page = browser.new_page()
        page.goto(address)
        expect(page.locator(".position")).to_contain_text("of 5,000", timeout=60_000)


def test_importing_leaves_the_heavy_libraries_alone():
    commands = "from scout.cli import cascade, compare, estimate, main, report, rule, run"
    loaded = modules_after(f"from scout import *; import scout.cascade; {commands}")
    assert "pandas" in loaded
    assert not loaded & {"torch", "transformers", "streamlit", "plotly", "statsmodels.api"}


def test_the_dashboard_can_start_its_server_before_numpy_loads():
    assert not modules_after("import scout.cli.main") & {"numpy", "pandas"}


def modules_after(statement):
    script = f"{statement}; import sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_every_public_name_is_in_the_manual():
    for module, page in ((scout, "library.md"), (cascade, "cascade.md")):
        manual = (APP_FOLDER / "docs" / page).read_text(encoding="utf-8")
        assert not [name for name in module.__all__ if f"`{name}" not in manual]


def test_every_table_of_evidence_has_been_measured():
    evidence = (APP_FOLDER / "docs" / "evidence.md").read_text(encoding="utf-8")
    blocks = re.findall(r"(?s)<!-- ([^>]+) -->(.*?)<!-- end -->", evidence)
    assert blocks
    assert not [name for name, content in blocks if not content.strip()]
