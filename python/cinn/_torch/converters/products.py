"""Matrix products."""

from cinn._torch.converters.elementwise import scaled
from cinn._torch.converters.table import Results, Table, aten
from cinn._torch.recorder import Number, Recorder
from cinn.frontend import Variable

TABLE = Table()


@TABLE.converts(aten.mm.default, aten.bmm.default, aten.mv.default, aten.dot.default)
def product(r: Recorder, out: Results, x: Variable, y: Variable) -> Variable:
    return r.reshape(r.b.matmul(x, y), out.shape)


@TABLE.converts(aten.addmm.default, aten.baddbmm.default, aten.addmv.default)
def add_product(
    r: Recorder, out: Results, bias: Variable, x: Variable, y: Variable, beta: Number, alpha: Number
) -> Variable:
    result = r.b.matmul(r.widen(x), r.widen(y), alpha=alpha)
    # With a beta of 0 the bias is not read, and may hold NaN.
    return result if beta == 0 else result + scaled(r, r.widen(bias), beta)
