"""Reads the graph back from the SVG that Graphviz drew."""

import itertools
import sys
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pytest

import cinn
from cinn import _picture
from cinn.frontend import NetBuilder
from onnx_models.making import parse


class Picture(NamedTuple):
    """The lines of text at each node, and at each edge."""

    nodes: dict
    edges: dict


def read(svg):
    picture = Picture({}, {})
    for group in ElementTree.fromstring(svg).iterfind(".//{*}g"):
        title = group.findtext("{*}title")
        lines = [" ".join(text.text.split()) for text in group.iterfind("{*}text")]
        if group.get("class") == "node":
            picture.nodes[title] = lines
        elif group.get("class") == "edge":
            picture.edges[tuple(title.split("->"))] = lines
    return picture


def compile_whole(program):
    return cinn.compile(program, program.get_inputs(), program.get_outputs())


def draw(builder, **outputs):
    return read(compile_whole(builder.build(outputs=outputs))._repr_svg_())


def test_boxes_have_ops_and_edges_have_types():
    b = NetBuilder("fused")
    x = b.create_input("float32", [8, 64], "x")
    ranked = b.sort(b.exp(b.relu(x)), 1, True)
    picture = draw(b, counts=b.cast(ranked, "int32"))
    assert picture.nodes == {
        "input 0": ["x"],
        "kernel 0": ["kernel 0", "relu, exp"],
        "kernel 1": ["kernel 1", "sort"],
        "kernel 2": ["kernel 2", "cast"],
        "output 0": ["counts"],
    }
    assert picture.edges == {
        ("input 0", "kernel 0"): ["float32[8, 64]"],
        ("kernel 0", "kernel 1"): ["float32[8, 64]"],
        ("kernel 1", "kernel 2"): ["float32[8, 64]"],
        ("kernel 2", "output 0"): ["int32[8, 64]"],
    }


def test_only_inputs_and_outputs_show_axes_of_extent_1():
    b = NetBuilder("ones")
    x = b.create_input("float32", [1, 11, 1, 21], "x")
    picture = draw(b, y=b.sort(b.exp(x), 3, True))
    assert picture.edges == {
        ("input 0", "kernel 0"): ["float32[1, 11, 1, 21]"],
        ("kernel 0", "kernel 1"): ["float32[11, 21]"],
        ("kernel 1", "output 0"): ["float32[1, 11, 1, 21]"],
    }


def test_reused_workspace_makes_no_edge():
    b = NetBuilder("chain")
    x = b.create_input("float32", [4, 16], "x")
    for step in range(6):
        x = b.sort(x, 1, step % 2 == 0)
    names = ["input 0", *(f"kernel {step}" for step in range(6)), "output 0"]
    assert set(draw(b, y=x).edges) == set(itertools.pairwise(names))


def test_long_edge_starts_at_a_box_that_names_its_source():
    b = NetBuilder("far")
    x = b.create_input("float32", [4, 16], "<x>")
    y = first = b.sort(x, 1, True)
    for step in range(10):
        y = b.sort(y, 1, step % 2 == 1)
    picture = draw(b, y=y + first + x)
    sources = [picture.nodes[start][0] for start, end in picture.edges if end == "kernel 11"]
    assert sorted(sources) == ["from <x>", "from kernel 0", "kernel 10"]
    assert ("input 0", "kernel 0") in picture.edges


def test_every_writer_of_a_long_concat_reaches_its_reader():
    b = NetBuilder("parts")
    parts = [b.create_input("float32", [16], f"x{position}") for position in range(20)]
    picture = draw(b, y=b.sort(b.concat(parts, 0), 0, True))
    *writers, sort = (node for node in picture.nodes if node.startswith("kernel"))
    assert len(writers) > 1
    assert {start for start, end in picture.edges if end == sort} == set(writers)


def test_update_in_place_is_the_only_source_of_its_result():
    b = NetBuilder("scatter")
    x, updates = (b.create_input("float32", [4], name) for name in ("x", "updates"))
    picture = draw(b, y=b.scatter_add(b.exp(x), updates, b.create_input("int64", [4], "index")))
    (exp,) = (node for node, lines in picture.nodes.items() if "exp" in lines[-1])
    (scatter,) = (start for start, end in picture.edges if end == "output 0")
    assert picture.nodes[scatter][-1] == "scatter_add"
    assert (exp, scatter) in picture.edges


