"""Makes a call. It must raise an error that names an argument, or record what can be compiled."""

import math
import re
import traceback
from dataclasses import dataclass

import numpy as np

import cinn
from cinn.frontend import Computation, NetBuilder, Variable
from support.programs import as_list

_MOST_ELEMENTS_RUN = 1 << 16

# These errors name the offending item itself, with the word for its list.
_OTHER_WORDS = {
    **dict.fromkeys(["inputs", "feed_list", "feed_datas", "feeds"], r"\binputs?\b"),
    **dict.fromkeys(["outputs", "fetch_list"], r"\boutput '"),
    "passes": r"\bpass '",
    "key": r"\battribute '",
    "name": r"\bno tensor '",
    "value": r"'scale'",
    "builder": r"\bbuilder '",
}


@dataclass(frozen=True)
class Call:
    function: str
    arguments: dict
    spoiled: tuple = ()
    parameters: tuple = ()

    def __str__(self):
        listed = ", ".join(f"{name}={value}" for name, value in self.arguments.items())
        return f"{self.function}({listed})"


class World:
    """What a call's source may refer to."""

    def __init__(self):
        self.b = NetBuilder("fuzz")
        self.inputs = []
        self.owner = NetBuilder("other")
        self.x = self.owner.create_input("float32", [2, 3], "x")
        self.y = self.owner.scale(self.x, 2)
        self.program = self.owner.build()

    def var(self, dtype, shape):
        self.inputs.append(self.b.create_input(dtype, shape, ""))
        return self.inputs[-1]

    def foreign(self, dtype, shape):
        return self.owner.create_input(dtype, shape, "")

    def foreign_instruction(self):
        self.owner.fill_constant([2], 1.0)
        return self.owner.build()[-1]

    def evaluate(self, call):
        names = {name: getattr(self, name) for name in dir(self) if not name.startswith("_")}
        if call.function == "b.build":
            self.b.constant(1)
        return eval(str(call), _GLOBALS | names)


def _nested(depth):
    value = 1
    for _ in range(depth):
        value = [value]
    return value


def _holding_itself():
    value = []
    value.append(value)
    return value


_GLOBALS = {
    **{"cinn": cinn, "np": np, "nan": math.nan, "inf": math.inf},
    **{"NetBuilder": NetBuilder, "Computation": Computation, "host": cinn.DefaultHostTarget()},
    **{"array": np.ones([2, 3], "float32"), "nested": _nested, "holding_itself": _holding_itself},
    "orphan": lambda: NetBuilder().create_input("float32", [2, 3], "orphan"),
}


def failure(call, compiles=True):
    """Return what is wrong with the call's outcome, or None. Without `compiles`, it only plans."""
    world = World()
    try:
        results = world.evaluate(call)
    except Exception as error:
        if _names_an_argument(call, error):
            return None
        return f"{type(error).__name__} names no argument: {str(error)[:300]}"
    if not call.function.startswith("b.") or not all(
        isinstance(each, Variable) for each in as_list(results)
    ):
        return None
    try:
        _use(world.b, as_list(results)[:8], compiles)
    except Exception:
        return f"accepted, but then: {traceback.format_exc(limit=-1)[-400:]}"
    return None


def _names_an_argument(call, error):
    """A wrong kind is one argument's fault. A wrong value may show as a clash with any other."""
    message = str(error)
    if type(error) not in (TypeError, ValueError, IndexError) or "incompatible" in message:
        return False
    suspects = call.spoiled if isinstance(error, TypeError) else call.parameters
    patterns = [rf"'{name}(\[\d+\])*'" for name in suspects]
    if not call.function.startswith("b."):
        patterns += [_OTHER_WORDS[name] for name in suspects if name in _OTHER_WORDS]
    return any(re.search(pattern, message) for pattern in patterns)


def _use(builder, outputs, compiles):
    builder.constant(1)  # A program needs an instruction.
    program = builder.build()
    inputs = program.get_inputs()
    str(program)
    cinn.explain(program, inputs, outputs, "cuda", stage="cuda")
    if not compiles:
        cinn.explain(program, inputs, outputs, stage="ir")
        return
    executable = cinn.compile(program, inputs, outputs)
    sizes = [math.prod(variable.shape()) for variable in (*inputs, *outputs)]
    if max([*sizes, executable.workspace_bytes // 8], default=0) > _MOST_ELEMENTS_RUN:
        return
    feeds = [np.zeros(x.shape(), x.type().replace("bfloat16", "uint16")) for x in inputs]
    try:
        results = executable(*feeds)
    except IndexError:
        return  # 0 is no index into an empty axis.
    assert [list(y.shape) for y in results] == [y.shape() for y in outputs]
