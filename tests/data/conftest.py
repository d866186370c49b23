import pytest

from leaderboard.data.readers.options import ReadOptions
from leaderboard.data.readers.reader import read_file


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read text as a file named sample.csv."""
    path = tmp_path_factory.mktemp("reader") / "sample.csv"

    def reading(text, covariates=(), **options):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_file(path, None, ReadOptions(**options), covariates)

    return reading
