#include <array>
#include <variant>

#include "cinn/common/text.h"
#include "python/bindings/net_builder.h"

namespace cinn::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;
using Ints = std::vector<int64_t>;

constexpr const char* kReductionDoc =
    "\n\nNo axes means all of them. A reduced axis vanishes, or becomes 1 if it is kept. If no "
    "dimension is left, the shape is [1]. The dtype is x's.";

struct Reduction {
  const char* name;
  Variable (NetBuilder::*record)(const Variable&, const Axes&, bool);
  const char* doc;
};

constexpr Reduction kReductions[] = {
    {"reduce_sum", &NetBuilder::ReduceSum, "The sum over axes, or 0 of no elements."},
    {"reduce_prod", &NetBuilder::ReduceProd, "The product over axes, or 1 of no elements."},
    {"reduce_max", &NetBuilder::ReduceMax,
     "The maximum over axes, or NaN if there is one. It refuses an axis of extent 0."},
    {"reduce_min", &NetBuilder::ReduceMin,
     "The minimum over axes, or NaN if there is one. It refuses an axis of extent 0."},
    {"reduce_all", &NetBuilder::ReduceAll,
     "True where all bools along the axes are, or where there are none."},
    {"reduce_any", &NetBuilder::ReduceAny, "True where any bool along the axes is."},
    {"reduce_mean", &NetBuilder::ReduceMean,
     "The mean of floats over axes, or NaN of no elements."},
};

void BindReductions(NetBuilderClass& builder) {
  for (const Reduction& op : kReductions) {
    builder.def(op.name, op.record, "x"_a, "axis"_a = py::list(), "keepdim"_a = false,
                Cat(op.doc, kReductionDoc).c_str());
    builder.def(op.name, op.record, "x"_a, "dim"_a = py::list(), "keep_dim"_a = false,
                "`dim` and `keep_dim` are other names for `axis` and `keepdim`.");
  }
}

void BindOrdering(NetBuilderClass& builder) {
  builder
      .def("argmax", &NetBuilder::Argmax, "x"_a, "axis"_a, "keep_dim"_a = false,
           "The int32 index of the first NaN along one axis, or else of the first maximum. The "
           "shape is that of a reduction. The axis must have from 1 to 2^31 elements.")
      .def("argmin", &NetBuilder::Argmin, "x"_a, "axis"_a, "keep_dim"_a = false,
           "Like `argmax`, for the minimum. A NaN wins here too.")
      .def("sort", &NetBuilder::Sort, "operand"_a, "axis"_a, "is_ascend"_a,
           "The values, sorted along an axis. NaN is the largest.")
      .def("argsort", &NetBuilder::ArgSort, "operand"_a, "axis"_a, "is_ascend"_a,
           "A list of two int32 tensors: the indices that sort along an axis, and each element's "
           "position once sorted. The axis must be short enough for them.\n\n"
           "In both directions, equal values keep their order. NaN is the largest.")
      .def("top_k", &NetBuilder::TopK, "x"_a, "k"_a, "axis"_a, "largest"_a,
           "[values, int64 indices] of the k largest or smallest along an axis, best first.\n\n"
           "Ties go to the lower index, and NaN is the largest. `k` is clamped to the length of "
           "the axis.")
      .def("cumsum", &NetBuilder::Cumsum, "x"_a, "axis"_a = -1, "exclusive"_a = false,
           "reverse"_a = false,
           "Running sums along an axis, in x's dtype. With `exclusive`, each leaves out its own "
           "element. With `reverse`, they start from the end.");
}

// The op keeps these texts without checking them.
Variable Softmax(NetBuilder& builder, const Variable& x, const Axes& axes, const Label& mode,
                 const Label& data_format) {
  return builder.Softmax(x, axes, mode, data_format);
}

