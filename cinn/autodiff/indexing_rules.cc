// Gradients of the ops that move, pick or resample elements. Each sends dy back the way it came.
#include <algorithm>
#include <utility>

#include "cinn/autodiff/rules.h"
#include "cinn/ops/around_axis.h"
#include "cinn/ops/slicing.h"

namespace cinn::autodiff {
namespace {

int64_t AxisOf(const Step& s) { return ops::AroundAxis(s.op).axis; }

Expr ScatterAdd(const Expr& x, const Expr& updates, const Expr& index, int64_t axis) {
  return Call("scatter_add", {x, updates, index}, {{"axis", axis}});
}

Expr Flatten(const Expr& x) { return Reshape(x, {x.size()}); }

// Views.

Grads TransposeRule(const Step& s) {
  return {Transpose(s.dy(), Inverse(s.op.AxesOf("axis", s.x().shape())))};
}

// The axis of the result that each axis of x becomes.
Axes BroadcastAxes(const Step& s) {
  const Expr& x = s.x();
  if (s.op.Has("broadcast_axes")) return s.op.AxesOf("broadcast_axes", s.y().shape());
  const Shape& asked = s.op.Ints("out_shape");
  const auto match = std::ranges::find(asked, x.size());
  if (x.rank() == 1 && x.size() > 1 && match != asked.end()) return {match - asked.begin()};
  return AxisRange(s.y().rank() - x.rank(), s.y().rank());
}

Grads BroadcastTo(const Step& s) {
  const Axes axes = BroadcastAxes(s);
  Shape placed(s.y().rank(), 1);
  for (size_t axis = 0; axis < axes.size(); ++axis) placed[axes[axis]] = s.x().shape()[axis];
  const Expr sum = SumTo(s.dy(), placed);
  if (std::ranges::is_sorted(axes)) return {sum};
  Axes order = OtherAxes(axes, s.y().rank());
  order.insert(order.end(), axes.begin(), axes.end());
  return {Transpose(sum, order)};
}

Grads Reverse(const Step& s) { return {Call("reverse", {s.dy()}, s.attrs)}; }

Grads SliceRule(const Step& s) {
  const Expr patch = Reshape(s.dy(), ops::ShapeOf(ops::ReadSlice(s.op)));
  return {Call("slice_assign", {Zeros(s.x()), patch}, s.attrs)};
}

// Joining and splitting.

Grads SliceAssign(const Step& s) {
  const Attributes slice = s.AttrsWith({{"infer_flags", Axes{}}, {"decrease_axis", Axes{}}});
  return {Call("slice_assign", {s.dy(), Zeros(s.x(1))}, s.attrs), Call("slice", {s.dy()}, slice)};
}

Grads Concat(const Step& s) {
  if (s.operands.size() == 1) return PassThrough(s);
  const int64_t axis = AxisOf(s);
  Shape sections;
  sections.reserve(s.operands.size());
  for (const Expr& piece : s.operands) sections.push_back(piece.shape()[axis]);
  const std::vector<Expr> parts =
      s.x().draft().Record("split", {s.dy()}, {{"num_or_sections", sections}, {"axis", axis}});
  return {parts.begin(), parts.end()};
}

Grads Split(const Step& s) {
  std::vector<Expr> parts;
  parts.reserve(s.results.size());
  for (int part = 0; part < std::ssize(s.results); ++part) parts.push_back(s.dy(part));
  return {Call("concat", parts, {{"axis", AxisOf(s)}})};
}

Grads Repeat(const Step& s) {
  const ops::AroundAxis view(s.op);
  return {Sum(Reshape(s.dy(), {view.outer, view.n, s.op.Int("repeats"), view.inner}), {2})};
}

Grads Pad(const Step& s) {
  Shape starts;
  Shape ends;
  for (const int64_t extent : s.x().shape()) {
    starts.push_back(s.op.Ints("paddings")[2 * starts.size()]);
    ends.push_back(starts.back() + extent);
  }
  return {Slice(s.dy(), starts, ends)};
}

// Gathers and scatters.

// As int64 from 0 up. An index out of range is still refused if the forward op is not computed.
Expr Positions(const Expr& index, int64_t extent) {
  return Reshape(Gather(index.draft().Iota(extent), Flatten(index), 0), index.shape());
}

// The gradient of a gather with an index of x's rank.
Expr PutAlongAxis(const Expr& x, const Expr& positions, const Expr& dy, int64_t axis) {
  const Shape& shape = x.shape();
  const auto coordinate = [&](int64_t i) { return x.draft().Iota(shape[i], i, x.rank()); };
  // One pick from each row, as of a label, needs no scatter, and so fuses with its neighbours.
  if (dy.shape()[axis] == 1 && dy.size() == x.size() / shape[axis]) {
    const DType narrow = std::in_range<int32_t>(shape[axis]) ? kInt32 : kInt64;
    return Where(Equal(Cast(coordinate(axis), narrow), Cast(positions, narrow)), dy, 0);
  }
  Expr offset = Zeros(positions, dy.shape());
  for (int64_t i = 0; i < x.rank(); ++i) {
    offset = offset * shape[i] + (i == axis ? positions : coordinate(i));
  }
  return ScatterAdd(Zeros(x, {x.size()}), Flatten(dy), Flatten(offset), 0);
}

Grads GatherRule(const Step& s) {
  const int64_t axis = AxisOf(s);
  if (s.x(1).rank() == 1) return {ScatterAdd(Zeros(s.x()), s.dy(), s.x(1), axis)};
  return {PutAlongAxis(s.x(), Positions(s.x(1), s.x().shape()[axis]), s.dy(), axis)};
}

Grads GatherNd(const Step& s) {
  const Shape& shape = s.x().shape();
  const int64_t depth = s.x(1).shape().back();
  const int64_t width = Extent(shape, AxisRange(depth, s.x().rank()));
  const int64_t count = s.y().size() / width;
  const Expr index = Reshape(s.x(1), {count, depth});
  Expr row = index.draft().Fill({kInt64, {count, 1}}, 0);
  for (int64_t i = 0; i < depth; ++i) {
    row = row * shape[i] + Positions(Slice(index, {0, i}, {count, i + 1}), shape[i]);
  }
  const Expr zeros = Zeros(s.x(), {s.x().size() / width, width});
  return {ScatterAdd(zeros, Reshape(s.dy(), {count, width}), Flatten(row), 0)};
}

Grads LookupTable(const Step& s) {
  const int64_t rows = s.x().shape()[0];
  const Expr ids = Reshape(s.x(1), {s.x(1).size(), 1});
  // Looking up the rows' own numbers refuses the ids that the forward op refuses.
  const Expr row = Call("lookup_table", {ids.draft().Iota(rows, 0, 2), ids}, {{"padding_idx", -1}});
  Expr dy = Reshape(s.dy(), {ids.size(), s.x().shape()[1]});
  if (const int64_t padding = s.op.Int("padding_idx"); padding != -1) {
    dy = Where(Equal(row, (padding + rows) % rows), 0, dy);
  }
  return {ScatterAdd(Zeros(s.x()), dy, Flatten(row), 0)};
}

Grads OneHot(const Step& s) {
  const auto truth = [&](bool value) { return s.x().draft().Fill({kBool, {1}}, value); };
  const Expr is_on =
      Call("one_hot", {s.x(), truth(true), truth(false)}, s.AttrsWith({{"dtype", kBool}}));
  return {std::nullopt, SumTo(Where(is_on, s.dy(), 0), {}), SumTo(Where(is_on, 0, s.dy()), {})};
}

// Of the updates with one index, only that which was written gets a gradient.
Grads ScatterAssign(const Step& s) {
  const int64_t axis = AxisOf(s);
  const Expr& index = s.x(2);
  const Expr numbers = index.draft().Iota(index.size());
  const Expr writers = Call("scatter_assign",
                            {Zeros(numbers, {s.x().shape()[axis]}), numbers, index}, {{"axis", 0}});
  Shape along_axis(s.x().rank(), 1);
  along_axis[axis] = index.size();
  const Expr was_written = Reshape(Equal(Gather(writers, index, 0), numbers), along_axis);
  return {Call("scatter_assign", {s.dy(), Zeros(s.x(1)), index}, s.attrs),
          Where(was_written, Gather(s.dy(), index, axis), 0)};
}

Grads ScatterAddRule(const Step& s) { return {s.dy(), Gather(s.dy(), s.x(2), AxisOf(s))}; }

// Ordering.

Grads Sort(const Step& s) {
  if (s.x().rank() == 0) return PassThrough(s);
  const Expr places = s.x().draft().Record("argsort", {s.x()}, s.attrs)[1];
  return {Gather(s.dy(), places, AxisOf(s))};
}

Grads TopK(const Step& s) {
  if (s.x().rank() == 0) return PassThrough(s);
  return {PutAlongAxis(s.x(), s.y(1), s.dy(), AxisOf(s))};
}

Grads Cumsum(const Step& s) {
  return {Call("cumsum", {s.dy()}, s.AttrsWith({{"reverse", !s.op.Flag("reverse")}}))};
}

// Resizing.

// Keys' kernel with a = -0.5, at the distances 1 + t, t, 1 - t and 2 - t.
std::vector<Expr> CubicWeights(const Expr& t) {
  const auto near = [](const Expr& d) { return (1.5 * d - 2.5) * d * d + 1; };
  const auto far = [](const Expr& d) { return -0.5 * d * (1 - d) * (1 - d); };
  return {far(t), near(t), near(1 - t), far(1 - t)};
}

// Takes one axis of dy back to its length in x. Positions are float32, as in the forward op.
Expr Unstretch(const Expr& dy, int64_t axis, int64_t length, const std::string& mode) {
  Shape shape = dy.shape();
  if (shape[axis] == length) return dy;
  const double scale = static_cast<float>(length) / static_cast<float>(shape[axis]);
  const Expr i = Cast(dy.draft().Iota(shape[axis], axis, dy.rank()), kFloat32);
  shape[axis] = length;
  Expr dx = Zeros(dy, shape);
  const auto add_at = [&](const Expr& position, const Expr& terms) {
    const Expr inside = Call("clip", {Flatten(position)}, {{"min", 0}, {"max", length - 1}});
    dx = ScatterAdd(dx, terms, inside, axis);
  };
  if (mode == "nearest") {
    add_at(Cast(i * scale, kInt64), dy);
    return dx;
  }
  const Expr position = (i + 0.5) * scale - 0.5;
  const Expr floor = Call("floor", {position});
  const Expr t = Cast(position, dy.dtype()) - Cast(floor, dy.dtype());
  const bool is_cubic = mode == "bicubic";
  int tap = is_cubic ? -1 : 0;
  for (const Expr& weight : is_cubic ? CubicWeights(t) : std::vector<Expr>{1 - t, t}) {
    add_at(Cast(floor, kInt64) + tap++, dy * weight);
  }
  return dx;
}

// A scatter is quick when it moves whole rows, so the columns are transposed into rows.
Grads Resize(const Step& s) {
  const Shape& shape = s.x().shape();
  const std::string& mode = s.op.Text("mode");
  const Expr with_height = Unstretch(s.dy(), 2, shape[2], mode);
  const Axes swapped = {0, 1, 3, 2};
  return {Transpose(Unstretch(Transpose(with_height, swapped), 2, shape[3], mode), swapped)};
}

}  // namespace

Rules IndexingRules() {
  return {
      {"reshape", PassThrough},
      {"squeeze", PassThrough},
      {"expand_dims", PassThrough},
      {"transpose", TransposeRule},
      {"broadcast_to", BroadcastTo},
      {"reverse", Reverse},
      {"flip", Reverse},
      {"slice", SliceRule},

      {"slice_assign", SliceAssign},
      {"concat", Concat},
      {"split", Split},
      {"repeat", Repeat},
      {"pad", Pad},

      {"gather", GatherRule},
      {"gather_nd", GatherNd},
      {"lookup_table", LookupTable},
      {"one_hot", OneHot},
      {"scatter_assign", ScatterAssign},
      {"scatter_add", ScatterAddRule},

      {"sort", Sort},
      {"top_k", TopK},
      {"cumsum", Cumsum},
      {"resize", Resize},
  };
}

}  // namespace cinn::autodiff
