// The host's routines on several threads, at sizes that reach each of their methods. The Python
// tests sweep them more widely; these are what the sanitizers see.
#include <algorithm>
#include <random>

#include "cinn/runtime/threads.h"
#include "tests/support/cases.h"
#include "tests/support/evaluation.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"

namespace cinn::test {
namespace {

using Numbers = std::vector<int64_t>;

// From 0 to `limit` - 1.
Numbers RandomNumbers(int64_t count, int64_t limit, int seed = 1) {
  std::mt19937 engine(seed);
  Numbers numbers(count);
  for (int64_t& number : numbers) number = static_cast<int64_t>(engine() % limit);
  return numbers;
}

Tensor TensorOf(const TensorType& type, const Numbers& numbers) {
  return Generate(type, [&](int64_t offset) { return numbers[offset]; });
}

template <typename Case>
class OnFourThreads : public testing::TestWithParam<Case> {
 protected:
  void SetUp() override { SetNumThreads(4); }
  void TearDown() override { SetNumThreads(threads_before_); }

  Evaluation net_;

 private:
  int threads_before_ = NumThreads();
};

struct SortCase {
  const char* name;
  DType dtype;
  int64_t rows, length, values, k;
};

using SortRoutineTest = OnFourThreads<SortCase>;

TEST_P(SortRoutineTest, OrdersValuesAndBreaksTiesByPosition) {
  const auto [name, dtype, rows, length, values, k] = GetParam();
  const Numbers x = RandomNumbers(rows * length, values);
  Numbers sorted;
  Numbers smallest;
  for (int64_t row = 0; row < rows; ++row) {
    Numbers keys(length);
    for (int64_t i = 0; i < length; ++i) keys[i] = x[row * length + i] * length + i;
    std::ranges::sort(keys);
    for (int64_t i = 0; i < length; ++i) {
      sorted.push_back(keys[i] / length);
      if (i < k) smallest.push_back(keys[i] % length);
    }
  }
  const Variable input = net_.Feed(TensorOf({dtype, {rows, length}}, x));
  EXPECT_THAT(net_.RunAll({net_.Sort(input, 1, true), net_.TopK(input, k, 1, false)[1]}),
              testing::ElementsAre(IsIdentical(TensorOf({dtype, {rows, length}}, sorted)),
                                   IsIdentical(TensorOf({kInt64, {rows, k}}, smallest))));
}

const SortCase kSorts[] = {
    {"ShortRows", kFloat32, 501, 7, 100, 7},
    {"RankedRows", kInt16, 67, 61, 1000, 3},
    {"Bytes", kUInt8, 5, 1031, 256, 1031},
    {"WideKeys", kFloat64, 9, 1031, 1 << 30, 17},
    {"SharedRowSelected", kFloat32, 1, 70'001, 1 << 20, 5},
    {"SharedRowOfTies", kInt64, 1, 40'003, 3, 40'003},
};
INSTANTIATE_TEST_SUITE_P(Routines, SortRoutineTest, testing::ValuesIn(kSorts), CaseName());

// The routine works along the middle axis.
struct AxisCase {
  const char* name;
  DType dtype;
  int64_t outer, extent, inner;
  int64_t updates = 0;
};

using RunningSumRoutineTest = OnFourThreads<AxisCase>;

TEST_P(RunningSumRoutineTest, AddsInBothDirections) {
  const AxisCase& c = GetParam();
  const TensorType type{c.dtype, {c.outer, c.extent, c.inner}};
  const Numbers x = RandomNumbers(type.num_elements(), 10);
  Numbers through = x;
  Numbers after(x.size());
  for (int64_t i = 0, j = std::ssize(x) - 1; j >= 0; ++i, --j) {
    if (i / c.inner % c.extent == 0) continue;
    through[i] += through[i - c.inner];
    after[j] = after[j + c.inner] + x[j + c.inner];
  }
  const Variable input = net_.Feed(TensorOf(type, x));
  EXPECT_THAT(net_.RunAll({net_.Cumsum(input, 1), net_.Cumsum(input, 1, true, true)}),
              testing::ElementsAre(IsIdentical(TensorOf(type, through)),
                                   IsIdentical(TensorOf(type, after))));
}

const AxisCase kRunningSums[] = {
    {"OneLongRow", kFloat32, 1, 70'001, 1},
    {"ManyRows", kInt64, 131, 259, 1},
    {"FewColumns", kFloat64, 2, 9001, 3},
    {"Strips", kFloat32, 1, 37, 1031},
};
INSTANTIATE_TEST_SUITE_P(Routines, RunningSumRoutineTest, testing::ValuesIn(kRunningSums),
                         CaseName());

using ScatterRoutineTest = OnFourThreads<AxisCase>;

TEST_P(ScatterRoutineTest, AddsEveryUpdateOrKeepsTheLast) {
  const AxisCase& c = GetParam();
  const TensorType type{c.dtype, {c.outer, c.extent, c.inner}};
  const TensorType updates_type{c.dtype, {c.outer, c.updates, c.inner}};
  const Numbers x = RandomNumbers(type.num_elements(), 10);
  const Numbers updates = RandomNumbers(updates_type.num_elements(), 10, 2);
  const Numbers index = RandomNumbers(c.updates, c.extent, 3);
  Numbers added = x;
  Numbers assigned = x;
  for (int64_t i = 0; i < std::ssize(updates); ++i) {
    const int64_t slice = i / c.inner;
    const int64_t to = (slice / c.updates * c.extent + index[slice % c.updates]) * c.inner;
    added[to + i % c.inner] += updates[i];
    assigned[to + i % c.inner] = updates[i];
  }
  const Variable table = net_.Feed(TensorOf(type, x));
  const Variable slices = net_.Feed(TensorOf(updates_type, updates));
  const Variable places = net_.Feed(TensorOf({kInt32, {c.updates}}, index));
  EXPECT_THAT(net_.RunAll({net_.ScatterAdd(table, slices, places, 1),
                           net_.ScatterAssign(table, slices, places, 1)}),
              testing::ElementsAre(IsIdentical(TensorOf(type, added)),
                                   IsIdentical(TensorOf(type, assigned))));
}

const AxisCase kScatters[] = {
    {"DenseScalars", kFloat32, 1, 1031, 1, 40'003},
    {"SparseScalars", kFloat32, 1, 70'001, 1, 2003},
    {"LongSlices", kFloat32, 2, 67, 131, 259},
    {"ManyOuter", kInt64, 37, 19, 3, 521},
};
INSTANTIATE_TEST_SUITE_P(Routines, ScatterRoutineTest, testing::ValuesIn(kScatters), CaseName());

struct SolverCase {
  const char* name;
  DType dtype;
  int64_t batch, order, columns;
};

using SolverRoutineTest = OnFourThreads<SolverCase>;

// With a lower triangle of ones, L @ transpose(L) is min(row, column) + 1, and L @ X is the running
// sums of X. Every step is then exact.
TEST_P(SolverRoutineTest, FactorsAndSolvesExactly) {
  const SolverCase& c = GetParam();
  const TensorType square{c.dtype, {c.batch, c.order, c.order}};
  const auto row = [&](int64_t i) { return i / c.order % c.order; };
  const Tensor lower = Generate(square, [&](int64_t i) { return i % c.order <= row(i) ? 1 : 0; });
  const Tensor product =
      Generate(square, [&](int64_t i) { return std::min(row(i), i % c.order) + 1; });

  const TensorType sides{c.dtype, {c.batch, c.order, c.columns}};
  const Numbers x = RandomNumbers(sides.num_elements(), 10);
  Numbers sums = x;
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    if (i / c.columns % c.order > 0) sums[i] += sums[i - c.columns];
  }
  const Variable factor = net_.Cholesky(net_.Feed(product));
  const Variable solution = net_.TriangularSolve(factor, net_.Feed(TensorOf(sides, sums)));
  EXPECT_THAT(net_.RunAll({factor, solution}),
              testing::ElementsAre(IsClose(lower, {}), IsClose(TensorOf(sides, x), {})));
}

const SolverCase kSolvers[] = {
    {"ManySmall", kFloat32, 301, 5, 3},
    {"PartialTiles", kFloat64, 5, 37, 19},
    {"OneVector", kFloat32, 1, 259, 1},
    {"SharedMatrix", kFloat64, 1, 491, 131},
};
INSTANTIATE_TEST_SUITE_P(Routines, SolverRoutineTest, testing::ValuesIn(kSolvers), CaseName());

}  // namespace
}  // namespace cinn::test
