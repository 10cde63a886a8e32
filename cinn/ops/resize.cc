// Image resampling.
#include <algorithm>
#include <bit>
#include <numeric>

#include "cinn/ops/families.h"

namespace cinn::ops {
namespace {

using prim::Coordinate;
using prim::Value;

constexpr int kRows = 2;
constexpr int kColumns = 3;

// float32 holds every whole number up to this one.
constexpr int64_t kMaxExactInteger = int64_t{1} << 24;

// Positions with a longer period than this would differ from one vector to the next.
constexpr int64_t kMaxDenominator = 8;

constexpr DTypeSet kImageDTypes{"floating point or int32",
                                [](DType d) { return IsFloat(d) || d == kInt32; }};

Types InferResize(const OpCall& op) {
  const TensorType& x = op.Type(0);
  if (x.rank() != 4) throw op.Error("x", "must have rank 4, in the layout NCHW, got ", x);
  const Shape& size = op.ShapeAttr("out_shape");
  if (size.size() != 2) throw op.Error("out_shape", "must be [H, W], got ", ToString(size));
  const std::string& mode = op.Text("mode");
  if (mode != "nearest" && mode != "bilinear" && mode != "bicubic") {
    throw op.Error("mode", "must be 'nearest', 'bilinear' or 'bicubic', got '", mode, "'");
  }
  if (x.shape[kRows] * x.shape[kColumns] == 0 && NumElements(size) > 0) {
    throw op.Error("x", "has no pixels to sample: ", x);
  }
  return {{x.dtype, {x.shape[0], x.shape[1], size[0], size[1]}}};
}

// One axis of the image, and its lengths before and after.
struct Stretch {
  int axis;
  int64_t in;
  int64_t out;

  float scale() const { return static_cast<float>(in) / static_cast<float>(out); }
  int64_t numerator() const { return in / std::gcd(in, out); }
  int64_t denominator() const { return out / std::gcd(in, out); }
  // If so, no position rounds in float32, and views with constant shuffles can replace gathers.
  bool is_exact() const {
    return in == out ||
           (denominator() <= kMaxDenominator && std::has_single_bit<uint64_t>(denominator()) &&
            2 * in * denominator() <= kMaxExactInteger);
  }
  Index variable() const { return Index::Variable(axis, out); }
  // The result's positions, in a shape that broadcasts to the image.
  Value Positions(prim::Builder& b) const {
    return b.Cast(b.Reshape(b.Iota(out), axis == kRows ? Shape{out, 1} : Shape{out}), kFloat32);
  }
};

Coordinate Nearest(prim::Builder& b, const Stretch& along) {
  if (along.is_exact()) return along.variable() * along.numerator() / along.denominator();
  return b.Cast(along.Positions(b) * along.scale(), kInt64);
}

// The neighbours of each sample along one axis. An axis that keeps its length has one, unweighted.
struct Taps {
  std::vector<Coordinate> coordinates;
  Values weights;
};

// Keys' kernel with a = -0.5, at the distances 1 + t, t, 1 - t and 2 - t.
Values CubicWeights(Value t) {
  const auto near = [](Value d) { return (1.5 * d - 2.5) * d * d + 1; };
  const auto far = [](Value d) { return -0.5 * d * (1 - d) * (1 - d); };
  return {far(t), near(t), near(1 - t), far(1 - t)};
}

Taps TapsOf(prim::Builder& b, const Stretch& along, bool is_cubic, DType dtype) {
  if (along.in == along.out) return {.coordinates = {along.variable()}};
  const Value position = (along.Positions(b) + 0.5) * along.scale() - 0.5;
  const Value floor = b.Map(ScalarOp::kFloor, {position});
  const Value t = b.Cast(position, dtype) - b.Cast(floor, dtype);
  Taps taps{.weights = is_cubic ? CubicWeights(t) : Values{1 - t, t}};
  const int64_t reach = is_cubic ? 2 : 1;
  for (int64_t offset = 1 - reach; offset <= reach; ++offset) {
    if (along.is_exact()) {
      const Index doubled = (along.variable() * 2 + 1) * along.numerator() - along.denominator();
      taps.coordinates.emplace_back(doubled / (2 * along.denominator()) + offset);
    } else {
      taps.coordinates.emplace_back(b.Cast(floor, kInt64) + offset);
    }
  }
  return taps;
}

// Repeats the edges of x as far as a view's taps reach, and moves the taps to match.
Value ExtendEdges(prim::Builder& b, Value x, int axis, Taps& taps) {
  const auto* first = std::get_if<Index>(&taps.coordinates.front());
  if (first == nullptr) return x;
  const auto edge = [&](int64_t position, int64_t width) {
    Shape shape = x.shape();
    shape[axis] = width;
    std::vector<Index> coordinates = prim::AxisVariables(shape);
    coordinates[axis] = position;
    return b.View(x, shape, std::move(coordinates));
  };
  const int64_t last = x.shape()[axis] - 1;
  const int64_t before = std::max<int64_t>(-first->range().min, 0);
  const int64_t after = std::max(std::get<Index>(taps.coordinates.back()).range().max, last) - last;
  for (Coordinate& tap : taps.coordinates) tap = std::get<Index>(tap) + before;
  return b.Concat({edge(0, before), x, edge(last, after)}, axis);
}

class Interpolation {
 public:
  Interpolation(prim::Builder& b, bool is_truncated) : b_(b), is_truncated_(is_truncated) {}

