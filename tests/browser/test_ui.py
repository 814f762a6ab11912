"""What a new user sees in the MLflow UI."""

import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.conftest import COMMAND, TITLE


def scores(home, experiment, task):
    results = pd.read_csv(home / "results" / f"{experiment}-smoke" / "results.csv")
    return results[results["task"] == task]


def groups(page):
    return page.get_by_text(re.compile("^Group: "))


def test_the_table_ranks_ratios_and_factors_filter_and_group(page, links, home):
    target = scores(home, "sim2", "target")
    names = (target["ratio"] + " ja:en").fillna("no-learning")
    means = target.groupby(names)["value"].mean().sort_values()
    page.goto(links["sim2"])
    expect(groups(page)).to_have_text([f"Group: {n}" for n in [*means.index, "report and figures"]])
    expect(page.get_by_role("columnheader", name="ratio", exact=True).first).to_be_visible()
    cells = page.locator('[role=gridcell][col-id="metrics.`target/abx_error`"]').all_inner_texts()
    assert [float(cell.split("(")[0]) for cell in cells[:3]] == pytest.approx(means.tolist())

    page.get_by_role("radiogroup").locator("label").nth(1).click()
    bars = page.locator(".js-plotly-plot").first.locator(".bartext")
    expect(bars).to_have_count(3)
    shown = sorted(map(float, bars.all_text_contents()))
    assert shown == pytest.approx(means.tolist(), abs=0.006)

    page.get_by_role("radiogroup").locator("label").first.click()
    page.get_by_role("button", name="Group by").first.click()
    page.get_by_role("menuitemcheckbox", name="condition").click()
    page.get_by_role("button", name="Group by").first.click()
    page.get_by_role("menuitemcheckbox", name="ratio", exact=True).click()
    expect(page.get_by_role("button", name="Group by: ratio").first).to_be_visible()
    search = page.get_by_placeholder("metrics.rmse")
    search.fill("params.ratio = '0:100'")
    search.press("Enter")
    expect(groups(page)).to_have_text(["Group: 0:100"])
    runs = page.get_by_role("grid").get_by_role("link")
    expect(runs).to_have_count(2)
    assert sorted(runs.all_inner_texts()) == ["sim2 · 0:100 · seed 1", "sim2 · 0:100 · seed 2"]


def test_a_chart_compares_strategies_across_sessions(page, links, home):
    page.goto(links["consonants"] + "&compareRunsMode=CHART")
    chart = page.locator(".js-plotly-plot").first
    expect(chart.locator(".point").first).to_be_attached()
    lines = chart.evaluate("chart => chart.data.filter(line => line.mode == 'lines+markers')")
    lines = [line for line in lines if line["y"]]
    assert [line["x"] for line in lines] == [[0, 1, 2]] * 2
    curves = scores(home, "consonants", "identification").groupby("strategy")["value"].agg(list)
    np.testing.assert_allclose(sorted(line["y"] for line in lines), sorted(curves))
    assert len({line["marker"]["color"] for line in lines}) == 2
    expect(page.get_by_text("SEPARATE (identification/accuracy)")).to_be_visible()


def test_the_parent_shows_its_table_figures_and_report(page, links, home):
    page.goto(links["sim2"])
    page.get_by_role("link", name="sim2 · 5 runs · synthetic speech").click()
    expect(page.get_by_role("heading", name=TITLE, exact=True)).to_be_visible()
    page.get_by_text("Show more").click()
    mean = scores(home, "sim2", "target").query("ratio == '100:0'")["value"].mean()
    expect(page.locator("pre")).to_contain_text(re.compile(rf"\n +target +abx_error +{mean:.1f} ±"))
    figure = page.locator("img[src*='figure-3']")
    expect(figure).to_be_visible()
    assert figure.evaluate("image => image.decode().then(() => image.naturalWidth)") > 300

    with page.context.expect_page() as opened:
        page.get_by_role("link", name="report.html").click()
    report = opened.value.frame_locator("iframe.mlflow-html-iframe")
    expect(report.get_by_role("heading", name=TITLE)).to_be_visible()
    expect(report.locator("img").first).to_be_visible()


def test_a_run_has_its_corpora_and_its_embeddings_download(page, links, tmp_path):
    page.goto(links["sim2"])
    page.get_by_role("link", name="sim2 · 5 runs").click()
    page.get_by_role("link", name="sim2 · 100:0 · seed 2").click()
    expect(page.get_by_role("row", name="ratio 100:0", exact=True)).to_be_visible()
    page.get_by_text(re.compile(r"^\+\d$")).click()
    for corpus in ("ja-train", "en-test"):
        expect(page.get_by_text(f"synthetic-{corpus}-1 (").first).to_be_visible()
    page.keyboard.press("Escape")

    page.get_by_role("tab", name="Artifacts").click()
    for folder in ("tasks", "target", "synthetic-en-test-1"):
        page.get_by_text(folder, exact=True).click()
    for name in ("vectors.npy", "tokens.csv"):
        page.get_by_text(name, exact=True).click()
        expect(page.get_by_text(f"synthetic-en-test-1/{name}").first).to_be_visible()
        with page.expect_download() as download:
            page.locator(".mlflow-artifact-right button").first.click()
        download.value.save_as(tmp_path / name)
    vectors, tokens = np.load(tmp_path / "vectors.npy"), pd.read_csv(tmp_path / "tokens.csv")
    assert vectors.shape == (len(tokens), 16) and tokens["label"].notna().all()
    assert tokens["pronunciation"].str.contains("ɹ|l").all()


def test_the_bare_address_opens_a_table_and_stays_in_model_training(page, port):
    page.goto(f"http://127.0.0.1:{port}")
    expect(groups(page).last).to_have_text("Group: report and figures")
    expect(page.get_by_text("Welcome to MLflow Assistant")).to_have_count(0)
    page.get_by_role("link", name="Experiments", exact=True).click()
    page.get_by_role("link", name="sim2", exact=True).click()
    expect(page.get_by_role("heading", name="Runs", exact=True)).to_be_visible()


def test_a_port_in_use_is_named(links, port):
    second = subprocess.run([*COMMAND, "ui", f"--port={port}"], capture_output=True, text=True)
    assert second.returncode == 1 and second.stderr.startswith(f"error: Cannot use port {port}")
