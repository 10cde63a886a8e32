"""Says which argument a bound function refused, and why.

pybind11 only lists the signatures and everything that was passed. Nothing here decides what is
accepted: it runs once a call has failed, and reads the signatures that pybind11 wrote.
"""

import ast
import functools
import operator
import re
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from typing import Any

from cinn import _core
from cinn._types import Type

_CLASSES = (
    *(_core.NetBuilder, _core.Variable, _core.Placeholder, _core.Program, _core.Instruction),
    *(_core.Computation, _core.Tensor, _core.Scope),
)
_NAMES_AN_ARGUMENT = re.compile(r"\w+: argument '")


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: ast.expr
    is_required: bool
    is_keyword_only: bool


def explain_refusals() -> None:
    """Wraps each method that takes arguments by name."""
    for owner in _CLASSES:
        for name, member in list(vars(owner).items()):
            is_bound = isinstance(member, staticmethod) or hasattr(member, "__func__")
            if not is_bound or (name.startswith("_") and name != "__init__"):
                continue
            function = getattr(owner, name)
            if re.match(rf"{name}\((self: [\w.]+)?\)", function.__doc__):
                continue
            wrapper = _explaining(function, owner.__name__ if name == "__init__" else name)
            setattr(
                owner, name, staticmethod(wrapper) if isinstance(member, staticmethod) else wrapper
            )


def overloads_of(function: Callable[..., object]) -> list[list[Parameter]]:
    """The parameters of each overload, with `self` if it has one."""
    pattern = rf"^(?:\d+\. )?{function.__name__}\((?!\*args)(.*)\) -> "
    overloads = []
    for signature in re.findall(pattern, function.__doc__ or "", re.MULTILINE):
        parameters, is_keyword_only = [], False
        for text in re.split(r", (?=\w+: |\*)", signature):
            if text == "*":
                is_keyword_only = True
                continue
            declaration, _, default = text.partition(" = ")
            name, _, annotation = declaration.partition(": ")
            if default == "None":
                annotation += " | None"
            parsed = ast.parse(annotation, mode="eval").body
            parameters.append(Parameter(name, parsed, not default, is_keyword_only))
        overloads.append(parameters)
    return overloads


def describe(value: object) -> str:
    """The value's type and the value, in a few words however large it is."""
    if value is None:
        return "None"
    if isinstance(value, int) and value.bit_length() > 128:
        return f"an int of {value.bit_length()} bits"
    shortened = reprlib.Repr()
    shortened.maxlevel, shortened.maxother = 2, 60
    try:
        return f"{type(value).__name__} {shortened.repr(value)}"
    except ValueError:  # It holds an int with more digits than Python prints.
        return type(value).__name__


def _explaining(function: Callable[..., object], label: str) -> Callable[..., object]:
    @functools.wraps(function, assigned=("__module__", "__name__", "__doc__"))
    def call(*arguments: object, **options: object) -> object:
        try:
            return function(*arguments, **options)
        except (TypeError, ValueError) as error:
            if _NAMES_AN_ARGUMENT.match(str(error)):
                raise
            problem = _explain(function, arguments, options, error)
            if problem is None:
                raise
        raise type(problem)(f"{label}: {problem}")

    call.__qualname__ = label
    return call


def _explain(
    function: Callable[..., object],
    arguments: tuple[object, ...],
    options: Mapping[str, object],
    error: Exception,
) -> Exception | None:
    """The first problem of the overload that fits best. None if the arguments suit one."""
    # Of overloads with equally few problems, the one that has the caller's keywords comes first.
    signatures = sorted(
        overloads_of(function), key=lambda each: len(options.keys() - {p.name for p in each})
    )
    overloads = [list(_problems(each, arguments, options)) for each in signatures]
    if all(overloads):
        return min(overloads, key=len)[0]
    parameters = signatures[overloads.index([])]
    given = {**dict(zip((p.name for p in parameters), arguments, strict=False)), **options}
    # An iterator's items are gone, so it is blamed only if the bindings did.
    if str(error).startswith("an iterator gave"):
        suspects = [f"'{name}'" for name, value in given.items() if isinstance(value, Iterator)]
        return TypeError(
            f"argument {' or '.join(suspects) or 'list'} gave items of the wrong kind, or more "
            f"than {_core._MAX_LIST_ITEMS}"
        )
    # A signature does not show which flags take nothing but a bool.
    if "(): incompatible" in str(error):
        for name in (p.name for p in parameters if ast.unparse(p.annotation) == "bool"):
            if not isinstance(value := given.get(name, False), bool):
                return TypeError(f"argument '{name}' must be True or False, got {describe(value)}")
    return None


