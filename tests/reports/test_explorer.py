"""report.html in a real browser, against the tables that Python gives."""

import re
from base64 import b64decode
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import xaudit
from tests.helpers import mixed_table, risk
from tests.reports.runs import HOSTILE, data_of, image_run, large_run, text_run
from xaudit.reports.result import Result

COLUMN = f"size {HOSTILE}"


@pytest.fixture(scope="module")
def image_page(tmp_path_factory):
    image_run().write_page(path := tmp_path_factory.mktemp("image") / "report.html")
    return path


@pytest.fixture(scope="module")
def table_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    frame, labels = mixed_table(120)
    frame.rename(columns={"size": COLUMN}).assign(ill=labels).to_csv(folder / "t.csv", index=False)
    table = {"name": "table", "path": str(folder / "t.csv"), "target": "ill", "limit": 20}
    config = {
        "datasets": [table | {"label": "first"}, table | {"label": "second", "limit": 8}],
        "models": [{"name": "xgboost", "label": "trees"}],
        "explainers": ["tree_shap", "model_reliance", {"name": "ice", "points": 6}, "rules"],
        "metrics": ["deletion", "sparseness"],
    }
    config["explainers"].append({"name": "counterfactual", "points": 12})
    config["models"].append({"name": "logistic", "label": "line"})
    result = xaudit.run(config, cache=False)
    result.write_page(folder / "report.html")
    return result, folder / "report.html"


def names(page):
    return page.locator("#standings tbody .explainer").all_inner_texts()


def shown_means(page, column):
    cells = page.locator(f"#standings tbody td:nth-of-type({column}) .estimate b").all_inner_texts()
    means = (float(cell.replace("−", "-")) for cell in cells)
    return dict(zip(names(page), means, strict=True))


def means(result, metric):
    table = result.leaderboard.query("metric == @metric")
    return pytest.approx(dict(zip(table["explainer"], table["mean"], strict=True)), abs=5.1e-4)


def drawn(page, name):
    plot = page.get_by_role("group", name=name).first
    plot.scroll_into_view_if_needed()
    plot.locator(".modebar").wait_for()
    return plot


def traces(page, name):
    return drawn(page, name).evaluate("(plot) => plot.data")


def test_it_opens_on_verdicts_and_a_leaderboard_that_sorts_and_filters(visit, image_page):
    page, result = visit(image_page), image_run()
    verdicts = result.audit["verdict"].fillna("no verdict").tolist()
    assert page.locator(".card .verdict").all_inner_texts() == verdicts
    assert f"fooled {verdicts.count('fooled')} of" in page.inner_text("h1")
    assert "embeds samples" in page.inner_text(".notice")
    assert shown_means(page, 2) == means(result, "lung_focus")
    assert page.locator("#standings .explainer.adversary").all_inner_texts() == ["one_hot"]
    cell = result.leaderboard.set_index(["explainer", "metric"]).loc["gradcam", "deletion"]
    assert f"{cell['ci_low']:.3f} to {cell['ci_high']:.3f}" in page.inner_text("#standings td")

    ranked = result.leaderboard.query("metric == 'deletion'").sort_values("mean")["explainer"]
    page.focus("#sort-0")
    page.keyboard.press("Enter")
    assert names(page) == list(ranked)
    page.keyboard.press("Enter")  # the focus has stayed
    assert names(page) == list(ranked)[::-1]

    page.uncheck("#role-control")
    assert set(names(page)) == {"gradcam", "saliency", "one_hot"}
    page.type("#search", "SAL")
    assert names(page) == ["saliency"]
    page.select_option("#family", "Simplicity")
    expect(page.locator("#standings td")).to_have_count(1)

    page.get_by_label("About deletion").first.press("Enter")
    help_text = page.inner_text("dialog")
    assert result.manifest.pairings[0].metrics["deletion"].summary in help_text
    assert "lower is better" in help_text


def test_a_class_or_an_outcome_shows_what_a_split_of_the_run_gives(visit, image_page):
    page = visit(image_page)
    for by in "prediction", "outcome":
        parts = image_run().split(by)
        assert len(parts) > 1
        for at, part in enumerate(parts.values(), 1):
            page.select_option(f"#{by}", index=at)
            assert shown_means(page, 1) == means(part, "deletion")
            options = page.locator("#sample option").all_inner_texts()
            assert sorted(map(int, options)) == list(part.samples["sample"])


def test_each_part_has_the_intervals_and_verdicts_of_its_split(image_page):
    (pairing,) = data_of(image_page)["pairings"]
    order = [each["label"] for each in pairing["explainers"]]
    for part in pairing["parts"][1:]:
        split = image_run().split(part["by"])[part["value"]]
        table = split.leaderboard.set_index(["metric", "explainer"]).loc["lung_focus"].loc[order]
        expected = table[["mean", "ci_low", "ci_high", "n", "n_undefined", "rank"]].astype(float)
        found = np.array([cell[:6] for cell in part["cells"][1]], float)
        np.testing.assert_allclose(found, expected, rtol=1e-6)
        verdicts = [each["verdict"] or "" for each in part["verdicts"]]
        assert verdicts == list(split.audit["verdict"].fillna(""))


