"""Decides whether a compiled program is right.

The program's ops are replayed one by one on `Bounds`. Three things keep those tight however long
the program is:

- A math function is run alone on the target, and checked. The fused one must give the same bits.
- A value that the program returns is checked, and from there on is known exactly.
- If an op's operands are too uncertain, the program is run again, and returns them too.
"""

import functools
from contextlib import contextmanager

import numpy as np

import cinn
from cinn.frontend import NetBuilder
from compiler.random_programs.bounds import RANDOM, Bounds, Call, UnboundedError
from support.compare import assert_everywhere, assert_matches
from support.dtypes import as_unsigned
from support.programs import as_list
from support.reference.binary import align
from support.targets import chosen_target

_THREADS = 3  # It divides few extents.
_CHUNK = 2048


def check(program, *arrays, unfused=False, constants=()):
    """Assert that `program(builder, *inputs)` compiles and gives right results.

    With `unfused`, every op is also run alone, and not only the math functions. The arrays at the
    positions `constants` are recorded as constants.
    """
    target = chosen_target()
    recording = _Recording(program, arrays, constants)
    while True:
        results = recording.run(target)
        replay = _Replay(results, target, unfused)
        try:
            with np.errstate(all="ignore"):
                program(replay, *map(replay.add_input, arrays))
            break
        except _UnknownOperandsError as error:
            missing = error.positions - results.keys()
        assert missing, "the oracle cannot bound an op whose operands it knows"
        recording.fetched += sorted(missing)

    if target != "host" and _has_host():
        for position, on_host in recording.run("host").items():
            if position in replay.portable:
                assert_matches(results[position], on_host, label=f"value {position} and the host's")


@functools.cache
def _has_host():
    try:
        _Recording(lambda b, x: b.negative(x), [np.ones(1)]).compile("host")
    except RuntimeError:
        return False  # The build for GPU machines has no LLVM.
    return True


@contextmanager
def _threads(count):
    before = cinn.get_num_threads()
    cinn.set_num_threads(count)
    try:
        yield
    finally:
        cinn.set_num_threads(before)


def _call(executable, arrays, dtypes):
    feeds = [x.view(np.uint16) if x.dtype.name == "bfloat16" else x for x in arrays]
    pairs = zip(executable(*feeds), dtypes, strict=True)
    return [y.view(dtype) if dtype == "bfloat16" else y for y, dtype in pairs]


class _Recording:
    """Passes a program's ops on to a `NetBuilder`. A value is known by its position."""

    def __init__(self, program, arrays, constants=()):
        self.arrays = arrays
        self.builder = NetBuilder("fuzz")
        self.inputs = [self.builder.create_input(x.dtype.name, x.shape, "") for x in arrays]
        self.variables = list(self.inputs)
        for position in constants:
            self.variables[position] = self.builder.constant(arrays[position])
        outputs = as_list(program(self, *self.variables))
        positions = {id(variable): i for i, variable in enumerate(self.variables)}
        self.fetched = [positions[id(output)] for output in outputs]

    def __getattr__(self, op):
        def record(*arguments, **options):
            results = getattr(self.builder, op)(*arguments, **options)
            self.variables.extend(as_list(results))
            return results

        return record

    def compile(self, target):
        """Return a function from a list of arrays to the list of results."""
        outputs = [self.variables[position] for position in self.fetched]
        executable = cinn.compile(self.builder.build(), self.inputs, outputs, target)
        return functools.partial(_call, executable, dtypes=[y.type() for y in outputs])

    def run(self, target):
        compiled = self.compile(target)
        with _threads(1):
            results = dict(zip(self.fetched, compiled(self.arrays), strict=True))
        if target == "host":
            with _threads(_THREADS):
                threaded = compiled(self.arrays)
            for position, ours in zip(self.fetched, threaded, strict=True):
                first = results[position]
                columns = {"one thread": first, f"{_THREADS} threads": ours}
                is_same = as_unsigned(first) == as_unsigned(ours)
                assert_everywhere(is_same, f"value {position}", columns)
        return results


class _UnknownOperandsError(Exception):
    def __init__(self, positions):
        super().__init__(positions)
        self.positions = positions


class _Replay:
    """Has `NetBuilder`'s methods, but takes `Bounds`, and checks the values in `results`."""

    def __init__(self, results, target, unfused):
        self.results, self.target, self.unfused = results, target, unfused
        self.positions = {}
        self.portable = set()  # The values that are the same on every target.
        self.streams = 0

    def add_input(self, array):
        return self._add(Bounds.exactly(array), "an input", is_portable=True)

    def __getattr__(self, op):
        return lambda *arguments, **options: self._apply(Call(op, arguments, options, self.streams))

    def _apply(self, call):
        operands = call.operands
        try:
            results = call.results()
        except UnboundedError:
            unsure = [x for x in operands if not x.is_exact or x.either_zero]
            raise _UnknownOperandsError({self.positions[x] for x in unsure}) from None
        self.streams += call.op in RANDOM

        bounds = as_list(results)
        if operands and all(x.is_exact for x in operands) and call.op not in RANDOM:
            bounds = self._compared_with_unfused(call, bounds)
        is_portable = not call.is_rough() and {self.positions[x] for x in operands} <= self.portable
        bounds = [self._add(each, call.op, is_portable) for each in bounds]
        return bounds if isinstance(results, list) else bounds[0]

    def _compared_with_unfused(self, call, bounds):
        if call.runs_alone():
            alone = _run_elementwise(call, self.target)
            bounds[0].check(alone, f"{call.op} alone")
            return [Bounds.exactly(alone, any(x.either_zero for x in call.operands))]
        if self.unfused:
            arrays = [x.low for x in call.operands]
            alone = _compile_alone(call, arrays, self.target)(arrays)
            for each, result in zip(bounds, alone, strict=True):
                each.check(result, f"{call.op} alone")
        return bounds

    def _add(self, bounds, origin, is_portable):
        position = len(self.positions)
        if is_portable and bounds.is_exact and not bounds.either_zero:
            self.portable.add(position)
        if position in self.results:
            bounds.check(self.results[position], f"value {position}, from {origin}")
            bounds = Bounds.exactly(self.results[position])
        self.positions[bounds] = position
        return bounds


def _compile_alone(call, arrays, target):
    def program(b, *inputs):
        return getattr(b, call.op)(*call.with_operands(inputs), **call.options)

    return _Recording(program, arrays).compile(target)


@functools.lru_cache(maxsize=512)
def _chunk_function(op, dtype, arity, attributes, options, target):
    chunk = np.zeros(_CHUNK, dtype)
    call = Call(op, (*[Bounds.exactly(chunk)] * arity, *attributes), dict(options))
    return _compile_alone(call, [chunk] * arity, target)


def _run_elementwise(call, target):
    """Goes through the operands in chunks of one size, so that few programs are compiled."""
    arrays = [x.low for x in call.operands]
    attributes, options = tuple(call.arguments[len(arrays) :]), tuple(call.options.items())
    if len(arrays) == 2:
        arrays = np.broadcast_arrays(*align(*arrays, call.options.get("axis", -1)))
        options = ()
    function = _chunk_function(call.op, arrays[0].dtype, len(arrays), attributes, options, target)
    size = arrays[0].size
    chunks = [np.resize(x, (-(-size // _CHUNK), _CHUNK)) for x in arrays]
    results = [function(group)[0] for group in zip(*chunks, strict=True)]
    return np.concatenate(results)[:size].reshape(arrays[0].shape)