def _problems(
    parameters: list[Parameter], arguments: tuple[object, ...], options: Mapping[str, object]
) -> Iterator[Exception]:
    positional = [each.name for each in parameters if not each.is_keyword_only]
    names = [each.name for each in parameters]
    known = f"the arguments are ({', '.join(name for name in names if name != 'self')})"
    if len(arguments) > len(positional):
        most, count = (len(each) - ("self" in names) for each in (positional, arguments))
        yield TypeError(f"takes at most {most} arguments by position, got {count}; {known}")
    given = dict(zip(positional, arguments, strict=False))
    for name, value in options.items():
        if name not in names:
            yield TypeError(f"there is no argument {name!r}; {known}")
        elif name in given:
            yield TypeError(f"argument '{name}' is given twice")
        else:
            given[name] = value
    for each in parameters:
        if each.name in given:
            if problem := _problem(each.annotation, given[each.name], each.name):
                yield problem
        elif each.is_required:
            yield TypeError(f"argument '{each.name}' is missing")


def _problem(annotation: ast.expr, value: object, path: str) -> Exception | None:
    """Why `value`, found at a `path` such as "shape[1]", does not suit the annotation."""
    problems: list[Exception] = []
    kinds = _kinds(annotation)
    for kind in kinds:
        try:
            if kind.check(value, path):
                return None
        except (TypeError, ValueError) as error:
            problems.append(error)
    wanted = " or ".join(dict.fromkeys(kind.description for kind in kinds))
    problems.append(TypeError(f"argument '{path}' must be {wanted}, got {describe(value)}"))
    return problems[0]


@dataclass(frozen=True)
class _Kind:
    description: str
    # False for a value of another kind. It raises for one of this kind that is refused anyway.
    check: Callable[[Any, str], bool]


def _kinds(annotation: ast.expr) -> list[_Kind]:
    """The alternatives of a union."""
    text = ast.unparse(annotation)
    if text in _PLAIN_KINDS:
        return [_PLAIN_KINDS[text]]
    match annotation:
        case ast.BinOp(left, _, right):
            return _kinds(left) + _kinds(right)
        case ast.Subscript(slice=ast.Tuple([ast.Subscript(slice=item), _])):  # Of a fixed size.
            return [_Kind("a pair", functools.partial(_is_pair, item))]
        case ast.Subscript(slice=item):
            return [_Kind("a list", functools.partial(_is_list, item))]
    name = text.removeprefix("cinn._core.")
    bound = operator.attrgetter(name)(_core)
    return [_Kind(f"an object of class {name}", lambda value, _: isinstance(value, bound))]


def _is_list(item: ast.expr, value: Any, path: str) -> bool:
    if isinstance(value, Iterator):
        return type(value).__name__ in ("generator", "map", "zip")
    if isinstance(value, str | bytes | dict) or not isinstance(value, Iterable):
        return False
    if not isinstance(value, Sized) or getattr(value, "ndim", 1) == 0:
        return False
    try:
        is_too_long = len(value) > _core._MAX_LIST_ITEMS
    except OverflowError:
        is_too_long = True
    if is_too_long:
        raise ValueError(f"argument '{path}' has more than {_core._MAX_LIST_ITEMS} items")
    for position, element in enumerate(value):
        if problem := _problem(item, element, f"{path}[{position}]"):
            raise problem
    return True


def _is_pair(item: ast.expr, value: Any, path: str) -> bool:
    return isinstance(value, Sized) and _is_list(item, value, path) and len(value) == 2


def _converts(convert: Callable[[Any], object], value: object) -> bool:
    try:
        convert(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def _is_int64(value: Any, path: str) -> bool:
    if not _converts(operator.index, value):
        return False
    if not -(2**63) <= operator.index(value) < 2**63:
        raise TypeError(f"argument '{path}' must fit in int64, got {describe(value)}")
    return True


def _is_float(value: Any, _path: str) -> bool:
    has_value = hasattr(value, "__float__") or hasattr(value, "__index__")
    return has_value and _converts(float, value)


def _is_scalar(value: Any, _path: str) -> bool:
    is_numpy_scalar = type(value).__module__ == "numpy" and not isinstance(value, Sized)
    if is_numpy_scalar and hasattr(value, "item"):
        value = value.item()
    return isinstance(value, int | float)


def _is_flag(value: Any, _path: str) -> bool:
    return hasattr(type(value), "__bool__") and _converts(bool, value)


def _is_text(value: Any, path: str) -> bool:
    if not isinstance(value, str | bytes | bytearray):
        return False
    if not _converts(str.encode if isinstance(value, str) else type(value).decode, value):
        raise ValueError(f"argument '{path}' cannot be UTF-8: {describe(value)}")
    return True


def _is_dtype(value: Any, path: str) -> bool:
    if not isinstance(value, str | Type):
        return False
    try:
        _core._canonical_dtype(str(value).encode(errors="backslashreplace").decode())
    except ValueError as error:
        raise ValueError(f"argument '{path}' is an {error}") from None
    return True


_PLAIN_KINDS = {
    "object": _Kind("anything", lambda _value, _path: True),
    "None": _Kind("None", lambda value, _path: value is None),
    "bool": _Kind("True or False", _is_flag),
    "str": _Kind("a string", _is_text),
    "Type | str": _Kind("a Type or a dtype's name", _is_dtype),
    "float": _Kind("a number", _is_scalar),
    "typing.SupportsIndex": _Kind("an integer", _is_int64),
    "typing.SupportsFloat | typing.SupportsIndex": _Kind("a number that fits float64", _is_float),
}
