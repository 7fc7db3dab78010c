import pytest

from isofactor._input.options import ReadOptions
from isofactor._io.formats import read_samples


@pytest.fixture
def read(tmp_path):
    """Writes text, bytes or a DataFrame as a table, and reads that."""

    def read(table, name="table.csv", **options):
        content = table if isinstance(table, str | bytes) else table.to_csv(index=False)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_samples(tmp_path / name, ReadOptions(**options))

    return read
