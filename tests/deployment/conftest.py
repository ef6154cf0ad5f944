import pytest

import sweep
from tests.deployment.houses import houses


@pytest.fixture(scope="session")
def tuned():
    return sweep.tune(houses(200), "price", learned=1, store=None, workers=1, progress=False)


@pytest.fixture(scope="session")
def saved(tuned, tmp_path_factory):
    """The path of the tuned model's file, which tests must not change."""
    return tuned.save(tmp_path_factory.mktemp("models") / "houses.model")
