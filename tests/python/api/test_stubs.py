"""Compares _core.pyi with the signatures that pybind11 writes into docstrings."""

import ast
import re
from pathlib import Path

import pytest

from cinn import _core

STUBS = ast.parse((Path(_core.__file__).parent / "_core.pyi").read_text())
CLASSES = {node.name: node for node in STUBS.body if isinstance(node, ast.ClassDef)}
# Methods that every object has, and what pybind11 adds to each class.
INHERITED = re.compile(
    r"__(doc|module|new|reduce|str|repr|eq|hash|annotations|vectorcalloffset)__|_+pybind"
)


def declared_names(node):
    names = {item.name for item in node.body if isinstance(item, ast.FunctionDef | ast.ClassDef)}
    variables = [item for item in node.body if isinstance(item, ast.AnnAssign)]
    return names | {
        item.target.id for item in variables if ast.unparse(item.annotation) != "TypeAlias"
    }


def parameters(function):
    """Return the (name, default) pairs of a stub."""
    arguments = function.args
    padding = [None] * (len(arguments.args) - len(arguments.defaults))
    defaults = [*padding, *arguments.defaults, *arguments.kw_defaults]
    return [
        (argument.arg, default and repr(ast.literal_eval(default)))
        for argument, default in zip(arguments.args + arguments.kwonlyargs, defaults, strict=True)
    ]


def bound_overloads(function):
    """Return the (name, default) pairs of each overload of a binding."""
    signatures = re.findall(rf"^(?:\d\. )?{function.__name__}\((.*)\) ->", function.__doc__, re.M)
    return [
        [
            (part.split(":")[0], part.partition(" = ")[2] or None)
            for part in re.split(r", (?:\*, )?(?=\w+: )", signature)
            if part
        ]
        for signature in signatures
        if not signature.startswith("*args")
    ]


def functions_with_keywords():
    owners = {"_core": (_core, STUBS)} | {
        name: (getattr(_core, name), node) for name, node in CLASSES.items() if name != "Executable"
    }
    for owner_name, (owner, node) in owners.items():
        overloads = {}
        for item in node.body:
            if isinstance(item, ast.FunctionDef) and not item.args.posonlyargs:
                overloads.setdefault(item.name, []).append(item)
        for name, stubs in overloads.items():
            # Its defaults are enums, which are no literals.
            if (owner_name, name) != ("Target", "__init__"):
                yield pytest.param(getattr(owner, name), stubs, id=f"{owner_name}.{name}")


def test_module_has_the_declared_names():
    actual = {name for name in vars(_core) if not name.startswith("__")} | {"__version__"}
    assert declared_names(STUBS) == actual


@pytest.mark.parametrize("name", CLASSES)
def test_class_has_the_declared_members(name):
    actual = {
        member
        for member, value in vars(getattr(_core, name)).items()
        if not INHERITED.match(member)
        # A class with no constructor gets one that refuses.
        and not (member == "__init__" and isinstance(value, type(object.__init__)))
    }
    assert declared_names(CLASSES[name]) == actual


@pytest.mark.parametrize(("function", "stubs"), list(functions_with_keywords()))
def test_keywords_and_defaults_are_as_declared(function, stubs):
    bound = bound_overloads(function)
    declared = [parameters(stub) for stub in stubs]
    assert bound
    assert all(overload in declared for overload in bound)
    assert {tuple(name for name, _ in overload) for overload in declared} == {
        tuple(name for name, _ in overload) for overload in bound
    }
