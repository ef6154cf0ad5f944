"""Integration over an interval that is cut into panels, with a Gauss rule on each."""

import numpy as np

from sweep.arrays import Array

PANEL_NODES, PANEL_WEIGHTS = np.polynomial.legendre.leggauss(24)


def gauss_panels(edges: Array) -> tuple[Array, Array]:
    """Return nodes and weights for ∫ dx from the least to the greatest of `edges`, with a Gauss rule in each gap."""
    edges = np.unique(edges)
    half_widths = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half_widths * (PANEL_NODES + 1)).ravel(), (half_widths * PANEL_WEIGHTS).ravel()


def split_panels(nodes: Array, weights: Array, parts: int) -> tuple[Array, Array]:
    """Return the rule in which each panel of a rule from `gauss_panels` is cut into this many equal parts."""
    by_panel = nodes.reshape(-1, len(PANEL_NODES))
    half_widths = np.ptp(by_panel, axis=1, keepdims=True) / np.ptp(PANEL_NODES)
    unit_nodes, unit_weights = gauss_panels(np.linspace(-1, 1, parts + 1))
    panel_weights = weights.reshape(by_panel.shape).sum(axis=1, keepdims=True)
    centres = (by_panel[:, :1] + by_panel[:, -1:]) / 2
    return (centres + half_widths * unit_nodes).ravel(), (panel_weights * unit_weights / 2).ravel()
