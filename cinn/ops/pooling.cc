// Pooling and its gradient.
#include <algorithm>
#include <cctype>
#include <limits>
#include <string>

#include "cinn/ops/families.h"
#include "cinn/ops/pool_windows.h"

namespace cinn::ops {
namespace {

using prim::Value;
using enum ScalarOp;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Pooling {
  bool is_max;
  PoolWindows windows;
  // Along each side, the positions [least, limit) that an average counts.
  std::array<int64_t, 2> least_counted;
  std::array<int64_t, 2> counted_limit;
};

bool IsMax(const OpCall& op) {
  std::string name = op.Text("pooling_type");
  for (char& letter : name) letter = std::tolower(static_cast<unsigned char>(letter));
  if (name == "max" || name == "avg") return name == "max";
  throw op.Error("pooling_type", R"(must be "max" or "avg", got ")", op.Text("pooling_type"), '"');
}

// One entry stands for both sides.
int64_t PositiveAttr(const OpCall& op, std::string_view key, int side) {
  const std::vector<int64_t>& entries = WindowAttr(op, key, {1, 2}, 1);
  return side == 0 ? entries.front() : entries.back();
}

Windows SlidingWindows(const OpCall& op, int side, int64_t extent) {
  const std::vector<int64_t>& padding = WindowAttr(op, "padding", {2, 4}, 0);
  const Windows windows{.input = extent,
                        .size = PositiveAttr(op, "kernel_size", side),
                        .stride = PositiveAttr(op, "stride", side),
                        .before = padding[side],
                        .after = padding[padding.size() - 2 + side]};
  return PlaceWindows(op, "kernel_size", windows,
                      op.Flag("ceil_mode") ? Rounding::kUp : Rounding::kDown);
}

Spans AdaptiveSpans(const OpCall& op, int side, int64_t extent) {
  constexpr int64_t kMostSteps = int64_t{1} << 60;
  const int64_t count = PositiveAttr(op, "kernel_size", side);
  const Spans spans = Spans::Adaptive(extent, count);
  if (spans.step > kMostSteps / count) {
    throw op.Error("kernel_size", "cuts an extent of ", extent, " into ", count,
                   " cells, whose bounds overflow");
  }
  return spans;
}

Pooling PoolingOf(const OpCall& op) {
  CheckIsImage(op, 0);
  Pooling pooling{.is_max = IsMax(op), .windows = {.layout = LayoutOf(op, "data_format")}};
  const bool counts_padding = !op.Flag("exclusive");
  for (int side = 0; side < 2; ++side) {
    const int64_t extent = op.Type(0).shape[pooling.windows.layout.spatial[side]];
    Spans& spans = pooling.windows.spans[side];
    pooling.counted_limit[side] = extent;
    if (op.Flag("global_pooling")) {
      spans = Spans::Adaptive(extent, 1);
    } else if (op.Flag("adaptive")) {
      spans = AdaptiveSpans(op, side, extent);
    } else {
      const Windows windows = SlidingWindows(op, side, extent);
      spans = Spans::Sliding(windows);
      if (!counts_padding) continue;
      pooling.least_counted[side] = -windows.before;
      pooling.counted_limit[side] += windows.after;
    }
  }
  return pooling;
}

void CheckCellCount(const OpCall& op, const PoolWindows& windows) {
  Shape cells = windows.ResultShape(op.Type(0).shape);
  for (const Spans& spans : windows.spans) cells.push_back(spans.longest());
  if (ShapeProblem(cells).empty()) return;
  throw op.Error("kernel_size", "gives windows of more than 2^48 cells in all over ", op.Type(0));
}

// How many of a window's positions along one side are in [least, limit). It broadcasts over images.
Value CountAlong(prim::Builder& b, const PoolWindows& windows, int side, int64_t least,
                 int64_t limit) {
  const Spans& spans = windows.spans[side];
  const int axis = windows.layout.spatial[side];
  Shape shape(4, 1);
  shape[axis] = spans.count;
  const Index length = spans.Length(Index::Variable(axis, spans.count), least, limit);
  return Tabulate(b, shape, Max(length, 0));
}

Value Divisors(prim::Builder& b, const Pooling& pooling, DType dtype) {
  const auto count = [&](int side) {
    return b.Cast(CountAlong(b, pooling.windows, side, pooling.least_counted[side],
                             pooling.counted_limit[side]),
                  dtype);
  };
  return count(0) * count(1);
}

// Windows that overlap much share the maxima of their rows.
Value Maxima(const PoolWindows& windows, Value x) {
  const auto reduce = [](const PoolWindows& these, Value images) {
    return these.Combine(kMax, these.Cells(images, -kInfinity));
  };
  const auto& [down, across] = windows.spans;
  const int64_t cells_at_once = down.count * down.longest() * across.longest();
  const int64_t cells_by_rows = down.extent * across.longest() + down.count * down.longest();
  if (cells_at_once <= 2 * cells_by_rows || across.count > 2 * across.extent) {
    return reduce(windows, x);
  }
  const auto each_alone = [](int64_t extent) { return Spans::Adaptive(extent, extent); };
  const Value of_rows = reduce({windows.layout, {each_alone(down.extent), across}}, x);
  return reduce({windows.layout, {down, each_alone(across.count)}}, of_rows);
}

// As in Paddle, a window that holds nothing but padding gives the lowest finite float32.
Value MaxPool(prim::Builder& b, const PoolWindows& windows, Value x) {
  Value maxima = Maxima(windows, x);
  for (int side = 0; side < 2; ++side) {
    const Spans& spans = windows.spans[side];
    const auto is_empty = [&](int64_t i) {
      return spans.Length(i, 0, spans.extent).constant() < 1;
    };
    if (!is_empty(0) && !is_empty(spans.count - 1)) continue;
    maxima = Select(CountAlong(b, windows, side, 0, spans.extent) > 0, maxima,
                    std::numeric_limits<float>::lowest());
  }
  return maxima;
}

Types InferPool(const OpCall& op) {
  const PoolWindows windows = PoolingOf(op).windows;
  CheckCellCount(op, windows);
  return {{op.Type(0).dtype, windows.ResultShape(op.Type(0).shape)}};
}

Values DecomposePool(prim::Builder& b, const OpCall& op, const Values& in) {
  const Pooling pooling = PoolingOf(op);
  const PoolWindows& windows = pooling.windows;
  const Value x = in[0];
  const TensorType result{x.dtype(), windows.ResultShape(x.shape())};
  if (result.num_elements() == 0) return {b.Fill(result, 0)};
  if (pooling.is_max) return {MaxPool(b, windows, x)};
  return {windows.Combine(kAdd, windows.Cells(x, 0)) / Divisors(b, pooling, x.dtype())};
}

// Each element's place in its image, in row-major order. It broadcasts over images.
Value Places(prim::Builder& b, const PoolWindows& windows) {
  const int64_t height = windows.spans[0].extent;
  const int64_t width = windows.spans[1].extent;
  const DType dtype = height * width <= std::numeric_limits<int32_t>::max() ? kInt32 : kInt64;
  const Shape shape = windows.layout.Arrange<int64_t>(1, 1, height, width);
  return b.Cast(b.Reshape(b.Iota(height * width), shape), dtype);
}

// Each element sums over the windows that hold it, so nothing is scattered.
Value MaxPoolGradient(prim::Builder& b, const PoolWindows& windows, Value x, Value dy) {
  const auto for_each_cell = [&](Value images) {
    Shape shape = images.shape();
    shape.insert(shape.end(), {1, 1});
    return b.Reshape(images, shape);
  };
  const Value places = Places(b, windows);
  const Scalar nowhere = Scalar::Highest(places.dtype());
  const Value cells = windows.Cells(x, -kInfinity);
  const Value is_maximum = Equal(cells, for_each_cell(Maxima(windows, x))) | NotEqual(cells, cells);
  const Value winners =
      windows.Combine(kMin, Select(is_maximum, windows.Cells(places, nowhere), nowhere));

  const PoolWindows holders = windows.Inverse();
  const Value has_won = Equal(holders.Cells(winners, nowhere), for_each_cell(places));
  return holders.Combine(kAdd, Select(has_won, holders.Cells(dy, 0), 0));
}

Types InferPoolGrad(const OpCall& op) {
  const TensorType result = InferPool(op).front();
  op.CheckSameDType(1, 0);
  op.CheckSameDType(2, 0);
  if (op.Type(1) != result) {
    throw op.Error("y", "must be what pooling 'x' gives, which is ", result, ", got ", op.Type(1));
  }
  op.CheckSameShape(2, 1);
  if (op.Type(0).num_elements() > 0) CheckCellCount(op, PoolingOf(op).windows.Inverse());
  return {op.Type(0)};
}

// The values of `y` are not read, so one that was rounded another way loses no gradient.
Values DecomposePoolGrad(prim::Builder& b, const OpCall& op, const Values& in) {
  const Pooling pooling = PoolingOf(op);
  const Value x = in[0];
  const Value dy = in[2];
  if (x.type().num_elements() == 0) return {x};
  if (pooling.is_max) return {MaxPoolGradient(b, pooling.windows, x, dy)};
  const PoolWindows holders = pooling.windows.Inverse();
  return {holders.Combine(kAdd, holders.Cells(dy * (1 / Divisors(b, pooling, x.dtype())), 0))};
}

constexpr OpDef kOps[] = {
    {.name = "pool2d",
     .operands = {"x"},
     .dtypes = kFloats,
     .infer = InferPool,
     .decompose = DecomposePool},
    {.name = "pool2d_grad",
     .operands = {"x", "y", "dy"},
     .dtypes = kFloats,
     .infer = InferPoolGrad,
     .decompose = DecomposePoolGrad},
};

}  // namespace

std::span<const OpDef> PoolingOps() { return kOps; }

}  // namespace cinn::ops
