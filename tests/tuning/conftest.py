import pandas as pd
import pytest
from sklearn.datasets import make_friedman1


@pytest.fixture
def frame():
    """240 rows on unequal scales, whose target y has noise of variance 0.25."""
    inputs, labels = make_friedman1(240, 5, noise=0.5, random_state=0)
    return pd.DataFrame(inputs * [1, 10, 100, 1e-3, 1], columns=list("abcde")).assign(y=labels + 100)
