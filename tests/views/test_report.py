from pathlib import Path

import numpy as np
import pytest

import sweep
from sweep.views import contents, report
from tests.stores import HTML, path_of

PAPER = Path(__file__).parents[2] / "workflows" / "paper.toml"
# Read off the vector graphics of the paper's Figure 2: tntk at N = 10, 20, 30 and 40.
PRINTED = {"cheng_main upper": [0.059633, 0.031369, 0.022288, 0.017836]}


def opened(visit, file):
    """The plots of a report that is opened with the network off."""
    visit.page.context.set_offline(True)
    visit.page.goto(Path(file).as_uri())
    visit.page.wait_for_function("document.body.ariaBusy == 'false'")
    assert [request for request in visit.requests if not request.startswith("data:")] == [Path(file).as_uri()]
    return visit.plots()


def find(plots, title, subtitle=""):
    return next(plot for plot in plots if title in plot["title"] and subtitle in plot["subtitle"])


def test_the_report_of_the_papers_workflow_redraws_its_figures(visit, run, command, tmp_path):
    cube = run(PAPER)
    done = command("report", path_of(cube), "-o", "out/paper.html", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (0, f"Report: {tmp_path.resolve()}/out/paper.html\n", "")
    plots = opened(visit, tmp_path / "out/paper.html")
    for kernel in ("tntk", "legendre"):
        stored = cube.sel(kernel=kernel, M=7, ridge=1e-3, noise_var=0.05)
        second, third = (find(plots, title, kernel) for title in ("for varying N", "between both bounds"))
        assert second["legend"] == ["median, quartiles", "cheng_main upper", "bach upper"]
        assert third["legend"] == ["median, quartiles", "cheng_sums upper", "cheng_sums lower"]
        quartiles = third["table"].query("series == 'median, quartiles'")[["q25", "risk", "q75"]]
        np.testing.assert_allclose(quartiles.T, np.quantile(stored.risk.values, [0.25, 0.5, 0.75], axis=-1))
    bounds = find(plots, "for varying N", "tntk")["table"].groupby("series").risk
    for name, values in PRINTED.items():
        np.testing.assert_allclose(bounds.get_group(name)[:4], values, rtol=1e-4)
    assert visit.page.locator("#findings li").all_inner_texts() == sweep.analysis.findings(cube)
    assert f"numpy {np.__version__}" in visit.page.locator("#provenance").inner_text()

    visit.page.locator("select[name=bound]").select_option("bach")
    visit.page.wait_for_function("document.body.ariaBusy == 'false'")
    assert find(visit.plots(), "Tightness of the bach")
    assert visit.page.locator("figure[data-bound=certified]:visible").count() == 0


def test_what_a_report_holds_follows_from_the_stores_shape(cube, lone, crowd, grouped):
    def captions(cube):
        return {entry.caption for entry, _ in contents.contents(cube) if entry.section == "paper"}

    assert captions(cube) == {"Figure 2, left", "Figure 2, right", "Figure 3"}
    assert captions(crowd) == {"Figure 2, left", "Figure 3"} and captions(lone) == set()
    assert {entry.kernel for entry, _ in contents.contents(crowd)} == {"", *crowd.kernel.values}


def test_labels_stay_text_and_a_full_report_drops_whole_kernels(visit, crowd, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "CHART_BYTES", 900_000)
    plots = opened(visit, file := sweep.report(path_of(crowd), tmp_path / "a.html"))
    assert file.stat().st_size < 900_000 + 15_000_000 - 11_000_000
    assert find(plots, "Tightness")["table"].kernel.nunique() == 20
    assert {"spectrum power", "target power"} <= {p["title"].removeprefix("Risk against ") for p in plots}
    assert visit.page.locator("#error option").first.text_content() == HTML
    assert " of 20)" in visit.page.locator("#error label").inner_text()
    assert visit.page.locator("img").count() == 0


def test_a_tables_report_shows_the_worst_group_and_no_path(visit, grouped, tmp_path):
    plots = opened(visit, file := sweep.report(path_of(grouped), tmp_path / "a.html"))
    assert "<b>few</b>" in set(find(plots, "Gap between")["table"].worst_group)
    assert "<b>few</b>" in find(plots, "Error by group")["legend"]
    text = file.read_text(encoding="utf-8")
    assert "rows.csv" in text and "private-folder" not in text and str(Path(path_of(grouped)).parent) not in text


@pytest.mark.parametrize(("store", "state"), [("lone", "zero"), ("unstarted", "pending")])
def test_a_report_of_next_to_nothing(visit, store, state, request, tmp_path):
    plots = opened(visit, sweep.report(path_of(request.getfixturevalue(store)), tmp_path / "a.html"))
    assert set(find(plots, "Exact risk")["table"].state) == {state}


def test_bad_input_writes_nothing(lone, command, tmp_path):
    assert "is a URL" in command("report", path_of(lone), "-o", "s3://bucket/a.html", cwd=tmp_path).stderr
    (tmp_path / "folder.html").mkdir()
    for store, out, words in [
        (tmp_path / "none.zarr", "a.html", "does not exist"),
        (path_of(lone), "workflow.toml", ".html"),
        (path_of(lone), "folder.html", "is a folder"),
        (lone, "a.html", "Give the path"),
    ]:
        with pytest.raises(sweep.InputError, match=words):
            sweep.report(store, tmp_path / out)
    assert [path.name for path in tmp_path.iterdir()] == ["folder.html"]
