import pytest

from tests.classes.tables import sweep_of


@pytest.fixture(scope="package")
def cube(run):
    """Every loss on two classes, `two`, and on three, `many`, with groups."""
    return run(sweep_of(sharp=True, leave_one_out=True)).load()
