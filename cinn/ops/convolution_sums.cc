#include "cinn/ops/convolution_sums.h"

#include <algorithm>
#include <map>
#include <optional>

#include "cinn/ops/phases.h"

namespace cinn::ops {
namespace {

using prim::Value;

enum class Loop : uint8_t {
  kImage,
  kGroup,
  kInChannel,
  kOutChannel,
  kRow,
  kColumn,
  kTapRow,
  kTapColumn,
  kPhaseRow,
  kPhaseColumn,
};
using enum Loop;
using Loops = std::vector<Loop>;
using Extents = std::map<Loop, int64_t>;

Loops Order(const ImageLayout& layout, const Loops& batch, const Loops& channel, const Loops& row,
            const Loops& column) {
  Loops order;
  for (const Loops& part : layout.Arrange(batch, channel, row, column)) {
    order.insert(order.end(), part.begin(), part.end());
  }
  return order;
}

// The loops of one contraction.
class Domain {
 public:
  Domain(const Extents& extents, const Loops& kept, const Loops& summed) {
    for (const Loop loop : kept) Add(loop, extents.at(loop));
    for (const Loop loop : summed) {
      summed_.push_back(std::ssize(shape_));
      Add(loop, extents.at(loop));
    }
  }

  const Index& operator[](Loop loop) const { return variables_.at(loop); }

  Value Read(Value x, std::vector<Index> coordinates) const {
    return x.builder().View(x, shape_, std::move(coordinates));
  }
  Value Contract(Value x, Value y) const { return x.builder().Contract(x, y, summed_); }

 private:
  void Add(Loop loop, int64_t extent) {
    variables_[loop] = Index::Variable(static_cast<int>(shape_.size()), extent);
    shape_.push_back(extent);
  }

