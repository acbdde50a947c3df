import cpaimon
import pytest


@pytest.fixture
def catalog(tmp_path):
    return cpaimon.connect(tmp_path / "warehouse")
