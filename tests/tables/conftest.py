import pytest

from sweep.tables import read_table


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def read(write):
    """Read text or bytes as a file."""

    def read(content, target="price", name="table.csv", **options):
        return read_table(write(content, name), target, **options)

    return read