  Shape shape_;
  Axes summed_;
  std::map<Loop, Index> variables_;
};

Extents ExtentsOf(const Convolution& conv) {
  const auto& [rows, columns] = conv.windows;
  return {{kImage, conv.batch},
          {kGroup, conv.groups},
          {kInChannel, conv.in_channels},
          {kOutChannel, conv.out_channels},
          {kRow, rows.count},
          {kColumn, columns.count},
          {kTapRow, rows.size},
          {kTapColumn, columns.size}};
}

Index InChannel(const Convolution& conv, const Domain& at) {
  return at[kGroup] * conv.in_channels + at[kInChannel];
}

Index OutChannel(const Convolution& conv, const Domain& at) {
  return at[kGroup] * conv.out_channels + at[kOutChannel];
}

Index PaddedCell(const Windows& windows, const Index& window, const Index& tap) {
  return window * windows.stride + tap * windows.dilation;
}

// The cell of the zero-padded `x` under each tap of each window.
Value Cells(const Convolution& conv, const Domain& at, Value x) {
  const ImageLayout& layout = conv.layout;
  const auto& [rows, columns] = conv.windows;
  const Value padded =
      x.builder().Pad(x, layout.Arrange<int64_t>(0, 0, rows.before, columns.before),
                      layout.Arrange<int64_t>(0, 0, rows.overhang(), columns.overhang()), 0);
  return at.Read(padded, layout.Arrange(at[kImage], InChannel(conv, at),
                                        PaddedCell(rows, at[kRow], at[kTapRow]),
                                        PaddedCell(columns, at[kColumn], at[kTapColumn])));
}

bool HasNoTerms(const Convolution& conv) {
  return NumElements(conv.w_shape()) == 0 || NumElements(conv.y_shape()) == 0;
}

Value Zeros(Value like, const Shape& shape) {
  return like.builder().Fill({like.dtype(), shape}, 0);
}

// The elements of dx that belong to these phases. Each pair of phases has channels of its own.
// Both `dy` and the phases come from PadForPhases.
Value PhaseSums(const Convolution& conv, const Phases& rows, const Phases& columns, Value w,
                Value dy) {
  const ImageLayout& layout = conv.layout;
  Convolution dense = conv;
  dense.windows = {rows.windows, columns.windows};
  Extents extents = ExtentsOf(dense);
  extents[kPhaseRow] = rows.count;
  extents[kPhaseColumn] = columns.count;
  const Domain at(
      extents,
      Order(layout, {kImage}, {kPhaseRow, kPhaseColumn, kGroup, kInChannel}, {kRow}, {kColumn}),
      Order(layout, {}, {kOutChannel}, {kTapRow}, {kTapColumn}));
  const Value weights = at.Read(
      w, layout.Arrange(OutChannel(conv, at), at[kInChannel], rows.Tap(at[kPhaseRow], at[kTapRow]),
                        columns.Tap(at[kPhaseColumn], at[kTapColumn])));
  const auto cell = [&](const Phases& some, Loop phase, Loop window, Loop tap) {
    return PaddedCell(some.windows, at[window], at[tap]) + some.Shift(at[phase]) -
           some.windows.before;
  };
  const Value gradients = at.Read(
      dy, layout.Arrange(at[kImage], OutChannel(conv, at), cell(rows, kPhaseRow, kRow, kTapRow),
                         cell(columns, kPhaseColumn, kColumn, kTapColumn)));
  const Value sums = at.Contract(gradients, weights);
  const int64_t channels = rows.count * columns.count * conv.groups * conv.in_channels;
  return w.builder().Reshape(
      sums, layout.Arrange(conv.batch, channels, rows.windows.count, columns.windows.count));
}

// Pads dy once for all phases, and makes their windows refer to the result.
Value PadForPhases(const ImageLayout& layout, Value dy,
                   std::array<std::vector<Phases>, 2>& phases) {
  Shape before(4);
  Shape after(4);
  for (const int i : {0, 1}) {
    const int axis = layout.spatial[i];
    for (const Phases& some : phases[i]) {
      before[axis] = std::max(before[axis], some.windows.before);
      Windows furthest = some.windows;
      furthest.before -= some.Shift(0).constant();
      after[axis] = std::max(after[axis], furthest.overhang());
    }
    for (Phases& some : phases[i]) some.windows.before -= before[axis];
  }
  return dy.builder().Pad(dy, before, after, 0);
}

// `if_met` at the elements whose coordinates make every one of `zeros` 0, and `otherwise`
// elsewhere.
Value SelectWhereZero(const std::vector<Index>& zeros, Value if_met, Value otherwise) {
  prim::Builder& b = if_met.builder();
  std::optional<Value> is_met;
  for (const Index& index : zeros) {
    if (index == Index(0)) continue;
    const Range range = index.range();
    const Value above_least =
        b.View(b.Iota(range.max - range.min + 1), if_met.shape(), {index - range.min});
    const Value is_zero = Equal(above_least, -range.min);
    is_met = is_met ? *is_met & is_zero : is_zero;
  }
  return is_met ? Select(*is_met, if_met, otherwise) : if_met;
}

}  // namespace

Shape Convolution::x_shape() const {
  return layout.Arrange(batch, groups * in_channels, windows[0].input, windows[1].input);
}

Shape Convolution::w_shape() const {
  return layout.Arrange(groups * out_channels, in_channels, windows[0].size, windows[1].size);
}

Shape Convolution::y_shape() const {
  return layout.Arrange(batch, groups * out_channels, windows[0].count, windows[1].count);
}

Value Convolve(const Convolution& conv, Value x, Value w) {
  if (HasNoTerms(conv)) return Zeros(x, conv.y_shape());
  const ImageLayout& layout = conv.layout;
  const Domain at(ExtentsOf(conv),
                  Order(layout, {kImage}, {kGroup, kOutChannel}, {kRow}, {kColumn}),
                  Order(layout, {}, {kInChannel}, {kTapRow}, {kTapColumn}));
  const Value cells = Cells(conv, at, x);
  const Value weights =
      at.Read(w, layout.Arrange(OutChannel(conv, at), at[kInChannel], at[kTapRow], at[kTapColumn]));
  return x.builder().Reshape(at.Contract(cells, weights), conv.y_shape());
}

Value FilterGradient(const Convolution& conv, Value x, Value dy) {
  if (HasNoTerms(conv)) return Zeros(x, conv.w_shape());
  const ImageLayout& layout = conv.layout;
  const Domain at(ExtentsOf(conv),
                  Order(layout, {kGroup, kOutChannel}, {kInChannel}, {kTapRow}, {kTapColumn}),
                  {kImage, kRow, kColumn});
  const Value gradients =
      at.Read(dy, layout.Arrange(at[kImage], OutChannel(conv, at), at[kRow], at[kColumn]));
  const Value cells = Cells(conv, at, x);
  return x.builder().Reshape(at.Contract(gradients, cells), conv.w_shape());
}

Value DataGradient(const Convolution& conv, Value w, Value dy) {
  const Shape shape = conv.x_shape();
  Value dx = Zeros(w, shape);
  if (HasNoTerms(conv) || NumElements(shape) == 0) return dx;
  const ImageLayout& layout = conv.layout;
  const std::vector<Index> at = prim::AxisVariables(shape);
  std::array phases = {SplitIntoPhases(conv.windows[0]), SplitIntoPhases(conv.windows[1])};
  const Value padded = PadForPhases(layout, dy, phases);
  for (const Phases& rows : phases[0]) {
    for (const Phases& columns : phases[1]) {
      const Phases::Place row = rows.Locate(at[layout.spatial[0]]);
      const Phases::Place column = columns.Locate(at[layout.spatial[1]]);
      const Index phase = row.phase * columns.count + column.phase;
      const Index channel = phase * shape[layout.channel] + at[layout.channel];
      const Value spread =
          w.builder().View(PhaseSums(conv, rows, columns, w, padded), shape,
                           layout.Arrange(at[0], channel, row.window, column.window));
      std::vector<Index> misses = row.misses;
      misses.insert(misses.end(), column.misses.begin(), column.misses.end());
      dx = SelectWhereZero(misses, spread, dx);
    }
  }
  return dx;
}

}  // namespace cinn::ops
