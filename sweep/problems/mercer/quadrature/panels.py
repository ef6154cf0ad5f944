"""Integration over an interval that is cut into panels, with a Gauss rule on each."""

import numpy as np

from sweep.arrays import Array

PANEL_NODES, PANEL_WEIGHTS = np.polynomial.legendre.leggauss(24)


def gauss_panels(edges: Array) -> tuple[Array, Array]:
    """Return nodes and weights for ∫ dx from the least to the greatest of `edges`, with a Gauss rule in each gap."""
    edges = np.unique(edges)
    half_widths = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half_widths * (PANEL_NODES + 1)).ravel(), (half_widths * PANEL_WEIGHTS).ravel()