Variable LogSoftmax(NetBuilder& builder, const Variable& x,
                    const std::variant<Axes, int64_t>& axes) {
  const int64_t* single = std::get_if<int64_t>(&axes);
  return builder.LogSoftmax(x, single != nullptr ? Axes{*single} : std::get<Axes>(axes));
}

void BindNormalization(NetBuilderClass& builder) {
  builder
      .def("softmax", Softmax, "x"_a, "axes"_a = Axes{-1}, "mode"_a = "fast",
           "data_format"_a = "AnyLayout",
           "exp(x) for floats, scaled to sum to 1 over `axes` together. It subtracts the maximum "
           "first in every `mode`, and `data_format` has no effect.")
      .def("log_softmax", LogSoftmax, "x"_a, "axes"_a = Axes{-1},
           "The logarithm of `softmax`, for floats, without its underflow. `axes` is a list or one "
           "int.")
      .def("layer_norm", &NetBuilder::LayerNorm, "x"_a, "scale"_a = py::none(),
           "bias"_a = py::none(), "epsilon"_a = 1e-5, "begin_norm_axis"_a = -1,
           "(x - mean) / sqrt(variance + epsilon) * scale + bias for floats, with the mean and the "
           "biased variance of the axes from `begin_norm_axis` on.\n\n"
           "`scale` and `bias` have the shape of those axes, or are flat and of that size. Their "
           "dtype is x's, or float32 if x is a half.")
      .def("rms_norm", &NetBuilder::RmsNorm, "x"_a, "scale"_a = py::none(), "epsilon"_a = 1e-6,
           "begin_norm_axis"_a = -1,
           "x / sqrt(mean(x * x) + epsilon) * scale for floats, with the axes and `scale` as in "
           "`layer_norm`.")
      .def("batchnorm", &NetBuilder::BatchNorm, "x"_a, "scale"_a, "bias"_a, "mean"_a, "variance"_a,
           "epsilon"_a = 1e-5, "momentum"_a = 0.9, "data_layout"_a = "NCHW", "is_test"_a = true,
           "(x - mean) / sqrt(variance + epsilon) * scale + bias, for floats, in each channel of "
           "\"NCHW\" or \"NHWC\" images. The four parameters are [C], and share a dtype: float32, "
           "x's, or float64 if x is no half.\n\n"
           "With `is_test`, it uses the given statistics and returns the list [y]. Otherwise it "
           "uses the batch's mean and biased variance, and returns [y, batch_mean, batch_variance, "
           "new_mean, new_variance], where new = momentum * given + (1 - momentum) * batch.")
      .def("batch_norm_grad", &NetBuilder::BatchNormGrad, "dy"_a, "x"_a, "scale"_a, "save_mean"_a,
           "save_variance"_a, "epsilon"_a = 1e-5, "data_layout"_a = "NCHW",
           "[dx, dscale, dbias] of `batchnorm` in training. `save_mean` and `save_variance` are "
           "its batch_mean and batch_variance.");
}

