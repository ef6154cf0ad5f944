"""The model card states the search's own figures, works offline, and shows a user's text as text."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sklearn.metrics import confusion_matrix

import sweep
from tests.browser import Visit
from tests.tuning.test_groups import QUICK, sites

MARKUP = "</title><b id=x>{{ 7*7 }}&amp;"


def read(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def rows_of(page, name):
    rows = [[" ".join(cell.text.split()) for cell in row.select("th, td")] for row in page.select(f"#{name} tr")]
    return {row[0]: row[1:] for row in rows}


def test_the_command_writes_a_card_with_the_figures_that_it_prints(command, tmp_path):
    sites().to_csv(tmp_path / "sites.csv", index=False)
    arguments = "tune", tmp_path / "sites.csv", "--target", "y", "--kernels", "linear", "--groups", "SITE"
    found = json.loads(command(*arguments, "--report", "card.html", "--json", cwd=tmp_path).stdout)
    page = read(tmp_path / "card.html")
    south = found["groups"]["south"]
    low, high = south["intervals"]["mean_squared_error"]
    expected = [str(south["rows"]), f"{south['mean_squared_error']:.4g} ({low:.4g} to {high:.4g})"]
    assert rows_of(page, "errors")["south"][:2] == expected
    assert rows_of(page, "baselines")["this model"][1].startswith(f"{found['test_error']:.4g} (± ")
    assert rows_of(page, "columns")["site"][:2] == ["north, south", f"{found['importance']['site']:.1%}"]
    sizes = [int(row[0]) for row in list(rows_of(page, "breakdown").values())[1:]]
    assert len(sizes) == 5 and sum(sizes) == 400
    assert "'site' is an input" in page.text and "sites.csv" in page.text and str(tmp_path) not in str(page)
    assert "clearly higher for 'south'" in command(*arguments, cwd=tmp_path).stdout
    refused = command(*arguments, "--report", "card.pdf", cwd=tmp_path)
    assert refused.returncode == 2 and "rows used" not in refused.stderr


def test_the_split_and_the_limits_are_those_of_this_search(tmp_path):
    days = pd.date_range("2020-01-01", periods=400)
    table = sites().assign(day=days, born=days, person=np.arange(400) // 4)
    model = sweep.tune(table, "y", time="day", split_by="person", **QUICK)
    text = read(sweep.model_card(model, tmp_path / "a.html")).text
    assert (
        "In order of 'day'" in text and "same 'person' stayed together" in text and "2020-01-01 to 2021-02-03" in text
    )
    assert "No groups were compared" in text and "not split by time" not in text and "ignores every" not in text
    noise = sites().assign(y=np.random.default_rng(5).normal(size=400))
    model = sweep.tune(noise, "y", test=noise[:50], groups="site", ignore=["site"], **QUICK)
    text = read(sweep.model_card(model, tmp_path / "b.html")).text
    assert "ignores every input" in text and "only 50 rows" in text and "'site' is not an input" in text


def test_a_users_text_stays_text_in_a_browser_and_nothing_is_fetched(browser, tmp_path):
    names = {name: name + MARKUP for name in ("x", "site", "y")}
    table = sites().replace({"south": MARKUP, "north": "n" * 500}).rename(columns=names)
    path = sweep.model_card(sweep.tune(table, names["y"], groups=names["site"], **QUICK), tmp_path / "card.html")
    visit = Visit(browser, viewport={"width": 400, "height": 800})
    visit.page.goto(path.as_uri())
    assert visit.page.inner_text("h1").endswith(names["y"]) and MARKUP in visit.page.inner_text("#errors")
    assert visit.page.locator("#x, script").count() == 0
    assert visit.page.evaluate("document.documentElement.scrollWidth") == 400
    assert visit.requests == [path.as_uri()] and not visit.complaints


def test_a_classifiers_card_has_its_decision_its_counts_and_charts_that_load(visit, tmp_path):
    table = sites().assign(y=lambda table: np.where(table.y > 0.5, MARKUP, "no")).replace({"south": f"南 {MARKUP}"})
    with warnings.catch_warnings(action="error"):
        model = sweep.tune(table, "y", groups="site", positive=MARKUP, costs={MARKUP: 3}, **QUICK)
        page = read(path := sweep.model_card(model, tmp_path / "card.html"))
    found = model.search_.classification
    counts = confusion_matrix(table.y, np.array(found.classes)[found.predicted], labels=found.classes)
    assert [rows_of(page, "breakdown")[name] for name in found.classes] == counts.astype(str).tolist()
    assert f"{MARKUP!r} where its probability is above 0.25" in page.text and "3 for predicting 'no'" in page.text
    assert rows_of(page, "thresholds")["0.25 (in use)"][0] == rows_of(page, "errors")["(all rows)"][1].split()[0]
    visit.page.goto(path.as_uri())
    assert visit.page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True, True]
    assert visit.page.locator("#x, script").count() == 0 and visit.requests == [path.as_uri()]


@pytest.mark.parametrize("mistaken", [0, 3])
def test_with_many_classes_the_card_lists_the_commonest_mistakes(mistaken, tmp_path):
    kinds = np.repeat(list("abcdefghijkl"), 20)
    table = {"kind": kinds, "x": np.random.default_rng(0).random(240), "y": ["b"] * mistaken + [*kinds[mistaken:]]}
    page = read(sweep.model_card(sweep.tune(table, "y", **QUICK), tmp_path / "card.html"))
    assert rows_of(page, "breakdown").get("b") == (["a", "3", "23"] if mistaken else None)
    assert ("No prediction was wrong" in page.text) == (not mistaken) and "Too few rows were judged" in page.text


def test_a_model_without_a_search_has_no_card(tmp_path):
    with pytest.raises(sweep.InputError, match="no search behind it"):
        sweep.model_card(sweep.FiniteRankKRR(), tmp_path / "card.html")
