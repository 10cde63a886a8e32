#include <gmock/gmock.h>

#include "backends/llvm/host_backend.h"
#include "cinn/compile/driver.h"
#include "cinn/prim/builder.h"
#include "tests/support/cases.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"

namespace cinn {
namespace {

using prim::Value;

// The terms are x[result, i, j], and x is stored with i and j swapped.
struct SumCase {
  const char* name;
  int64_t results;
  int64_t rows;
  int64_t columns;
};
using OrderedSumTest = testing::TestWithParam<SumCase>;

// Of so many magnitudes that any other order or width rounds differently.
float Term(int64_t offset) {
  return static_cast<float>(offset * 7919 % 1009 - 504) / static_cast<float>(1 + offset % 97);
}

TEST_P(OrderedSumTest, AddsInRowMajorOrderBesideAnUnorderedReduction) {
  const SumCase& c = GetParam();
  const TensorType stored{kFloat32, {c.results, c.columns, c.rows}};
  const Shape shape = {c.results, c.rows, c.columns};
  const std::vector<Index> at = prim::AxisVariables(shape);
  prim::Builder b;
  const Value x = b.View(b.Input(stored), shape, {at[0], at[2], at[1]});
  const std::vector<Value> sums = {b.Reduce(ScalarOp::kAdd, x, {1, 2}), b.SumInOrder(x, {1, 2})};
  const Executable exe(CompileGraph(std::move(b).Finish(sums), HostBackend()), {"x"});

  const auto expected = [&](int64_t result) {
    float sum = 0;
    for (int64_t i = 0; i < c.rows; ++i) {
      for (int64_t j = 0; j < c.columns; ++j) sum += Term((result * c.columns + j) * c.rows + i);
    }
    return sum;
  };
  EXPECT_THAT(exe.Run({test::Generate(stored, Term)}).back(),
              test::IsIdentical(test::Generate({kFloat32, {c.results}}, expected)));
}

const SumCase kSums[] = {
    {"SmallWindows", 37, 3, 3},
    {"LongEnoughToWiden", 37, 70, 33},
    {"LongEnoughToSplit", 1, 700, 1001},
};
INSTANTIATE_TEST_SUITE_P(Shapes, OrderedSumTest, testing::ValuesIn(kSums), test::CaseName());

}  // namespace
}  // namespace cinn