void BindViews(NetBuilderClass& builder) {
  builder
      .def("reshape", &NetBuilder::Reshape, "x"_a, "shape"_a,
           "The same elements in another shape. A 0 copies x's dimension at that position, and one "
           "-1 is inferred.")
      .def("transpose", &NetBuilder::Transpose, "x"_a, "axis"_a,
           "Dimension i of the result is dimension axis[i] of x.")
      .def("squeeze", &NetBuilder::Squeeze, "a"_a, "axes"_a = py::list(),
           "Drops the listed dimensions of 1, or all of them. If none is left, the shape is [1].")
      .def("expand_dims", &NetBuilder::ExpandDims, "x"_a, "axes"_a,
           "Inserts dimensions of 1. `axes` are positions in the result.")
      .def("broadcast_to",
           py::overload_cast<const Variable&, const Shape&, const Axes&>(&NetBuilder::BroadcastTo),
           "x"_a, "out_shape"_a, "broadcast_axes"_a,
           "Repeats x. Its dimension i becomes dimension broadcast_axes[i] of the result. A -1 in "
           "`out_shape` keeps x's extent.")
      .def("broadcast_to",
           py::overload_cast<const Variable&, const Shape&>(&NetBuilder::BroadcastTo), "x"_a,
           "out_shape"_a,
           "Without `broadcast_axes`, it aligns trailing dimensions, except that a 1-D x of length "
           "n > 1 maps to the first dimension equal to n.")
      .def("slice", &NetBuilder::Slice, "x"_a, "axes"_a, "starts"_a, "ends"_a,
           "infer_flags"_a = py::list(), "strides"_a = py::list(), "decrease_axis"_a = py::list(),
           "Python's start:end:stride on each of `axes`. No axes means 0, 1 and so on, and no "
           "strides means 1s. The dimensions in `decrease_axis`, which must be 1, are then "
           "dropped; if none is left, the shape is [1]. `infer_flags` has no effect.")
      .def("reverse", &NetBuilder::Reverse, "x"_a, "axis"_a,
           "Reverses each listed axis in turn, so an axis named twice is unchanged.")
      .def("flip", &NetBuilder::Flip, "x"_a, "axis"_a, "The same as `reverse`.");
}

Variable Pad(NetBuilder& builder, const Variable& x,
             const std::variant<Ints, std::vector<std::array<int64_t, 2>>>& paddings,
             Scalar value) {
  if (const Ints* flat = std::get_if<Ints>(&paddings)) return builder.Pad(x, *flat, value);
  Ints flat;
  for (const auto& [before, after] : std::get<1>(paddings))
    flat.insert(flat.end(), {before, after});
  return builder.Pad(x, flat, value);
}

void BindJoiningAndSplitting(NetBuilderClass& builder) {
  builder
      .def("concat", &NetBuilder::Concat, "xs"_a, "axis"_a = 0,
           "Joins one or more tensors of one dtype, whose shapes differ only along `axis`.")
      .def("split", &NetBuilder::Split, "x"_a, "num_or_sections"_a, "axis"_a = 0,
           "A list of the parts of x along an axis. `num_or_sections` is [n] for n equal parts, or "
           "else their sizes, of which one may be -1. There may be up to 2^20 parts.")
      .def("slice_assign", &NetBuilder::SliceAssign, "x"_a, "assign"_a, "axes"_a, "starts"_a,
           "ends"_a, "strides"_a = py::list(),
           "A copy of x in which `assign` replaces what `slice` would read, in the same order.")
      .def("repeat", &NetBuilder::Repeat, "x"_a, "repeats"_a, "axis"_a,
           "Repeats each element in place, `repeats` times along an axis.")
      .def("pad", Pad, "x"_a, "paddings"_a, "value"_a = 0,
           "Surrounds x with `value`, converted as in `cast`. `paddings` has two widths for every "
           "axis: [before0, after0, before1, after1...], or pairs as in NumPy. No width may be "
           "negative.");
}

constexpr const char* kIndexDoc =
    "\n\nIndices may have any integer dtype. Negative ones count from the end, except in "
    "`lookup_table`, where they are out of range. One that is out of range raises IndexError when "
    "the program runs.";