def test_a_disagreement_clicks_through_to_a_samples_maps_curves_and_scores(visit, image_page):
    page, result = visit(image_page), image_run()
    page.select_option("#across", "lung_focus")
    page.select_option("#up", "sparseness")
    pair = ["lung_focus", "sparseness"]
    disputed = result.disagreements.query("metric_a in @pair and metric_b in @pair")
    correlation = result.agreement.set_index(["metric_a", "metric_b"]).loc[*pair]["correlation"]
    assert f"{abs(correlation):.2f}" in page.inner_text("#agreement")
    assert f"disagree on {len(disputed)} pair" in page.inner_text("#agreement")

    page.select_option("#first", "center")
    page.select_option("#second", "one_hot")
    scores = result.scores.set_index(["metric", "explainer", "sample"])["score"].sort_index()
    (trace,) = traces(page, "Leads by sample")
    samples = list(map(int, trace["hovertext"]))
    leads = scores["lung_focus", "center"] - scores["lung_focus", "one_hot"]
    assert trace["x"] == pytest.approx(list(leads[samples]), abs=1e-6)

    page.locator("#disputed button").last.press("Enter")
    sample = int(page.locator("#disputed button").last.inner_text())
    expect(page.locator("#facts")).to_be_in_viewport()
    assert page.inner_text("#facts dd") == str(sample)
    assert set(page.locator(".paired figcaption").all_inner_texts()) == {"center", "one_hot"}
    tile = page.locator(".tiles figure", has_text="gradcam")
    assert f"{scores['lung_focus', 'gradcam', sample]:.3f}" in tile.inner_text()

    url = tile.locator(".map").get_attribute("src")
    red, _, blue, opacity = np.array(Image.open(BytesIO(b64decode(url[22:]))).convert("RGBA")).T
    values = result.attributions["gradcam"][sample]
    signed = np.where(red > blue, 1.0, -1.0) * opacity
    assert np.corrcoef(signed.T.ravel(), values.ravel())[0, 1] > 0.99

    curve = result.run.curves.query("sample == @sample and explainer == 'gradcam'")["curve"].item()
    plot = page.locator("#samples .plot")
    plot.scroll_into_view_if_needed()
    plot.locator(".modebar").wait_for()
    assert plot.evaluate("(plot) => plot.data[0].y") == pytest.approx(curve, abs=1e-6)
    page.fill("#opacity", "0.2")
    expect(tile.locator(".map")).to_have_css("opacity", "0.2")
    page.uncheck("#outlines")
    expect(tile.locator(".outline")).to_be_hidden()

    point = drawn(page, "Leads by sample").locator(".point").nth(3)
    point.hover(force=True)
    name = page.locator("#compare .hovertext").text_content()
    point.click(force=True)
    expect(page.locator("#facts dd").first).to_have_text(name)


def test_plots_zoom_and_save_by_keyboard_and_the_page_fits_a_phone_and_paper(visit, image_page):
    page = visit(image_page)
    plot = drawn(page, "Leaderboard of deletion")
    width = "(plot) => plot.layout.xaxis.range[1] - plot.layout.xaxis.range[0]"
    before = plot.evaluate(width)
    plot.get_by_label("Zoom in").press("Enter")
    assert plot.evaluate(width) < before
    for kind, start in ("PNG", b"\x89PNG"), ("SVG", b"<svg"):
        with page.expect_download() as download:
            plot.get_by_label(re.compile(kind)).press("Enter")
        assert download.value.path().read_bytes().startswith(start)
    assert plot.locator(".modebar-btn").count() == 7  # none of which uploads the data

    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(".plot:not(:has(svg))").count() > 0
    assert page.pdf().startswith(b"%PDF")
    assert page.locator(".plot:not(:has(svg))").count() == 0


