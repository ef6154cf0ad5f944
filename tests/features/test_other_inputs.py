"""Feature maps on inputs that are not vectors of numbers."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from sweep.errors import ProblemError
from sweep.features import feature_map
from sweep.kernels.base import Kernel
from sweep.kernels.registry import parse_kernel
from sweep.kernels.zonal.spectra import log_spectrum
from sweep.parsing.section import Count
from sweep.problems.mercer.zonal.spaces import SphereSpace

RNG = np.random.default_rng(0)
WORDS = ["".join(RNG.choice(list("acgt"), RNG.integers(3, 12))) for _ in range(90)]
NEW = ["gattaca", "cat", "a"]
each_map = pytest.mark.parametrize("kind", ["nystroem", "eigen"])


class Substrings(Kernel):
    """The number of pairs of equal substrings of `size` letters, one from each string."""

    name = "substrings"

    size: Count = 2

    def unscaled_matrix(self, X, Z):
        left, right = ([self.counts(words[at]) for at in range(len(words))] for words in (X, Z))
        return np.array([[sum(count * b[part] for part, count in a.items()) for b in right] for a in left])

    def counts(self, word):
        return Counter(word[at : at + self.size] for at in range(len(word) - self.size + 1))


class Lookup(Kernel):
    """A precomputed kernel, whose inputs are positions in its matrix and so must stay integers."""

    name = "lookup"

    def unscaled_matrix(self, X, Z):
        return substring_matrix(WORDS, WORDS)[np.ix_(X, Z)]


class OneAtATime:
    """A collection that takes neither slices nor arrays as an index."""

    def __init__(self, items):
        self.items = dict(enumerate(items))

    def __len__(self):
        return len(self.items)

    def __getitem__(self, position):
        return self.items[position]


def substring_matrix(left, right):
    counter = CountVectorizer(analyzer="char", ngram_range=(2, 2)).fit(WORDS)
    return (counter.transform(left) @ counter.transform(right).T).toarray()


@each_map
@pytest.mark.parametrize("collection", [list, tuple, np.array, OneAtATime])
def test_features_of_strings_give_their_kernel(kind, collection):
    features = feature_map(Substrings(scale=0.5), kind, collection(WORDS), 60, 0)
    for evaluate in (features, features.reproducibly):
        old, new = (evaluate(collection(words), features.count) for words in (WORDS, NEW))
        np.testing.assert_allclose(new @ old.T, 0.5 * substring_matrix(NEW, WORDS), atol=1e-8)


def test_a_pandas_column_is_read_by_position():
    backwards = pd.Series(WORDS, index=range(len(WORDS))[::-1])
    landmarks = [feature_map(Substrings(), "nystroem", words, 5, 0).landmarks for words in (backwards, WORDS)]
    assert list(landmarks[0]) == landmarks[1]


@each_map
def test_positions_in_a_matrix_stay_integers_within_a_product(kind):
    kernel, positions = parse_kernel({"kernel": "product", "terms": [Lookup(), Lookup(scale=2)]}), np.arange(20, 50)
    features = feature_map(kernel, kind, positions, 30, 0)
    values = features(positions, features.count)
    np.testing.assert_allclose(values @ values.T, 2 * substring_matrix(WORDS[20:50], WORDS[20:50]) ** 2, atol=1e-7)


def test_what_needs_vectors_is_refused():
    with pytest.raises(ProblemError, match="'substrings' has no unbiased random features"):
        feature_map(Substrings(), "random", WORDS, 5, 0)
    with pytest.raises(ProblemError, match="'substrings' does not take vectors"):
        log_spectrum(Substrings(), SphereSpace(3), 5)
