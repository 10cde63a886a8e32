import pytest

from cinn.common import BFloat16, Bool, Float, Float16, Int, String, UInt, Void, type_of

PREDICATES = ("is_bool", "is_float16", "is_bfloat16", "is_float", "is_int", "is_uint")
TYPES = [
    (Bool(), "bool", {"is_bool"}),
    *((Int(bits), f"int{bits}", {"is_int"}) for bits in (8, 16, 32, 64)),
    *((UInt(bits), f"uint{bits}", {"is_uint"}) for bits in (8, 16, 32, 64)),
    (Float(16), "float16", {"is_float", "is_float16"}),
    (Float16(), "float16", {"is_float", "is_float16"}),
    (BFloat16(), "bfloat16", {"is_float", "is_bfloat16"}),
    (Float(32), "float32", {"is_float"}),
    (Float(64), "float64", {"is_float"}),
]


@pytest.mark.parametrize(("dtype", "name", "true_predicates"), TYPES)
def test_type_has_its_name_and_predicates(builder, dtype, name, true_predicates):
    assert str(dtype) == name
    assert {predicate for predicate in PREDICATES if getattr(dtype, predicate)()} == true_predicates
    assert dtype == type_of(name)
    assert hash(dtype) == hash(type_of(name))
    assert builder.create_input(dtype, [1], "x").type() == name


@pytest.mark.parametrize(
    ("alias", "name"),
    {
        "half": "float16",
        "float": "float32",
        "double": "float64",
        "int": "int32",
        "uint": "uint32",
    }.items(),
)
def test_alias_works_as_a_type_and_as_an_argument(builder, x, alias, name):
    assert str(type_of(alias)) == name
    assert builder.cast(x, alias).type() == name


def test_types_differ_by_kind_width_and_lanes():
    types = [Int(32), Int(64), UInt(32), Float(32), Float(32, lanes=4), Void(), String()]
    assert len(set(types)) == len(types)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Int(7), "int7"),
        (lambda: Float(8), "float8"),
        (lambda: Bool(0), "lanes"),
        (lambda: type_of("complex64"), "complex64"),
    ],
)
def test_impossible_type_is_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


@pytest.mark.parametrize("dtype", [Void(), String(), Float(32, lanes=4)], ids=str)
def test_no_tensor_has_a_type_that_is_not_one_number(builder, dtype):
    with pytest.raises(ValueError, match=str(dtype)):
        builder.create_input(dtype, [1], "x")
