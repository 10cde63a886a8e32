import pytest

from cinn.frontend import NetBuilder
from saving.fixture_programs import record


@pytest.fixture
def builder():
    return NetBuilder("test")


@pytest.fixture
def affine():
    return record("v1_affine")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "program.cinn"
