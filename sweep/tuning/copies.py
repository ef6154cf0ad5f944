"""Finding the exact copies of a table's rows, which a split must keep together."""

import numpy as np

from sweep.arrays import Array


def copy_groups(inputs: Array, labels: Array, fewest: int) -> Array:
    """A group number for each row, from 0 in order of appearance. Rows with equal inputs and label share one.

    Where rows repeat because their columns take few values, new rows will repeat them too, and holding out every copy
    would overstate the error. Each row is then its own group. That is taken to be so where there are under `fewest`
    distinct rows, or where labels recur and most rows have the inputs of a row with another label.
    """
    input_numbers, label_numbers = _number_rows(inputs), _number_rows(labels[:, None])
    groups = _number_rows(np.column_stack([input_numbers, label_numbers]))
    distinct = np.unique(groups, return_index=True)[1]
    labels_per_input = np.bincount(input_numbers[distinct])
    labels_recur = 2 * (label_numbers.max() + 1) <= len(distinct)
    inputs_recur = np.mean(labels_per_input[input_numbers] > 1) > 0.5
    if len(distinct) < fewest or (labels_recur and inputs_recur):
        return np.arange(len(labels))
    return groups


def _number_rows(rows: Array) -> Array:
    """A number for each row, from 0 in order of appearance, that equal rows share."""
    # Rows sort far faster as bytes than as numbers. Adding 0 gives −0.0 the bytes of 0.0.
    as_bytes = np.add(rows, 0, order="C").view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, firsts, positions = np.unique(as_bytes, return_index=True, return_inverse=True)
    return np.unique(firsts[positions], return_inverse=True)[1]