def test_weights_are_counted_and_not_drawn():
    b = NetBuilder("weights")
    scale, bias = (b.constant(w) for w in np.random.default_rng(0).random((2, 256), np.float32))
    picture = draw(b, y=b.create_input("float32", [256], "x") * scale + bias)
    assert picture.nodes.keys() == {"input 0", "kernel 0", "output 0"}
    assert picture.nodes["kernel 0"][0] == "kernel 0 · 2 constants, 2.0 KiB"


def test_ends_without_edges_show_their_types():
    b = NetBuilder("idle")
    picture = draw(b, y=b.relu(b.create_input("float32", [0, 3], "x")))
    assert picture == ({"input 0": ["x", "float32[0, 3]"], "output 0": ["y", "float32[0, 3]"]}, {})


def test_names_stay_text():
    plain = ['a"b', "<b>x</b>", "<i>", "back\\", r"\N\G\n\l", '\\"', "&amp;&#65;&", "größe 名前"]
    plain += ['"]; x -> y [label="', "{a|b}", "node", "--> ]]>", "x:n"]
    shown = {name: name for name in plain} | {
        "two\nlines": r"two\nlines",
        "\0\x1b\u202e\uffff": r"\x00\x1b\u202e\uffff",
        "a" * 30000 + "z" * 30000: "a" * 28 + "..." + "z" * 28,
    }
    b = NetBuilder("names")
    picture = draw(b, **{name: b.relu(b.create_input("float32", [1], name)) for name in shown})
    for position, text in enumerate(shown.values()):
        assert picture.nodes[f"input {position}"] == picture.nodes[f"output {position}"] == [text]


def test_command_and_notebook_draw_the_same(succeeds, operands):
    assert succeeds("explain", "sub.cinn", "--svg", "sub.svg") == ""
    svg = Path("sub.svg").read_text(encoding="utf-8")
    assert svg == compile_whole(cinn.frontend.Program.load("sub.cinn"))._repr_svg_()
    assert read(svg).nodes["output 0"] == ["difference"]


@pytest.mark.parametrize("remedy", ["pip install graphviz", "apt-get install graphviz"])
def test_missing_graphviz_is_explained(fails, operands, monkeypatch, tmp_path, remedy):
    if remedy.startswith("pip"):
        monkeypatch.setitem(sys.modules, "graphviz", None)
    else:
        monkeypatch.setenv("PATH", str(tmp_path))
    assert remedy in fails("explain", "sub.cinn", "--svg", "sub.svg")
    assert not Path("sub.svg").exists()
    with pytest.warns(UserWarning, match=remedy):
        assert compile_whole(cinn.frontend.Program.load("sub.cinn"))._repr_svg_() is None


def test_notebook_leaves_out_a_large_graph(operands, monkeypatch):
    monkeypatch.setattr(_picture, "_MAX_EDGES_IN_NOTEBOOK", 2)
    with pytest.warns(UserWarning, match="3 edges are too many"):
        assert compile_whole(cinn.frontend.Program.load("sub.cinn"))._repr_svg_() is None


def test_onnx_model_draws_the_shapes_that_it_last_ran():
    model = cinn.onnx.load(parse("(float[N] x) => (y) { y = Relu(x) }"))
    assert model._repr_svg_() is None
    for extent in (3, 5, 3):
        model.run(None, {"x": np.ones(extent, np.float32)})
        picture = read(model._repr_svg_())
        assert list(picture.edges.values()) == [[f"float32[{extent}]"]] * 2
        assert picture.nodes["output 0"] == ["y"]


def test_static_onnx_model_draws_before_it_runs():
    model = cinn.onnx.load(parse("(float[2, 3] x) => (y) { y = Relu(x) }"))
    assert model._repr_svg_() == compile_whole(model.to_program())._repr_svg_()


@pytest.mark.parametrize("node", ["Reshape(x, k)", "Add(x, k)"], ids=["needs values", "invalid"])
def test_onnx_model_that_cannot_be_compiled_yet_draws_nothing(node):
    model = cinn.onnx.load(parse(f"(float[2] x, int64[2] k) => (y) {{ y = {node} }}"))
    assert model._repr_svg_() is None
