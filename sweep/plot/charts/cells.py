"""Charts of cells."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sweep.arrays import Array
from sweep.plot.axis import cell_axis, shorten
from sweep.plot.chart import MUTED, Chart, Dots, Key
from sweep.plot.colors import Scale, ink_on

# Cells that have no place on the colour scale. Each differs in pattern as well as in colour.
STATES = {
    "pending": Key("no result yet", "#f1f2f4", ".", MUTED),
    "failed": Key("task failed", "#f0e442", "x"),
    "unresolved": Key("unresolved", "#e3a6c8", "+"),
    "undefined": Key("no such experiment", "#d3d6db", "-", MUTED),
    "no bound": Key("bound undefined", "#b9bec6"),
    "none holds": Key("no bound holds", "#b9bec6"),
    "no groups": Key("no groups", "#b9bec6"),
    "no unseen": Key("no error on unseen rows", "#b9bec6"),
    "tie": Key("several tie", "#ffffff", "o", MUTED),
    "infinite": Key("bound infinite", "#35353f"),
    "vacuous": Key("bound ≤ 0", "#6b6b76"),
    "zero": Key("zero error", "#bfe5d3", "|", MUTED),
}
UNPROVEN = Key("unproven", "#ffffff", "/", MUTED)
FRAME_PIXELS = 300


def cell_chart(
    title: str,
    subtitle: str,
    labels: tuple[str, str],
    table: pd.DataFrame,
    value: str,
    scale: Scale | Mapping[str, str],
    fails_label: str = "",
) -> Chart:
    """A map of a table whose first two columns are its axes.

    The column `value` is coloured by a scale, or by a colour for each name. `state` is "ok" or a key of STATES.
    `proven` and `fails`, where present, are drawn as hatching and crosses.
    """
    axes, lengths = [], []
    shapes: dict[str, Array] = {}
    for label, column, names in zip(labels, table, (("x", "left", "right"), ("y", "bottom", "top")), strict=False):
        positions, values = pd.factorize(table[column], sort=pd.api.types.is_numeric_dtype(table[column]))
        axis, starts, ends = cell_axis(label, values.tolist())
        axes.append(axis)
        lengths.append(len(values))
        shapes |= dict(zip(names, (axis.place(values)[positions], starts[positions], ends[positions]), strict=True))

    states, shown = table.state.to_numpy(), table[value].to_numpy()
    ok = states == "ok"
    fill: Array
    if isinstance(scale, Scale):
        fill, keys = scale.colors(shown.astype(float)), []
    else:
        fill = np.array([scale.get(name) for name in shown], object)
        keys = [Key(shorten(name), color) for name, color in scale.items() if name in shown[ok]]
    hatch = np.full(len(table), " ", object)
    for state, key in STATES.items():
        if (here := states == state).any():
            fill[here], hatch[here] = key.fill, key.hatch
            keys.append(key)
    ink = np.array([ink_on(color) for color in fill], object)
    if "proven" in table and (unproven := ok & ~table.proven.to_numpy()).any():
        hatch[unproven] = UNPROVEN.hatch
        keys.append(UNPROVEN)
    dots = []
    if "fails" in table and (fails := table.fails.to_numpy()).any():
        size = float(np.clip(0.5 * FRAME_PIXELS / max(lengths), 3.5, 7))
        for color in sorted(set(ink[fails])):
            here = fails & (ink == color)
            dots.append(Dots(shapes["x"][here], shapes["y"][here], color, "x", size))
        keys.append(Key(fails_label, marker="x"))
    frame = pd.DataFrame(shapes | {"fill": fill, "hatch": hatch, "ink": ink})
    bar = scale.bar if isinstance(scale, Scale) and ok.any() else None
    return Chart(title, subtitle, axes[0], axes[1], table, frame, keys, dots=dots, color_bar=bar)
