"""Draws calls: a valid one, with a few of its arguments then spoiled."""

import ast
import functools
import random
import re

from api.bad_arguments import values
from api.bad_arguments.oracle import Call, World
from cinn._arguments import overloads_of
from cinn.frontend import NetBuilder

_COMPILED = {"program": "program", "inputs": "[x]", "outputs": "[y]", "target": "'host'"}
# What is no method of a builder, with a valid call.
_OTHER_CALLS = {
    "cinn.compile": _COMPILED,
    "cinn.explain": {**_COMPILED, "stage": "'ir'"},
    "cinn.verify": {**_COMPILED, "feeds": "[array]"},
    "cinn.compile(program, [x], [y])": {"x": "array"},
    "program.build_and_get_output": {
        **{"target": "host", "feed_list": "[x]", "feed_datas": "[array]", "fetch_list": "[y]"},
        **{"passes": "['Decomposer']", "scope": "None"},
    },
    "program.apply_pass": {"fetch_ids": "['x']", "target": "host", "passes": "['Decomposer']"},
    "program[0].set_attr": {"key": "'scale'", "value": "3"},
    "program[0].get_attr_fp32": {"key": "'scale'"},
    "Computation.compile": {"target": "host", "program": "program", "options": "None"},
    "Computation.build_and_compile": {"target": "host", "builder": "owner", "options": "None"},
    "Computation.compile(host, program).get_tensor": {"name": "'x'"},
    "Computation.compile(host, program).get_tensor('x').from_numpy": {
        **{"array": "array", "target": "host"}
    },
    "NetBuilder": {"name": "'n'"},
    "cinn.frontend.Variable": {"id": "'n'"},
    "cinn.frontend.Variable().set_shape": {"shape": "[2]"},
    "cinn.frontend.Variable().set_type": {"type": "'int8'"},
    "cinn.frontend.Placeholder": {"type": "'int8'", "shape": "[2]", "id": "'n'"},
}
_METHODS = [f"b.{name}" for name in vars(NetBuilder) if not name.startswith("_")]
FUNCTIONS = [*(name for name in _METHODS if name != "b.name"), *_OTHER_CALLS]

_VALID_CALLS = 4  # Of each method.


def draw(function, seed):
    rng = random.Random(f"{function} {seed}")
    arguments, kinds, names = _valid_call(function, seed % _VALID_CALLS)
    spoiled = rng.sample(list(kinds), min(len(kinds), rng.choice([1, 1, 1, 2, 3])))
    arguments = dict(arguments)
    for name in spoiled:
        arguments[name] = _spoil(rng, arguments.get(name), *kinds[name])
    return Call(function, arguments, tuple(spoiled), names)


def _spoil(rng, valid, kind, is_list):
    if rng.random() < 0.35 or (kind not in values.OF_THE_RIGHT_KIND and not is_list):
        return rng.choice(values.ALL)
    pool = values.OF_THE_RIGHT_KIND.get(kind, values.ALL)
    if not is_list:
        return rng.choice(pool)
    listed = getattr(ast.parse(valid or "[1, 1]", mode="eval").body, "elts", [])
    items = [ast.unparse(item) for item in listed]
    position = rng.randrange(len(items) + 1)
    match rng.choice(["replace", "replace", "replace", "all", "insert", "drop"]):
        case "replace":
            items[max(position - 1, 0) : position] = [rng.choice(pool)]
        case "all":
            items = [rng.choice(pool)] * len(items)
        case "insert":
            items.insert(position, rng.choice(pool))
        case "drop":
            del items[position:]
    return f"[{', '.join(items)}]"


def _kind_of(parameter):
    annotation = ast.unparse(parameter.annotation).replace("typing.SupportsFloat", "float")
    pattern = "|".join(kind for kind, _ in values.PLAUSIBLE)
    return re.search(pattern, annotation)[0], "Sequence" in annotation


@functools.cache
def _valid_call(function, seed):
    """Return arguments, the kind of each parameter, and the names in all overloads.

    It draws plausible arguments, and draws again those that the error names.
    """
    if function in _OTHER_CALLS:
        arguments = _OTHER_CALLS[function]
        kinds = {name: (None, value.startswith("[")) for name, value in arguments.items()}
        return arguments, kinds, tuple(arguments)

    rng = random.Random(f"{function} {seed}")
    overloads = [each[1:] for each in overloads_of(getattr(NetBuilder, function[2:]))]
    names = tuple(parameter.name for overload in overloads for parameter in overload)
    parameters = overloads[seed % len(overloads)]
    kinds = {parameter.name: _kind_of(parameter) for parameter in parameters}
    if function == "b.create_input" and "var" in kinds:
        return {"var": "cinn.frontend.Variable()"}, kinds, names

    arguments, blamed = {}, kinds
    for attempt in range(20_000):
        for parameter in parameters:
            if parameter.name in blamed or attempt % 200 == 0:
                arguments[parameter.name] = rng.choice(values.PLAUSIBLE[kinds[parameter.name]])
                if not parameter.is_required and rng.random() < 0.5:
                    del arguments[parameter.name]
        try:
            World().evaluate(Call(function, arguments))
        except (TypeError, ValueError) as error:
            blamed = re.findall(r"argument '(\w+)", str(error))
            if not blamed or blamed[0] not in kinds:
                blamed = kinds
        else:
            return arguments, kinds, names
    raise AssertionError(f"found no valid call of {function}: add to values.PLAUSIBLE")
