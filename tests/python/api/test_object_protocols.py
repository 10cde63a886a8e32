"""Corners of Python's object model in which a binding could crash the process."""

import pickle

import pytest

from cinn import _core
from cinn.common import DefaultNVGPUTarget, Float
from cinn.frontend import NetBuilder, Placeholder

PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)
CLASSES = [
    member
    for member in vars(_core).values()
    if isinstance(member, type) and member is not _core.Executable
]


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("value", [DefaultNVGPUTarget(), Float(32)], ids=["Target", "Type"])
def test_value_survives_pickling(value, protocol):
    assert pickle.loads(pickle.dumps(value, protocol)) == value


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    "cls", [cls for cls in CLASSES if cls not in (_core.Target, _core.Program)]
)
def test_other_objects_refuse_pickling(cls, protocol):
    with pytest.raises(TypeError, match=f"cannot pickle.*{cls.__name__}"):
        pickle.dumps(cls.__new__(cls), protocol)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_program_before_init_refuses_pickling(protocol):
    with pytest.raises(TypeError, match="before __init__"):
        pickle.dumps(_core.Program.__new__(_core.Program), protocol)


@pytest.mark.parametrize("cls", CLASSES)
def test_method_before_init_is_refused(cls):
    method = {
        "Computation": "execute",
        "Instruction": "get_op_type",
        "NetBuilder": "name",
        "Placeholder": "id",
        "Program": "size",
        "Scope": "var_names",
        "Target": "defined",
        "Tensor": "shape",
        "Variable": "id",
    }[cls.__name__]
    with pytest.raises(TypeError, match="before __init__"):
        getattr(cls.__new__(cls), method)()


def test_operand_before_init_is_refused(builder):
    with pytest.raises(TypeError, match="before __init__"):
        builder.sum([Placeholder.__new__(Placeholder)])


def test_builder_can_be_subclassed():
    class Model(NetBuilder):
        def __init__(self):
            super().__init__("model")
            self.out = self.relu(self.create_input("float32", [2], "x"))

    assert Model().build().size() == 1
