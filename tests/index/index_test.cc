#include "cinn/index/index.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "cinn/common/text.h"

namespace cinn::test {
namespace {

constexpr std::array<int64_t, 3> kExtents = {4, 6, 5};
constexpr int64_t kPoints = kExtents[0] * kExtents[1] * kExtents[2];

int64_t Coordinate(int64_t point, int variable) {
  for (int before = 0; before < variable; ++before) point /= kExtents[before];
  return point % kExtents[variable];
}

// An expression beside its value at every point, worked out with plain integers.
struct Tabulated {
  Index index;
  std::vector<int64_t> values;
};

template <typename ValueAt>
Tabulated Tabulate(Index index, ValueAt value_at) {
  Tabulated table{std::move(index)};
  for (int64_t point = 0; point < kPoints; ++point) table.values.push_back(value_at(point));
  return table;
}

int64_t Floor(int64_t a, int64_t b) {
  return static_cast<int64_t>(std::floor(static_cast<double>(a) / static_cast<double>(b)));
}

Tabulated RandomExpression(std::mt19937& engine, int depth) {
  const auto pick = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(engine);
  };
  if (depth == 0) {
    const int id = pick(0, 2);
    return Tabulate(Index::Variable(id, kExtents[id]),
                    [&](int64_t p) { return Coordinate(p, id); });
  }
  const Tabulated a = RandomExpression(engine, depth - 1);
  const std::vector<int64_t>& x = a.values;
  const int64_t k = pick(-12, 12);
  const int64_t d = pick(1, 12);
  switch (pick(0, 8)) {
    case 0: return Tabulate(a.index + k, [&](int64_t p) { return x[p] + k; });
    case 1: return Tabulate(a.index * k, [&](int64_t p) { return x[p] * k; });
    case 2: return Tabulate(a.index / d, [&](int64_t p) { return Floor(x[p], d); });
    case 3: return Tabulate(a.index % d, [&](int64_t p) { return x[p] - d * Floor(x[p], d); });
    case 4: return Tabulate(Min(a.index, k), [&](int64_t p) { return std::min(x[p], k); });
    case 5:  // Two digits of one number, which the simplifier may join.
      return Tabulate(a.index / d % 3 * d + a.index % d,
                      [&](int64_t p) { return x[p] - 3 * d * Floor(x[p], 3 * d); });
    default: {
      const Tabulated b = RandomExpression(engine, pick(0, depth - 1));
      return Tabulate(a.index * k + b.index, [&](int64_t p) { return x[p] * k + b.values[p]; });
    }
  }
}

TEST(IndexTest, SimplifiedExpressionsKeepTheirValuesAndRanges) {
  std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  for (int trial = 0; trial < 3000; ++trial) {
    const auto [index, values] = RandomExpression(engine, 1 + trial % 6);
    for (int64_t point = 0; point < kPoints; ++point) {
      ASSERT_EQ(index.Evaluate([&](int id) { return Coordinate(point, id); }), values[point])
          << index;
    }
    ASSERT_LE(index.range().min, std::ranges::min(values)) << index;
    ASSERT_GE(index.range().max, std::ranges::max(values)) << index;
  }
}

TEST(IndexTest, SubstitutionIsComposition) {
  std::mt19937 engine(2);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  for (int trial = 0; trial < 1000; ++trial) {
    const Tabulated outer = RandomExpression(engine, 4);
    const Tabulated inner = RandomExpression(engine, 3);
    const Index composed = outer.index.Substitute(0, inner.index % kExtents[0]);
    for (int64_t point = 0; point < kPoints; ++point) {
      const int64_t first =
          inner.values[point] - kExtents[0] * Floor(inner.values[point], kExtents[0]);
      ASSERT_EQ(composed.Evaluate([&](int id) { return Coordinate(point, id); }),
                outer.values[point - Coordinate(point, 0) + first])
          << outer.index << " with i0 = " << inner.index;
    }
  }
}

TEST(IndexTest, RangesRemoveDivisions) {
  const Index row = Index::Variable(0, 5);
  const Index column = Index::Variable(1, 8);
  EXPECT_EQ((row * 8 + column) / 8, row);
  EXPECT_EQ((row * 8 + column) % 8, column);
  EXPECT_EQ((row * 8 + column) / 16, row / 2);
  EXPECT_EQ(column / 3 * 3 + column % 3, column);
  EXPECT_EQ(Min(column, 7), column);
  EXPECT_EQ(row + column - row, column);
}

// Without this, a pair of reshapes would turn contiguous loads into gathers.
TEST(IndexTest, FlattenUndoesUnflatten) {
  const std::vector<std::vector<int64_t>> shapes = {
      {360}, {8, 45}, {3, 4, 30}, {2, 3, 1, 4, 5, 3}, {45, 2, 4}};
  for (const auto& source : shapes) {
    std::vector<Index> position(source.size());
    for (int axis = 0; axis < source.size(); ++axis) {
      position[axis] = Index::Variable(axis, source[axis]);
    }
    const Index offset = Flatten(position, source);
    for (const auto& shape : shapes) EXPECT_EQ(Flatten(Unflatten(offset, shape), shape), offset);
  }
}

TEST(IndexTest, AnswersQuestionsAboutVariables) {
  const Index index = Index::Variable(0, 9) * 4 + Index::Variable(1, 9) / 2 * 6 + 2;
  EXPECT_EQ(Cat(index), "4*i0 + 6*(i1 / 2) + 2");
  EXPECT_EQ(index.Stride(0), 4);
  EXPECT_TRUE(index.IsLinearIn(0));
  EXPECT_FALSE(index.IsLinearIn(1));
  EXPECT_TRUE(index.DependsOn(1));
  EXPECT_FALSE(index.DependsOn(2));
  EXPECT_TRUE(index.IsMultipleOf(2));
  EXPECT_FALSE(index.IsMultipleOf(4));
}

}  // namespace
}  // namespace cinn::test
