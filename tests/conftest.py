import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import torch
import yaml
from hypothesis import settings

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
