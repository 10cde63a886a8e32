"""What each command does with its options."""

import contextlib
import functools
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import cinn
from cinn import _picture
from cinn._cli import array_files, atomic_file, inputs, models
from cinn._cli.array_files import Array
from cinn._cli.models import Shape
from cinn._cli.summary import summarize
from cinn._cli.terminal import progress, show, show_table
from cinn._cli.timing import time_calls
from cinn._core import Executable, Program, Variable
from cinn._text import count_of, format_bytes, format_seconds, label, printable


def run(options: Namespace) -> None:
    path = options.output
    if path is not None:
        _check_destination(path, options.model)
    _set_threads(options)
    with progress("loading"):
        model = models.load(options.model)
        arrays = inputs.read_arrays(model.inputs, options.inputs)
        inputs.require_all(model.inputs, arrays)
        program = model.to_program(arrays)
    names = program.get_output_names()
    is_npz = path is not None and path.name.endswith(".npz")
    if path is not None and not is_npz and len(names) != 1:
        raise ValueError(
            f"a .npy file holds one array, but there are {len(names)} outputs; use .npz"
        )

    executable = _compile(program, options.target)
    with progress("running"):
        results = executable(*(arrays[name] for name in executable.input_names))
    keys = array_files.keys_for(names) if is_npz else names
    with progress("writing"):
        if is_npz:
            array_files.write_npz(path, keys, results)
        elif path is not None:
            array_files.write_npy(path, results[0])

    rows = []
    for name, key, output, result in zip(names, keys, program.get_outputs(), results, strict=True):
        renaming = "" if key == name else f"saved as '{key}'"
        rows.append((label(name), _type_of(output), summarize(result, output.type()), renaming))
    show_table(rows)


def bench(options: Namespace) -> None:
    _set_threads(options)
    seconds = {"load": 0.0, "compile": 0.0, "first call": 0.0}

    @contextlib.contextmanager
    def timing(step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        seconds[step] += time.perf_counter() - start

    with progress("loading"):
        with timing("load"):
            model = models.load(options.model)
        arrays, shapes = _find_inputs(model, options)
        with timing("load"):
            program = model.to_program({**arrays, **shapes})
        operands = _operands(program, arrays)
    with progress("compiling"), timing("compile"):
        executable = cinn.compile(*_whole(program), options.target)
    call = functools.partial(executable, *operands)
    with progress("running"), timing("first call"):
        call()
    with progress("timing", options.seconds):
        times = time_calls(call, options.seconds)

    show_table(
        [
            (label(each.name), each.type, "" if each.name in arrays else "made up")
            for each in models.inputs_of(program)
        ]
    )
    notes = {
        "compile": f"{count_of(executable.num_kernels, 'kernel')}, "
        f"{format_bytes(executable.workspace_bytes)} of workspace",
        "call": f"median of {count_of(times.calls, 'call')} on {_machine(options)}",
    }
    seconds |= {"call": times.median, "fastest": times.fastest, "slowest": times.slowest}
    show("")
    show_table(
        [
            (step, f"{format_seconds(time):>9}", notes.get(step, ""))
            for step, time in seconds.items()
        ]
    )
    if options.profile:
        with progress("profiling"):
            profile = executable.profile(*operands)
        show(f"\n{profile}")


def explain(options: Namespace) -> None:
    if options.svg is not None:
        _check_destination(options.svg, options.model)
    program = _load_for_shapes(options)
    if options.svg is not None:
        executable = _compile(program, options.target)
        with progress("drawing"):
            picture = _picture.draw(executable)
        with atomic_file.writing(options.svg) as file:
            file.write(picture.encode())
    if options.svg is None or options.stage is not None:
        with progress("compiling"):
            text = cinn.explain(*_whole(program), options.target, options.stage or "kernels")
        show(text)


def save(options: Namespace) -> None:
    _check_destination(options.output, options.model)
    program = _load_for_shapes(options)
    # Ending it midway would leave its draft behind.
    with progress("writing"), atomic_file.catching_signals():
        program.save(options.output)
    rows = [("input", label(each.id()), _type_of(each)) for each in program.get_inputs()]
    for name, output in zip(program.get_output_names(), program.get_outputs(), strict=True):
        rows.append(("output", label(name), _type_of(output)))
    show_table(rows)


def _check_destination(path: Path, model: Path) -> None:
    atomic_file.check_destination(path)
    if path.exists() and path.samefile(model):
        raise ValueError(f"{path} is the model itself; choose another file")


def _set_threads(options: Namespace) -> None:
    if options.threads is not None:
        cinn.set_num_threads(options.threads)


def _machine(options: Namespace) -> str:
    if options.target == "host":
        return count_of(cinn.get_num_threads(), "thread")
    return f"{printable(options.target)}, with the copies to and from it"


def _find_inputs(
    model: models.Model, options: Namespace
) -> tuple[dict[str, Array], dict[str, Shape]]:
    arrays = inputs.read_arrays(model.inputs, options.inputs)
    return arrays, inputs.find_shapes(model.inputs, arrays, options.shape)


def _load_for_shapes(options: Namespace) -> Program:
    with progress("loading"):
        model = models.load(options.model)
        arrays, shapes = _find_inputs(model, options)
        return model.to_program({**arrays, **shapes})


def _operands(program: Program, arrays: dict[str, Array]) -> list[Array]:
    """One for each input, made up if none is given."""
    random = np.random.default_rng(0)
    return [
        arrays[each.name] if each.name in arrays else inputs.make_up(each, random)
        for each in models.inputs_of(program)
    ]


def _whole(program: Program) -> tuple[Program, list[Variable], list[Variable]]:
    return program, program.get_inputs(), program.get_outputs()


def _compile(program: Program, target: str) -> Executable:
    with progress("compiling"):
        return cinn.compile(*_whole(program), target)


def _type_of(variable: Variable) -> str:
    return f"{variable.type()}{variable.shape()}"
