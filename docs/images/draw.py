"""Redraw the pictures in this folder, from the repository's root: `python -m docs.images.draw`."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import sweep
from sweep.plot.backends.files import render
from sweep.plot.chart import Chart
from sweep.plot.charts import maps, paper
from tests.browser import Visit, chromium

HERE = Path(__file__).parent
TIGHTNESS = {
    "trials": 20,
    "grid": {
        "M": {"start": 3, "stop": 63, "step": 4},
        "N": {"start": 8, "stop": 8192, "num": 21, "log": True},
        "ridge": [0, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1],
        "noise_var": 0.05,
    },
    "kernels": {"tntk": {"type": "tntk", "target": "cos(x)"}, "legendre": {"type": "legendre", "target": "abs(x)"}},
}


def keep(image: Image.Image, name: str) -> None:
    image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, 3, dither=Image.Dither.NONE).save(
        HERE / name, optimize=True
    )


def side_by_side(charts: list[Chart]) -> Image.Image:
    panels = [Image.open(io.BytesIO(render(chart, "png", (4.0, 3.3), 160))) for chart in charts]
    width = max(panel.width for panel in panels) + 24
    sheet = Image.new("RGB", (width * len(panels), max(panel.height for panel in panels) + 24), "white")
    for position, panel in enumerate(panels):
        sheet.paste(panel, (position * width + 12, 12))
    return sheet


def main() -> None:
    with TemporaryDirectory() as folder:
        cube = sweep.run("workflows/paper_ridges.toml", f"{folder}/paper.zarr")
        keep(
            side_by_side([*(paper.paper_figure_2(cube, x) for x in ("N", "ridge")), paper.paper_figure_3(cube)]),
            "paper.png",
        )
        cube = sweep.run(TIGHTNESS, f"{folder}/tightness.zarr")
        charts = [
            maps.tightness_map(cube, "N", "ridge", "cheng_sums"),
            maps.tightness_map(cube, kernel="legendre", ridge=0),
            maps.tightest_map(cube, ridge=1e-5),
        ]
        keep(side_by_side(charts), "maps.png")
        with chromium() as browser, sweep.dashboard(f"{folder}/tightness.zarr", 0) as running:
            visit = Visit(browser, device_scale_factor=1.25)
            visit.page.goto(f"{running.url}?bound=cheng_sums&ridge=1e-6&M=35&N=181&detail=ridge")
            for pane in ("map", "curve", "trials", "detail"):
                visit.wait(pane)
            keep(Image.open(io.BytesIO(visit.page.screenshot(full_page=True))), "dashboard.png")


if __name__ == "__main__":
    main()
