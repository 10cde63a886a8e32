#include "cinn/compile/driver.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <condition_variable>
#include <fstream>
#include <mutex>
#include <set>
#include <thread>

#include "backends/llvm/host_backend.h"
#include "cinn/common/error.h"
#include "cinn/compile/backend.h"
#include "cinn/compile/cpu_scheduler.h"
#include "cinn/compile/parallel_jobs.h"
#include "cinn/compile/plan_cache.h"
#include "cinn/prim/builder.h"
#include "cinn/runtime/threads.h"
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

// Not a count of mappings, since neighbours merge.
int64_t ExecutablePages() {
  std::ifstream maps("/proc/self/maps");
  int64_t bytes = 0;
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" r-xp ") == std::string::npos) continue;
    bytes += std::stoull(line.substr(line.find('-') + 1), nullptr, 16);
    bytes -= std::stoull(line, nullptr, 16);
  }
  return bytes / getpagesize();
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
  const int64_t before = ExecutablePages();
  auto plan = CompileGraph(AddRepeatedly(1, 1), HostBackend());
  EXPECT_GT(ExecutablePages(), before);

  plan.reset();
  EXPECT_EQ(ExecutablePages(), before);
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

std::shared_ptr<const ExecutionPlan> CompileProduct(const Tensor& weights, int64_t rows) {
  prim::Builder b;
  const Shape domain = {rows, weights.shape()[0], weights.shape()[1]};
  const Value x = b.Broadcast(b.Input({kFloat32, {rows, domain[2]}}), domain, {0, 2});
  const Value product = b.Contract(x, b.Broadcast(b.Literal(weights), domain), {2});
  return CompileGraph(std::move(b).Finish({product}), HostBackend());
}

TEST(DriverTest, PlansShareWhatTheyFoldFromOneTensor) {
  const Tensor weights = test::Iota({128, 40});
  const auto first = CompileProduct(weights, 5);

  ASSERT_THAT(first->constants, testing::SizeIs(1));
  EXPECT_NE(first->constants[0].data(), weights.data());
  EXPECT_EQ(first->constants[0].data(), CompileProduct(weights, 64)->constants[0].data());
}

TEST(DriverTest, WeightsThatAreOnePanelAlreadyAreReadInPlace) {
  const auto backend = MakeHostBackend({.vector_bytes = 16});
  const Tensor weights = test::Iota({400, 8});
  prim::Builder b;
  const Shape domain = {5, 8, 400};
  const Value x = b.Broadcast(b.Input({kFloat32, {5, 400}}), domain, {0, 2});
  const Value product = b.Contract(x, b.Broadcast(b.Literal(weights), domain, {2, 1}), {2});

  const auto plan = CompileGraph(std::move(b).Finish({product}), *backend);
  ASSERT_THAT(plan->constants, testing::SizeIs(1));
  EXPECT_EQ(plan->constants[0].data(), weights.data());
}

TEST(DriverTest, FoldedValuesTogetherStayNearTheSizeOfTheLiterals) {
  const Tensor weights = test::Iota({4096});
  prim::Builder b;
  const Value w = b.Literal(weights);
  Value x = b.Input(weights.type());
  for (int step = 0; step < 100; ++step) x = Max(x, w * step);
  const auto plan = CompileGraph(std::move(b).Finish({x}), HostBackend());

  EXPECT_THAT(plan->constants, testing::SizeIs(testing::Lt(10)));
  EXPECT_THAT(Executable(plan, {"x"}).Run({weights}).front(),
              test::IsIdentical(test::Generate(weights.type(), [](int64_t i) { return i * 99; })));
}

TEST(DriverTest, NewWeightsAtAnOldAddressAreFoldedAnew) {
  std::vector<float> memory(size_t{128} * 40);
  const auto weights_of = [&](float value) {
    std::ranges::fill(memory, value);
    return Tensor({kFloat32, {128, 40}}, std::shared_ptr<void>(memory.data(), [](void*) {}));
  };
  const auto first = CompileProduct(weights_of(1), 5);
  const Executable second(CompileProduct(weights_of(2), 5), {"x"});

  const Tensor ones = test::Generate({kFloat32, {5, 40}}, [](int64_t) { return 1; });
  EXPECT_THAT(second.Run({ones}).front(),
              test::IsIdentical(test::Generate({kFloat32, {5, 128}}, [](int64_t) { return 80; })));
}

TEST(DriverTest, UnknownStageListsTheKnownOnes) {
  EXPECT_THAT([] { ExplainGraph(AddRepeatedly(1, 1), HostBackend(), "ptx"); },
              test::Refuses("'ptx'", "kernels", "asm"));
}

class RunJobsTest : public testing::TestWithParam<int> {
 protected:
  RunJobsTest() { SetNumThreads(GetParam()); }
  ~RunJobsTest() override { SetNumThreads(before_); }

  int before_ = NumThreads();
  std::vector<int64_t> costs_ = {1, 5, 2, 9, 5, 0, 3, 4, 1, 7, 8, 6};
};

TEST_P(RunJobsTest, RunsEachJobOnceOnAsManyThreadsAsAllowed) {
  std::mutex mutex;
  std::condition_variable arrival;
  std::set<std::thread::id> threads;
  std::vector<int> runs(costs_.size());
  RunJobs(costs_, [&](size_t job) {
    std::unique_lock lock(mutex);
    ++runs[job];
    threads.insert(std::this_thread::get_id());
    arrival.notify_all();
    // The limit is only so that a hang ends.
    arrival.wait_for(lock, std::chrono::seconds(10), [&] { return threads.size() >= GetParam(); });
  });

  EXPECT_THAT(runs, testing::Each(1));
  EXPECT_EQ(threads.size(), GetParam());
}

TEST_P(RunJobsTest, TheCallerGetsTheErrorOfTheCostliestJobThatFails) {
  const auto fail_if_odd = [&](size_t job) {
    if (job != 3 && costs_[job] % 2 == 1)
      throw InvalidArgument("cost " + std::to_string(costs_[job]));
  };

  EXPECT_THAT([&] { RunJobs(costs_, fail_if_odd); }, test::Refuses("cost 7"));
}

INSTANTIATE_TEST_SUITE_P(Threads, RunJobsTest, testing::Values(1, 3));

TEST(PlanCacheTest, TellsGraphsApartByTheirConstantsBits) {
  const auto plan = CompileGraphCached(AddRepeatedly(0.0, 1), HostBackend());

  EXPECT_EQ(CompileGraphCached(AddRepeatedly(0.0, 1), HostBackend()), plan);
  EXPECT_NE(CompileGraphCached(AddRepeatedly(-0.0, 1), HostBackend()), plan);
}

}  // namespace
}  // namespace cinn
