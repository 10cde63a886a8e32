import pytest

from cinn.common import DefaultHostTarget
from cinn.frontend import NetBuilder


@pytest.fixture
def builder():
    return NetBuilder("test")


@pytest.fixture
def x(builder):
    return builder.create_input("float32", [2, 3], "x")


@pytest.fixture
def y(builder):
    return builder.create_input("float32", [2, 3], "y")


@pytest.fixture
def host():
    return DefaultHostTarget()
