"""A kernel on strings, which a test adds to a copy of the package."""

from collections import Counter

import numpy as np

from sweep.kernels.base import Kernel


class LetterPairs(Kernel):
    """The inner product of two strings' counts of each pair of adjacent letters."""

    name = "letter_pairs"

    def unscaled_matrix(self, X, Z):
        left, right = ([Counter(map(str.__add__, text, text[1:])) for text in texts] for texts in (X, Z))
        pairs = sorted(set().union(*right))
        x_counts, z_counts = (np.array([[one[pair] for pair in pairs] for one in side]) for side in (left, right))
        return x_counts @ z_counts.T