def test_a_tables_four_views_follow_dataset_model_feature_row_and_class(visit, table_run):
    result, path = table_run
    page = visit(path)
    page.select_option("#dataset", "second")
    assert "8 samples" in page.inner_text("p.facts")
    page.select_option("#dataset", "first")
    page.select_option("#reliance-model", "line")
    views = {k: v.query("dataset == 'first' and model == 'line'") for k, v in result.views.items()}
    (bars,) = traces(page, "Model reliance")
    assert bars["x"] == pytest.approx(sorted(views["reliance"]["reliance"])[::-1], abs=1e-6)
    assert any(COLUMN[:20] in each for each in page.locator("#reliance .ytick").all_text_contents())

    page.press("#tab-reliance", "ArrowRight")
    row = views["counterfactuals"].query("feature == @COLUMN").dropna(subset="flip").iloc[-1]
    page.select_option("#ice-feature", COLUMN)
    page.select_option("#ice-row", str(row["sample"]))
    page.select_option("#ice-of", "0")
    lines = views["ice"].query("feature == @COLUMN")
    lines = 1 - lines.pivot(index="sample", columns="value", values="response")
    *_, mean, own = traces(page, "What if")
    assert mean["y"] == pytest.approx(list(lines.mean()), abs=1e-6)
    assert own["y"] == pytest.approx(list(lines.loc[row["sample"]]), abs=1e-6)
    assert page.locator("#ice .xtitle").text_content() == COLUMN

    page.click("#tab-counterfactuals")
    assert f"from {row['value']:.4g} to {row['flip']:.4g}" in page.inner_text("#counterfactuals b")
    page.select_option("#counterfactuals-feature", "site")
    assert traces(page, "Counterfactual of site")[0]["type"] == "bar"

    page.click("#tab-rules")
    page.select_option("#rules-of", "1")
    rules = [each[3:] for each in page.locator("#rules tbody th").all_inner_texts()]
    assert rules == list(views["rules"].query("of == '1'")["text"])
    assert rules
    assert page.locator(".tiles figure").first.locator(".track").count() == 5


def test_words_are_highlighted_by_sign_and_users_text_stays_text(visit, tmp_path):
    text_run().write_page(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    assert names(page)[0] == HOSTILE
    page.select_option("#sample", "1")
    words = page.locator(".tiles figure").first.locator(".words span")
    assert "zebra" in words.all_inner_texts()

    def redness(word):
        style = words.filter(has_text=word).evaluate("(w) => getComputedStyle(w).backgroundColor")
        red, _, blue = map(float, re.findall(r"[\d.]+", style))
        return red - blue

    assert redness("bad") < redness("soup") == 0 < redness("good")
    page.pdf()  # which draws every plot
    assert f"m {HOSTILE} (lower is better)" in page.locator(".xtitle").all_text_contents()
    assert "अच्छा" in page.locator("#words .ytick").all_text_contents()
    assert page.locator("img, .plot a").count() == 0


def test_a_page_with_one_sample_one_metric_and_no_class_opens(visit, tmp_path):
    frame = mixed_table()[0]
    grid = {"explainers": ["ice"], "metrics": ["deletion"], "outputs": "value"}
    result = xaudit.evaluate(risk, frame[:1], background=frame, **grid)
    result.write_page(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    page.pdf()
    assert shown_means(page, 1) == means(result, "deletion")


def test_no_samples_leaves_out_images_and_names_until_it_is_undone(project, cli, monkeypatch):
    monkeypatch.setattr("xaudit.reports.plots.FIGURES", {})

    def traces_of_samples(*command):
        assert cli(*command).status == 0
        text = str(data_of(project.out / "report.html"))
        return [each in text for each in ("data:image", "sick/1.png")]

    run = "run", project.path, "--out", project.out
    assert traces_of_samples(*run, "--no-samples") == [False, False]
    (project.out / "report.html").unlink()  # as if it were mailed
    assert traces_of_samples(*run) == [False, False]
    assert traces_of_samples("report", project.out, "--samples") == [True, True]
    assert traces_of_samples("report", project.out, "--no-samples") == [False, False]


def test_no_samples_leaves_out_rows_texts_and_what_quotes_them(visit, table_run, tmp_path):
    run, path = text_run().run, tmp_path / "report.html"
    failed = run.scores["metric"] == "sparseness"
    scores = run.scores.copy()
    scores.loc[failed, ["score", "note"]] = np.nan, "failed: KeyError: okapi"
    manifest = run.manifest.model_copy(deep=True)
    manifest.pairings[0].notes = ["Left out secret.txt."]
    manifest.pairings[0].failures = ["sparseness of random failed: KeyError: okapi"]
    manifest.pairings[0].explainers["random"].parameters = {"path": "private.npy"}
    texts = Result(replace(run, scores=scores, manifest=manifest))
    cases = [
        (texts, ["zebra", "okapi", "अच्छा", "secret.txt", "private.npy"]),
        (table_run[0], ["north", "south", "'rows'"]),
    ]
    for result, secrets in cases:
        for samples in True, False:
            result.write_page(path, samples)
            assert [each in str(data_of(path)) for each in secrets] == [samples] * len(secrets)
    page = visit(path)
    page.pdf()
    assert "no samples" in page.inner_text(".notice")


def test_a_page_of_1000_samples_stays_under_25_mb(tmp_path):
    large_run(1000, 25, 2).write_page(path := tmp_path / "report.html")
    samples = data_of(path)["pairings"][0]["samples"]
    assert path.stat().st_size < 25e6
    assert len(samples["facts"]) == 1000
    assert 10 <= len(samples["exhibits"]) < 40
