"""Arguments, as expressions over the names in `oracle.World`."""

SHAPES = ("[2, 3]", "[3, 3]", "[3]", "[1]", "[2]", "[2, 1]", "[2, 3, 4, 4]", "[3, 3, 1, 1]")
_DTYPES = ("float32", "float32", "float32", "int32", "int32", "bool", "int8")
_VARIABLES = [f"var({dtype!r}, {shape})" for dtype in _DTYPES for shape in SHAPES]

# By the last name in the parameter's annotation, and whether that is in a list.
PLAUSIBLE = {
    ("Variable", False): _VARIABLES,
    ("Variable", True): [f"[{each}, {each}]" for each in _VARIABLES],
    ("SupportsIndex", False): ["0", "1", "2", "-1"],
    ("SupportsIndex", True): [
        *("[0]", "[1]", "[2]", "[1, 0]", "[1, 1]", "[2, 2]", "[2, 3]", "[3, 2]", "[1, 0, 0, 1]"),
    ],
    ("float", False): ["0.5", "1", "2"],
    ("bool", False): ["True", "False"],
    ("Type", False): ["'float32'", "'int8'", "'int32'"],
    ("str", False): [
        *("'n'", "'max'", "'avg'", "'NHWC'", "'SAME'", "'nearest'", "'bicubic'"),
        *("'upscale_in_train'", "'backward_data'", "'backward_filter'"),
    ],
    ("object", False): ["1.5", "[[1, 2], [3, 4]]"],
    ("Instruction", False): ["foreign_instruction()"],
}

INTEGERS = (
    *("0", "-1", "-2", "1", "3", "33", "-33", "1000", "2**20 + 1", "2**31 - 1", "2**31", "-2**31"),
    *("2**32", "2**40", "2**48", "2**48 + 1", "2**62", "2**63 - 1", "-2**63", "2**63", "2**64"),
    *("-2**63 - 1", "10**400", "-10**5000", "True", "np.int8(-1)", "np.uint64(2**64 - 1)"),
)
FLOATS = (
    *("nan", "inf", "-inf", "-0.0", "1.5", "-0.5", "1e308", "5e-324", "1e30", "-1e30"),
    *("np.float32(2.5)", "np.float16('nan')", "np.longdouble(1)"),
)
TEXTS = (
    *("''", "'x'", "'NCHW '", r"'a\0b'", r"'\ud800'", "'%s%n{0}'", "'é'", "'a' * 70000"),
    *("b'max'", r"b'\xff'", "'float128'", "'float64'", "'bool'", "'uint64'", "'bfloat16'"),
    *("cinn.Void()", "cinn.Float(32, 4)", "cinn.Float(16)", "np.dtype('float32')", "np.float32"),
)
VARIABLES = (
    *("foreign('float32', [2, 3])", "cinn.frontend.Variable()", "orphan()"),
    *("var('float32', [])", "var('float32', [0])", "var('float32', [2, 0])", "var('bool', [])"),
    *("var('float32', [2, 3, 0, 4])", "var('float32', [0, 3, 4, 4])", "var('int64', [0])"),
    *("var('float32', [1] * 32)", "var('float32', [2] * 9)", "var('int32', [1] * 32)"),
    *("var('float32', [2**48])", "var('float32', [2**47, 1])", "var('float32', [2**24, 2**24])"),
    *("var('float32', [1, 3, 2**23, 2**23])", "var('int32', [2**40, 1])", "var('int32', [2**47])"),
    *("var('float32', [0, 2**48])", "var('float16', [2, 3])", "var('bfloat16', [2, 3, 4, 4])"),
    *("var('float64', [3, 3])", "var('uint64', [2])", "var('uint8', [2, 3])"),
)
OTHERS = (
    *("None", "...", "object()", "1j", "{}", "{0: 1}", "{1}", "int", "b", "host", "program"),
    *("[]", "()", "[[]]", "[None]", "[1.5]", "['a']", "[[0, 1], [2]]", "[[1, 1], [1, 1]]"),
    *("[0] * 33", "[1] * 100", "range(2**40)", "range(2**70)", "iter([1])", "holding_itself()"),
    *("(each for each in [0])", "(each for each in [0.5])", "nested(40)", "nested(5000)"),
    *("np.array(1)", "np.array([1, 0])", "np.array([1.0, 0.0])", "np.zeros([2, 2], int)"),
    *("np.array([])", "np.array(['a'])", "np.array([None])", "np.array([1j])", "np.bool_(1)"),
    *("np.broadcast_to(np.int8(1), [2**50])", "np.zeros([1] * 32)", "np.str_('a')"),
    *("np.datetime64('2020')", "np.ones([2, 3], 'float32')", "np.ones([3, 2], 'float64')"),
)
ALL = (*INTEGERS, *FLOATS, *TEXTS, *VARIABLES, *OTHERS)

# What the bindings take, and so what reaches the op's own checks.
OF_THE_RIGHT_KIND = {
    "Variable": VARIABLES,
    "SupportsIndex": INTEGERS,
    "float": (*FLOATS, *INTEGERS),
    "Type": TEXTS,
    "str": TEXTS,
}
