#include "cinn/ops/pool_windows.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "cinn/common/arithmetic.h"

namespace cinn::ops {
namespace {

using prim::Value;

constexpr int kImageRank = 4;

// Callers compare averages bit for bit with a running sum. From this many cells on, accuracy counts
// for more.
constexpr int64_t kLongSum = 100'000;

Index BeginOf(const Spans& spans, const Index& i) {
  return (i * spans.step + spans.begin) / spans.divisor;
}

Index EndOf(const Spans& spans, const Index& i) {
  return (i * spans.step + spans.end) / spans.divisor;
}

int64_t LongestUnclipped(const Spans& spans) {
  return CeilDiv(spans.end - spans.begin, spans.divisor);
}

struct Padding {
  int64_t before = 0;
  int64_t after = 0;
};

// What holds the runs whole. None if that is so much that each had better start inside the axis.
std::optional<Padding> PaddingFor(const Spans& spans) {
  const int64_t length = LongestUnclipped(spans);
  const int64_t first = BeginOf(spans, 0).constant();
  const int64_t last = BeginOf(spans, spans.count - 1).constant();
  const Padding padding{.before = std::max<int64_t>(-first, 0),
                        .after = std::max<int64_t>(last + length - spans.extent, 0)};
  if (length > spans.extent || padding.before + padding.after > spans.extent) return std::nullopt;
  return padding;
}

}  // namespace

Spans Spans::Sliding(const Windows& windows) {
  return {.extent = windows.input,
          .count = windows.count,
          .step = windows.stride,
          .begin = -windows.before,
          .end = windows.size - windows.before};
}

Spans Spans::Adaptive(int64_t extent, int64_t count) {
  const int64_t common = std::gcd(extent, count);
  const int64_t step = extent / common;
  const int64_t divisor = count / common;
  return {.extent = extent,
          .count = count,
          .step = step,
          .begin = 0,
          .end = step + divisor - 1,
          .divisor = divisor};
}

// Run i holds p when i * step + begin < (p + 1) * divisor <= i * step + end.
Spans Spans::Inverse() const {
  return {.extent = count,
          .count = extent,
          .step = divisor,
          .begin = divisor - end + step - 1,
          .end = divisor - begin + step - 1,
          .divisor = step};
}

int64_t Spans::longest() const { return std::min(extent, LongestUnclipped(*this)); }

Index Spans::Length(const Index& i, int64_t least, int64_t limit) const {
  return Min(EndOf(*this, i), limit) - Max(BeginOf(*this, i), least);
}

Shape PoolWindows::ResultShape(Shape images) const {
  for (int side = 0; side < 2; ++side) images[layout.spatial[side]] = spans[side].count;
  return images;
}

Value PoolWindows::Cells(Value images, Scalar filler) const {
  prim::Builder& b = images.builder();
  Shape shape = ResultShape(images.shape());
  for (const Spans& runs : spans) shape.push_back(runs.longest());
  if (NumElements(shape) == 0) return b.Fill({images.dtype(), shape}, filler);

  const std::vector<Index> position = prim::AxisVariables(shape);
  std::vector<Index> source(position.begin(), position.begin() + kImageRank);
  Shape before(kImageRank);
  Shape after(kImageRank);
  for (int side = 0; side < 2; ++side) {
    const int axis = layout.spatial[side];
    const Index begin = BeginOf(spans[side], position[axis]);
    const Index& cell = position[kImageRank + side];
    if (const auto padding = PaddingFor(spans[side])) {
      before[axis] = padding->before;
      after[axis] = padding->after;
      source[axis] = begin + padding->before + cell;
    } else {
      source[axis] = Min(Max(begin, 0) + cell, spans[side].extent - 1);
    }
  }
  return b.View(b.Pad(images, before, after, filler), shape, std::move(source));
}

// The masks go on here and not in Cells, where two reductions would share, and so store, them.
Value PoolWindows::Combine(ScalarOp combiner, Value terms) const {
  prim::Builder& b = terms.builder();
  const Shape shape = terms.shape();
  const Axes cells = {kImageRank, kImageRank + 1};
  if (NumElements(shape) == 0) return b.Reduce(combiner, terms, cells);

  const std::vector<Index> position = prim::AxisVariables(shape);
  for (int side = 0; side < 2; ++side) {
    const Spans& runs = spans[side];
    const Index& run = position[layout.spatial[side]];
    const bool is_padded = PaddingFor(runs).has_value();
    if (is_padded && (runs.end - runs.begin) % runs.divisor == 0) continue;
    const Index length =
        is_padded ? EndOf(runs, run) - BeginOf(runs, run) : runs.Length(run, 0, runs.extent);
    const Index remaining = length - position[kImageRank + side];
    const int64_t least = remaining.range().min;
    if (least > 0) continue;
    const Value is_member = Tabulate(b, shape, remaining - least) > -least;
    terms = Select(is_member, terms, Identity(combiner, terms.dtype()));
  }
  const bool keeps_order =
      combiner == ScalarOp::kAdd && spans[0].longest() * spans[1].longest() < kLongSum;
  return keeps_order ? b.SumInOrder(terms, cells) : b.Reduce(combiner, terms, cells);
}

Value Tabulate(prim::Builder& b, const Shape& shape, const Index& index) {
  if (index.is_constant()) return b.Fill({kInt64, shape}, index.constant());
  return b.View(b.Iota(index.range().max + 1), shape, {index});
}

}  // namespace cinn::ops