void BindIndexing(NetBuilderClass& builder) {
  const auto doc = [](const char* summary) { return Cat(summary, kIndexDoc); };
  builder
      .def("gather", &NetBuilder::Gather, "x"_a, "index"_a, "axis"_a = 0,
           doc("With a 1-D index, those slices along `axis`, as in NumPy's `take`. With an index "
               "of x's rank, NumPy's `take_along_axis`: the other dimensions broadcast.")
               .c_str())
      .def("gather_nd", &NetBuilder::GatherNd, "x"_a, "index"_a,
           doc("The last dimension of `index`, of length k, holds coordinates in the first k "
               "dimensions of x. The shape is index.shape[:-1] + x.shape[k:].")
               .c_str())
      .def("scatter_assign", &NetBuilder::ScatterAssign, "x"_a, "updates"_a, "index"_a,
           "axis"_a = 0,
           doc("A copy of x whose slice index[j] along `axis` is slice j of `updates`. `index` is "
               "1-D. Of duplicates, the last wins.")
               .c_str())
      .def("scatter_add", &NetBuilder::ScatterAdd, "x"_a, "updates"_a, "index"_a, "axis"_a = 0,
           doc("A copy of x with slice j of `updates` added to its slice index[j] along `axis`. "
               "`index` is 1-D. Duplicates accumulate.")
               .c_str())
      .def("lookup_table", &NetBuilder::LookupTable, "table"_a, "ids"_a, "padding_idx"_a,
           doc("Rows of a [V, D] table: `ids` of shape [..., 1] give [..., D]. The id "
               "`padding_idx` gives zeros; -1 means none, and others from -V to -2 count from the "
               "end.")
               .c_str())
      .def("one_hot", &NetBuilder::OneHot, "indices"_a, "on_value"_a, "off_value"_a, "depth"_a,
           "axis"_a = -1, "dtype"_a = "float32",
           "Inserts a dimension `depth` at `axis`, with `on_value` at each integer index and "
           "`off_value` elsewhere. Both are variables of one element, cast to `dtype`. An index "
           "outside [0, depth) gives only `off_value`.");
}

void BindLinearAlgebra(NetBuilderClass& builder) {
  builder
      .def("matmul", &NetBuilder::Matmul, "x"_a, "y"_a, "transpose_x"_a = false,
           "transpose_y"_a = false, "alpha"_a = 1.0,
           "alpha * (x @ y) for floats. Vectors and batch dimensions work as in NumPy, except that "
           "two vectors give shape [1]. A flag swaps the last two dimensions of its operand, "
           "unless that is 1-D.")
      .def("mul", &NetBuilder::Mul, "x"_a, "y"_a, "x_num_col_dims"_a = 1, "y_num_col_dims"_a = 1,
           "is_infer"_a = false,
           "Multiplies two tensors of floats flattened to matrices, whose rows span the first "
           "`x_num_col_dims` (xn) and `y_num_col_dims` (yn) dimensions.\n\n"
           "The shape is x.shape[:xn] + y.shape[yn:]. With `is_infer`, y's matrix is transposed, "
           "and the shape is x.shape[:xn] + y.shape[:yn].")
      .def("cholesky", &NetBuilder::Cholesky, "x"_a, "upper"_a = false,
           "The lower triangular L with L @ L.T = x, or L.T with `upper`, for float32 or float64 "
           "of shape [..., n, n]. A matrix that is not positive definite gives NaNs.")
      .def("triangular_solve", &NetBuilder::TriangularSolve, "input1"_a, "input2"_a,
           "left_side"_a = true, "upper"_a = false, "transpose_a"_a = false,
           "unit_diagonal"_a = false,
           "Solves op(A) @ X = B, or X @ op(A) = B without `left_side`, for float32 or float64. A "
           "is `input1`, B is `input2`, and op transposes with `transpose_a`. Batch dimensions "
           "broadcast.\n\n"
           "`upper` picks the triangle of A as stored. The other is never read, nor is the "
           "diagonal with `unit_diagonal`. A singular A gives inf or NaN.");
}

constexpr const char* kImageDoc =
    "\n\nImages are floats of rank 4, and `data_format` is \"NCHW\", \"NHWC\" or \"AnyLayout\", "
    "which means NCHW. `padding_algorithm` is \"EXPLICIT\" for the given padding, \"VALID\" for "
    "none, or \"SAME\" for as much as gives ceil(size / stride) results, with the smaller half "
    "first.";

