// Schedules for a processor whose prefetcher follows long strides, on any machine.
#include <gmock/gmock.h>

#include "backends/llvm/host_backend.h"
#include "cinn/compile/backend.h"
#include "cinn/compile/driver.h"
#include "cinn/frontend/net_builder.h"
#include "cinn/ops/decompose.h"
#include "cinn/schedule/cpu/cpu_info.h"
#include "tests/support/tensors.h"

namespace cinn {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr schedule::CpuInfo kFollower{.vector_registers = 32,
                                      .min_masked_bytes = 16,
                                      .follows_long_strides = true,
                                      .has_mul_add = true};
constexpr int64_t kDepth = 333;
constexpr int64_t kColumns = 1001;

prim::Graph Product(int64_t rows) {
  NetBuilder b("thin");
  const Variable x = b.CreateInput(kFloat32, {rows, kDepth}, "x");
  const Variable w = b.CreateInput(kFloat32, {kDepth, kColumns}, "w");
  const Variable y = b.Matmul(x, w);
  return ops::Decompose(b.Build(), {x, w}, {y});
}

std::string ScheduleOf(int64_t rows, const schedule::CpuInfo& cpu) {
  return ExplainGraph(Product(rows), *MakeHostBackend(cpu), "schedule");
}

std::vector<float> Multiply(std::span<const float> x, std::span<const float> w) {
  std::vector<float> y(x.size() / kDepth * kColumns);
  for (int64_t at = 0; at < y.size(); ++at) {
    for (int64_t term = 0; term < kDepth; ++term) {
      y[at] += x[at / kColumns * kDepth + term] * w[term * kColumns + at % kColumns];
    }
  }
  return y;
}

class ThinProductTest : public testing::TestWithParam<int64_t> {};

TEST_P(ThinProductTest, ReadsTheMatrixInPlace) {
  const int64_t rows = GetParam();
  const Tensor x = test::Remainders({rows, kDepth}, 17);
  const Tensor w = test::Remainders({kDepth, kColumns}, 101);

  EXPECT_THAT(ScheduleOf(rows, kFollower), Not(HasSubstr("packs")));
  const Executable product(CompileGraph(Product(rows), *MakeHostBackend(kFollower)), {"x", "w"});
  const Tensor result = product.Run({x, w}).front();
  EXPECT_THAT(Multiply(x.elements<float>(), w.elements<float>()),
              testing::ElementsAreArray(result.elements<float>()));
}

INSTANTIATE_TEST_SUITE_P(Rows, ThinProductTest, testing::Values(2, 7, 16));

TEST(PackingTest, ManyRowsPack) { EXPECT_THAT(ScheduleOf(64, kFollower), HasSubstr("packs")); }

TEST(PackingTest, OtherProcessorsPackForFewRowsToo) {
  schedule::CpuInfo other = kFollower;
  other.follows_long_strides = false;
  EXPECT_THAT(ScheduleOf(7, other), HasSubstr("packs"));
}

// Whether moving the channels last goes through a tile.
bool UsesTile(const Shape& shape, bool follows_long_strides) {
  NetBuilder b("channels_last");
  const Variable x = b.CreateInput(kFloat32, shape, "x");
  const Variable y = b.Transpose(x, {0, 2, 1});
  const auto backend = MakeHostBackend(
      {.vector_bytes = 64, .vector_registers = 32, .follows_long_strides = follows_long_strides});
  const std::string text = ExplainGraph(ops::Decompose(b.Build(), {x}, {y}), *backend, "schedule");
  return text.find(", tile") != std::string::npos;
}

TEST(ChannelsLastTest, ForeseenRunsNeedNoTile) {
  EXPECT_FALSE(UsesTile({8, 64, 3000}, true));
  EXPECT_TRUE(UsesTile({8, 64, 3000}, false));
}

TEST(ChannelsLastTest, RunsFromMemoryNeedATile) { EXPECT_TRUE(UsesTile({80, 64, 3000}, true)); }

TEST(ChannelsLastTest, RunsThatShareCacheSetsNeedATile) {
  EXPECT_TRUE(UsesTile({8, 64, 3072}, true));
}

}  // namespace
}  // namespace cinn
