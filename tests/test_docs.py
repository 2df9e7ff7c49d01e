import re
from pathlib import Path

import pytest

from xaudit import api  # noqa: F401
from xaudit.bench.registry import DATASETS, EXPLAINERS, METRICS, MODELS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.usefixtures("no_plots")
def test_the_python_page_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/python.md").read_text("utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "# Findings" in capsys.readouterr().out


def test_every_plugin_is_documented():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    names = [plugin.name for plugin in (*EXPLAINERS, *METRICS, *DATASETS, *MODELS)]
    assert [name for name in names if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
