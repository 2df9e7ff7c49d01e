import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import torch
import yaml
from hypothesis import settings
from playwright.sync_api import sync_playwright

from tests.helpers import FACTORIES, write_images
from xaudit.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _own_cache_and_seed(tmp_path, monkeypatch):
    monkeypatch.setenv("XAUDIT_CACHE", str(tmp_path / "cache"))
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("XAUDIT_DATA", "no such folder"))
    if not (folder / "data/chest_xray").is_dir():
        pytest.skip("XAUDIT_DATA does not hold the chest X-rays")
    return folder


class Project:
    """A user's folder: images, masks, model code, and a config to edit."""

    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        write_images(folder)
        (folder / "factories.py").write_text(FACTORIES)
        self.dataset = {"name": "image_folder", "root": "images", "masks": "masks"}
        self.model = {"name": "python", "factory": "factories:cnn", "size": 24}
        self.config = {
            "datasets": [self.dataset],
            "models": [self.model],
            "explainers": ["gradcam", {"name": "rise", "masks": 20}],
            "metrics": [{"name": "deletion", "steps": 4}, "lung_focus"],
        }

    @property
    def path(self):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.config))
        return self.folder / "config.yaml"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr("xaudit.reports.plots.FIGURES", {})
    monkeypatch.setattr("xaudit.reports.pages.explorer.explorer", lambda *_: "")


class Exit(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["xaudit", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Exit(stopped.value.code, *capsys.readouterr())

    return call


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{each}" for each in quiet)]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser):
    """Opens files with the network off. Any request, pop-up or complaint fails the test."""
    context, faults = browser.new_context(offline=True), []

    def requested(request):
        if not request.url.startswith(("file:", "data:", "blob:")):
            faults.append(request.url)

    def open_page(path):
        page = context.new_page()
        page.on("request", requested)
        page.on("console", lambda said: said.type in ("error", "warning") and faults.append(said))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.goto(path.as_uri())
        page.wait_for_selector("h1")
        return page

    yield open_page
    context.close()
    assert faults == []