void BindConvolution(NetBuilderClass& builder) {
  const auto bind = [&](const char* name, auto record, const char* summary, const auto&... rest) {
    builder.def(name, record, "x"_a, "w"_a, "strides"_a = Ints{1, 1}, "paddings"_a = Ints{0, 0},
                "dilations"_a = Ints{1, 1}, "groups"_a = 1, rest...,
                Cat(summary, kImageDoc).c_str());
  };
  const py::arg_v data_format = "data_format"_a = "NCHW";
  const py::arg_v padding_algorithm = "padding_algorithm"_a = "EXPLICIT";
  bind("conv2d", &NetBuilder::Conv2d,
       "Cross-correlation without bias. `w` is [O, C / groups, kh, kw] for NCHW, and [O, kh, kw, C "
       "/ groups] for NHWC. `paddings` is [h, w], applied on both sides.",
       data_format, padding_algorithm);
  bind("depthwise_conv2d", &NetBuilder::DepthwiseConv2d,
       "`conv2d` with one group for each channel. `groups` may be left at 1 if `w` has one input "
       "channel.",
       data_format, padding_algorithm);
  bind("conv", &NetBuilder::Conv,
       "A convolution or one of its gradients. With `conv_type` \"forward\", it is `conv2d`. "
       "\"backward_data\" takes (weights, dy) and gives dx, and \"backward_filter\" takes (x, dy) "
       "and gives dw. Both need `output_shape`, the shape of their result; the other attributes "
       "describe the forward convolution.",
       "conv_type"_a = "forward", data_format, padding_algorithm, "output_shape"_a = py::list());
}

void BindPoolingAndResize(NetBuilderClass& builder) {
  const auto bind = [&](const char* name, auto record, const char* summary,
                        const auto&... operands) {
    builder.def(name, record, operands..., "pooling_type"_a, "kernel_size"_a,
                "stride"_a = Ints{1, 1}, "padding"_a = Ints{0, 0}, "ceil_mode"_a = false,
                "exclusive"_a = true, "global_pooling"_a = false, "data_format"_a = "NCHW",
                "adaptive"_a = false, "padding_algorithm"_a = "EXPLICIT",
                Cat(summary, kImageDoc).c_str());
  };
  bind("pool2d", &NetBuilder::Pool2d,
       "The \"max\" or the \"avg\" of each window. `kernel_size` and `stride` have one or two "
       "entries, and `padding` is [h, w] or [top, left, bottom, right]. `ceil_mode` rounds the "
       "result's size up.\n\n"
       "A maximum ignores padding, and a window with nothing else gives the lowest finite float32. "
       "An average divides by the number of real cells if `exclusive`, or else by the size of the "
       "window within the padded image. `global_pooling` gives 1 x 1. With `adaptive`, "
       "`kernel_size` is the size of the result.",
       "x"_a);
  bind("pool2d_grad", &NetBuilder::Pool2dGrad,
       "dx, for y = `pool2d` of x with the same attributes. `dy` has y's shape, and y's values are "
       "not read. A maximum's gradient goes to the first such element of its window, in row-major "
       "order.",
       "x"_a, "y"_a, "dy"_a);
  builder.def("resize", &NetBuilder::Resize, "x"_a, "out_shape"_a, "mode"_a = "bilinear",
              "Resamples NCHW images of floats or int32 to `out_shape`, which is [H, W].\n\n"
              "With s = in / out, \"nearest\" reads floor(i * s). \"bilinear\" and \"bicubic\" "
              "(Keys, a = -0.5) sample at (i + 0.5) * s - 0.5, clamped to the edge and without "
              "antialiasing. int32 interpolates in float32 and truncates.");
}

}  // namespace

void BindStructuredOps(NetBuilderClass& builder) {
  BindReductions(builder);
  BindOrdering(builder);
  BindNormalization(builder);
  BindViews(builder);
  BindJoiningAndSplitting(builder);
  BindIndexing(builder);
  BindLinearAlgebra(builder);
  BindConvolution(builder);
  BindPoolingAndResize(builder);
}

}  // namespace cinn::python
