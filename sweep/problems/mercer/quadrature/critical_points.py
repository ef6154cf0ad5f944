"""Finding where an expression can have a narrow spike or window, which evenly spaced samples would miss.

Such a feature lies where some inner part of the expression changes sign or turns: `exp(-1e12*(x - 0.3)**2)` has its
spike at the zero of `x - 0.3`. The parts are searched from the inside out, each on the points that the earlier
ones added.
"""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sweep.arrays import Array
from sweep.parsing.expression import Expression
from sweep.problems.inputs import Uniform

EVEN_POINTS = 4097
"""The number of evenly spaced points from which the search starts."""
MAX_POINTS = 1_000_000
ROUND_OFF = 1e-13
"""A value or a step below this share of the values nearby is taken for round-off."""
_NEIGHBOURS = 64
"""The number of evenly spaced points on each side that count as nearby."""
_DISTANCES = 4.0 ** -np.arange(6, 27)
"""The distances from a critical point at which it is sampled, as shares of the interval."""
_ZOOM_STEPS = np.linspace(0, 1, 9)
_ZOOMS = 17
"""The number of times that a bracket is narrowed around its best point, which reaches round-off."""


def points_near_spikes(expression: Expression, inputs: Uniform) -> Array:
    """Return rising inputs that include some on every spike of `expression`, however narrow.

    It raises ValueError if there would be too many.
    """
    even = np.linspace(inputs.low, inputs.high, EVEN_POINTS)
    points = np.union1d(even, _surround(even[[0, -1]], inputs))
    for part in expression.inner_parts():
        values = _finite_values(part, points)
        sizes = np.pad(np.abs(_finite_values(part, even)), _NEIGHBOURS)
        nearby = sliding_window_view(sizes, 2 * _NEIGHBOURS + 1).max(axis=1)
        # A pole among the even points must not hide what lies around it.
        nearby = np.minimum(nearby, 1e3 * np.median(np.abs(values)))
        noise = ROUND_OFF * (np.interp(points, even, nearby) + np.abs(values))
        found = np.append(_sign_changes(part, points, values, noise), _turning_points(part, points, values, noise))
        if len(points) + 4 * len(_DISTANCES) * len(found) > MAX_POINTS:
            raise ValueError(f"its part {part.text} oscillates too often to integrate. Give a smoother one")
        points = np.union1d(points, _surround(found, inputs))
    return points


def _finite_values(part: Expression, x: Array) -> Array:
    """Evaluate a part and clip it, since it may overflow where the whole does not, as in 1/(1 + exp(1e9*x))."""
    return np.clip(np.nan_to_num(part(x)), -1e300, 1e300)


def _sign_changes(part: Expression, points: Array, values: Array, noise: Array) -> Array:
    """Return the inputs at which `part` changes sign, given its `values` at `points`."""
    before, after = _reversals(values, noise)
    signs = np.sign(values[before])[:, None]
    brackets = np.column_stack([points[before], (points[before] + points[after]) / 2, points[after]])
    return _maximise(lambda x: np.where(signs * part(x) > 0, x, -np.inf), brackets)


def _turning_points(part: Expression, points: Array, values: Array, noise: Array) -> Array:
    """Return the inputs at which `part` has a local maximum or minimum, given its `values` at `points`."""
    steps = np.diff(values)
    before, after = _reversals(steps, noise[1:] + noise[:-1])
    signs = np.sign(steps[before])[:, None]
    return _maximise(lambda x: signs * _finite_values(part, x), points[np.column_stack([before, after, after + 1])])


def _reversals(values: Array, noise: Array) -> tuple[Array, Array]:
    """Return the positions on either side of each change of sign, passing over values within their `noise` of zero."""
    clear = np.flatnonzero(np.abs(values) > noise)
    changes = np.flatnonzero(np.diff(values[clear] > 0))
    return clear[changes], clear[changes + 1]


def _maximise(score: Callable[[Array], Array], brackets: Array) -> Array:
    """Return the input of greatest `score` in each row of `brackets`: a left end, a guess and a right end."""
    if not len(brackets):
        return np.empty(0)
    for _ in range(_ZOOMS):
        left, middle, right = brackets.T[..., None]
        x = np.hstack([left + (middle - left) * _ZOOM_STEPS[:-1], middle + (right - middle) * _ZOOM_STEPS])
        best = np.clip(score(x).argmax(axis=1), 1, x.shape[1] - 2)
        brackets = np.take_along_axis(x, best[:, None] + [-1, 0, 1], axis=1)
    return brackets[:, 1]


def _surround(centres: Array, inputs: Uniform) -> Array:
    """Return points at every scale around each centre. Most lie on grids, so that close centres share them."""
    spacings = (inputs.high - inputs.low) * _DISTANCES[:, None]
    places = np.floor((centres[:, None, None] - inputs.low) / spacings) + np.arange(-1, 3)
    nearest = centres[:, None] + np.spacing(centres)[:, None] * np.arange(-2, 3)
    return np.clip(np.append(inputs.low + places * spacings, nearest), inputs.low, inputs.high)
