#include "cinn/compile/driver.h"

#include <gmock/gmock.h>

#include <fstream>

#include "backends/llvm/host_backend.h"
#include "cinn/compile/backend.h"
#include "cinn/compile/cpu_scheduler.h"
#include "cinn/compile/plan_cache.h"
#include "cinn/prim/builder.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"

namespace cinn {
namespace {

using prim::Value;

prim::Graph AddRepeatedly(Scalar addend, int times, int64_t length = 4) {
  prim::Builder b;
  Value x = b.Input({kFloat32, {length}});
  for (int i = 0; i < times; ++i) x = x + addend;
  return std::move(b).Finish({x});
}

int CountMappings() {
  std::ifstream maps("/proc/self/maps");
  int count = 0;
  for (std::string line; std::getline(maps, line);) ++count;
  return count;
}

TEST(DriverTest, EqualKernelsShareCodeAndTemporariesShareSpace) {
  const auto plan = CompileGraph(AddRepeatedly(1, 4000, 1024), HostBackend());

  ASSERT_GT(plan->steps.size(), 6);
  EXPECT_EQ(plan->steps[2].launcher, plan->steps[3].launcher);
  EXPECT_EQ(plan->workspace_bytes, 2 * 1024 * 4);
  EXPECT_THAT(
      Executable(plan, {"x"}).Run({test::Iota({1024})}).front(),
      test::IsIdentical(test::Generate({kFloat32, {1024}}, [](int64_t i) { return i + 4000; })));
}

TEST(DriverTest, EqualPartsOfAConcatShareCode) {
  prim::Builder b;
  std::vector<Value> pieces;
  pieces.reserve(1000);
  for (int i = 0; i < 1000; ++i) pieces.push_back(b.Input({kFloat32, {2, 24}}));
  const Value whole = b.Concat(pieces, 0);
  const auto plan = CompileGraph(std::move(b).Finish({whole}), HostBackend());

  ASSERT_GT(plan->steps.size(), 1);
  for (const Step& step : plan->steps) EXPECT_EQ(step.launcher, plan->steps.front().launcher);
}

TEST(DriverTest, OnlySmallProgramsAreBrief) {
  EXPECT_TRUE(CompileGraph(AddRepeatedly(1, 1, 1000), HostBackend())->is_brief);
  EXPECT_FALSE(CompileGraph(AddRepeatedly(1, 1, 1000000), HostBackend())->is_brief);
}

TEST(DriverTest, CodeIsUnmappedWithItsPlan) {
  CompileGraph(AddRepeatedly(0.5, 1), HostBackend());
  const int before = CountMappings();
  for (int i = 0; i < 40; ++i) CompileGraph(AddRepeatedly(i, 1), HostBackend());

  EXPECT_LT(CountMappings(), before + 10);
}

TEST(DriverTest, StreamingStoresWriteEveryElement) {
  constexpr int64_t kLength = 300007;
  const auto backend = MakeHostBackend({.l2_bytes = 1024, .last_level_bytes = 1024});
  const Executable exe(CompileGraph(AddRepeatedly(1, 1, kLength), *backend), {"x"});

  EXPECT_THAT(ExplainGraph(AddRepeatedly(1, 1, kLength), *backend, "ir"),
              testing::HasSubstr("streaming"));
  EXPECT_THAT(
      exe.Run({test::Iota({kLength})}).front(),
      test::IsIdentical(test::Generate({kFloat32, {kLength}}, [](int64_t i) { return i + 1; })));
}

TEST(DriverTest, UnknownStageListsTheKnownOnes) {
  EXPECT_THAT([] { ExplainGraph(AddRepeatedly(1, 1), HostBackend(), "ptx"); },
              test::Refuses("'ptx'", "kernels", "asm"));
}

TEST(PlanCacheTest, TellsGraphsApartByTheirConstantsBits) {
  const auto plan = CompileGraphCached(AddRepeatedly(0.0, 1), HostBackend());

  EXPECT_EQ(CompileGraphCached(AddRepeatedly(0.0, 1), HostBackend()), plan);
  EXPECT_NE(CompileGraphCached(AddRepeatedly(-0.0, 1), HostBackend()), plan);
}

}  // namespace
}  // namespace cinn