  // Along the columns first, and then along the rows.
  Value Sample(Value x, const Shape& shape, const Taps& rows, const Taps& columns) const {
    const std::vector<Index> at = prim::AxisVariables(shape);
    Values lines;
    for (const Coordinate& row : rows.coordinates) {
      Values pixels;
      for (const Coordinate& column : columns.coordinates) {
        pixels.push_back(b_.Gather(x, shape, {at[0], at[1], row, column}));
      }
      lines.push_back(Blend(pixels, columns.weights));
    }
    return Blend(lines, rows.weights);
  }

 private:
  // The weights add up to 1 only roughly, so a flat area of 7 could truncate to 6. For integers
  // they therefore apply to the differences from the sample that the position follows.
  Value Blend(const Values& samples, const Values& weights) const {
    if (weights.empty()) return samples.front();
    const size_t anchor = samples.size() / 2 - 1;
    Value sum = is_truncated_ ? samples[anchor] : samples[anchor] * weights[anchor];
    for (size_t tap = 0; tap < samples.size(); ++tap) {
      if (tap == anchor) continue;
      sum = sum + (is_truncated_ ? samples[tap] - samples[anchor] : samples[tap]) * weights[tap];
    }
    return sum;
  }

  prim::Builder& b_;
  bool is_truncated_;
};

Values DecomposeResize(prim::Builder& b, const OpCall& op, const Values& in) {
  const TensorType& source = op.Type(0);
  const TensorType result = InferResize(op).front();
  if (result.num_elements() == 0) return {b.Fill(result, 0)};
  if (result == source) return in;
  const Stretch down{kRows, source.shape[kRows], result.shape[kRows]};
  const Stretch across{kColumns, source.shape[kColumns], result.shape[kColumns]};
  if (op.Text("mode") == "nearest") {
    const std::vector<Index> at = prim::AxisVariables(result.shape);
    return {b.Gather(in[0], result.shape, {at[0], at[1], Nearest(b, down), Nearest(b, across)})};
  }

  const bool is_cubic = op.Text("mode") == "bicubic";
  const DType dtype = source.dtype == kFloat64 ? kFloat64 : kFloat32;
  const Interpolation interpolation(b, /*is_truncated=*/source.dtype == kInt32);
  Taps rows = TapsOf(b, down, is_cubic, dtype);
  Taps columns = TapsOf(b, across, is_cubic, dtype);
  Value x = ExtendEdges(b, b.Cast(in[0], dtype), kRows, rows);
  x = ExtendEdges(b, x, kColumns, columns);
  if (down.in < down.out * std::ssize(rows.coordinates)) {
    // Rows serve several results each, so they are stretched once, beforehand.
    Shape stretched = result.shape;
    stretched[kRows] = x.shape()[kRows];
    x = interpolation.Sample(x, stretched,
                             {.coordinates = {Index::Variable(kRows, stretched[kRows])}}, columns);
    columns = {.coordinates = {across.variable()}};
  }
  return {b.Cast(interpolation.Sample(x, result.shape, rows, columns), result.dtype)};
}

constexpr OpDef kOps[] = {
    {.name = "resize",
     .operands = {"x"},
     .dtypes = kImageDTypes,
     .halves = Halves::kKeep,
     .infer = InferResize,
     .decompose = DecomposeResize},
};

}  // namespace

std::span<const OpDef> ResizeOps() { return kOps; }

}  // namespace cinn::ops
