// Image resampling.
#include <bit>

#include "cinn/ops/families.h"

namespace cinn::ops {
namespace {

using prim::Coordinate;
using prim::Value;

constexpr int kRows = 2;
constexpr int kColumns = 3;

// float32 holds every whole number up to this one.
constexpr int64_t kMaxExactInteger = int64_t{1} << 24;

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
  Index variable() const { return Index::Variable(axis, out); }
  // The result's positions, in a shape that broadcasts to the image.
  Value Positions(prim::Builder& b) const {
    return b.Cast(b.Reshape(b.Iota(out), axis == kRows ? Shape{out, 1} : Shape{out}), kFloat32);
  }
};

// Where the float32 product is exact, a view does the work of a gather.
Coordinate Nearest(prim::Builder& b, const Stretch& along) {
  if (along.in == along.out) return along.variable();
  if (along.in <= kMaxExactInteger && along.out <= kMaxExactInteger) {
    if (along.in % along.out == 0) return along.variable() * (along.in / along.out);
    const int64_t factor = along.out / along.in;
    if (along.out % along.in == 0 && std::has_single_bit<uint64_t>(factor)) {
      return along.variable() / factor;
    }
  }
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
  const Value first = b.Cast(floor, kInt64) - (is_cubic ? 1 : 0);
  for (int64_t tap = 0; tap < taps.weights.size(); ++tap)
    taps.coordinates.emplace_back(first + tap);
  return taps;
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
  const Taps rows = TapsOf(b, down, is_cubic, dtype);
  Taps columns = TapsOf(b, across, is_cubic, dtype);
  Value x = b.Cast(in[0], dtype);
  if (down.in < down.out * std::ssize(rows.coordinates)) {
    // Rows serve several results each, so they are stretched once, beforehand.
    Shape stretched = result.shape;
    stretched[kRows] = down.in;
    x = interpolation.Sample(x, stretched, {.coordinates = {Index::Variable(kRows, down.in)}},
                             columns);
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
