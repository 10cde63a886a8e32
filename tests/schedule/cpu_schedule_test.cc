// Schedules and their lowering, for a fixed processor and so alike on every machine.
#include <gmock/gmock.h>

#include "cinn/common/text.h"
#include "cinn/compile/cpu_scheduler.h"
#include "cinn/fusion/fuse.h"
#include "cinn/prim/builder.h"
#include "cinn/prim/rewrites.h"
#include "cinn/schedule/cpu/lane_pattern.h"

namespace cinn::schedule {
namespace {

using prim::Value;
using testing::ElementsAre;
using testing::Not;
using testing::Optional;
using testing::SizeIs;
using Pattern = StageSchedule::Pattern;
using enum ScalarOp;

constexpr CpuInfo kCpu{.vector_bytes = 32, .min_masked_bytes = 4};

// How many times the function's stores write each element of buffer 0.
class StoreCounter {
 public:
  explicit StoreCounter(const ir::Function& function) : counts_(function.buffers.front().size) {
    Run(function.tasks);
  }
  const std::vector<int>& counts() const { return counts_; }

 private:
  int64_t Evaluate(const Index& index) {
    return index.Evaluate([&](int variable) { return variables_[variable]; });
  }

  void Run(const ir::For& loop) {
    for (int64_t i = 0; i < Evaluate(loop.count); ++i) {
      variables_[loop.variable] = i;
      Run(loop.body);
    }
  }

  void Run(const ir::Address& address) {
    for (int lane = 0; lane < ir::kMaxLanes && address.buffer == 0; ++lane) {
      variables_[ir::kLane] = lane;
      if ((address.mask >> lane & 1) != 0) ++counts_.at(Evaluate(address.offset));
    }
  }

  void Run(const ir::Block& block) {
    for (const ir::Statement& statement : block) {
      if (const auto* loop = std::get_if<ir::For>(&statement.kind)) Run(*loop);
      if (const auto* store = std::get_if<ir::Store>(&statement.kind)) Run(store->address);
      const auto* branch = std::get_if<ir::If>(&statement.kind);
      if (branch != nullptr && Evaluate(branch->index) == branch->bound) Run(branch->body);
    }
  }

  std::map<int, int64_t> variables_;
  std::vector<int> counts_;
};

class ScheduleTest : public testing::Test {
 protected:
  Value Input(const Shape& shape, DType dtype = kFloat32) { return b_.Input({dtype, shape}); }
  Value Transposed(int64_t rows, int64_t columns) {
    const std::vector<Index> axes = prim::AxisVariables({rows, columns});
    return b_.View(Input({columns, rows}), {rows, columns}, {axes[1], axes[0]});
  }

  std::vector<Schedule> SchedulesOf(Value output) { return SchedulesOf(std::vector{output}); }
  std::vector<Schedule> SchedulesOf(const std::vector<Value>& outputs) {
    prim::Graph graph = std::move(b_).Finish(outputs);
    prim::Simplify(graph);
    const fusion::KernelGraph fused =
        fusion::Fuse(std::move(graph), {[](const auto& k) { return EstimateKernel(k, kCpu); },
                                        [](const auto& k) { return ChooseSplit(k, kCpu); }});
    std::vector<Schedule> schedules;
    schedules.reserve(fused.nodes.size());
    for (const fusion::KernelNode& node : fused.nodes) {
      schedules.push_back(ScheduleKernel(fusion::Close(node.kernel, fused.buffers), kCpu));
    }
    return schedules;
  }

  static void ExpectEachElementStoredOnce(const Schedule& schedule) {
    const ir::Function function = lower::LowerKernel(schedule, kCpu);
    ir::Verify(function);
    EXPECT_THAT(StoreCounter(function).counts(), testing::Each(1));
  }

  prim::Builder b_;
};

TEST_F(ScheduleTest, PrimeLengthIsCoveredOnceByFullVectorsAndATail) {
  const Schedule schedule = SchedulesOf(Input({10007}) + 1).front();

  EXPECT_EQ(schedule.stages[0].lanes, 8);
  EXPECT_GT(fusion::NumPoints(schedule.kernel.outer), 1);
  ExpectEachElementStoredOnce(schedule);
}

TEST_F(ScheduleTest, LanesFollowTheWidestDType) {
  EXPECT_EQ(SchedulesOf(b_.Cast(Input({1000}, kInt8), kInt16)).front().stages[0].lanes, 16);
}

TEST_F(ScheduleTest, AMathFunctionRunsOnFourNarrowVectorsAtOnce) {
  const Schedule schedule = SchedulesOf(Value::Apply(kExp, {Input({1021})})).front();

  EXPECT_EQ(schedule.stages[0].unroll, 4);
  ExpectEachElementStoredOnce(schedule);
}

TEST_F(ScheduleTest, RowsOfThreeAreJoinedToFillVectors) {
  const Schedule schedule = SchedulesOf(Input({5001, 3}) + Input({3})).front();

  EXPECT_EQ(schedule.stages[0].lanes, 8);
  EXPECT_EQ(schedule.stages[0].unroll, 3);
  ExpectEachElementStoredOnce(schedule);
}

TEST_F(ScheduleTest, BytesAreNotStoredThroughMasksWithHoles) {
  const Shape shape = {20000, 17, 2};
  const std::vector<Index> axes = prim::AxisVariables(shape);
  const Value pairs = b_.View(Input({20000, 2, 17}, kUInt8), shape, {axes[0], axes[2], axes[1]});
  const Schedule schedule = SchedulesOf(pairs).front();

  EXPECT_THAT(Cat(lower::LowerKernel(schedule, kCpu)),
              Not(testing::ContainsRegex("out0\\[[^\n]*where mask")));
  ExpectEachElementStoredOnce(schedule);
}

class ShortRowsTest : public ScheduleTest, public testing::WithParamInterface<int64_t> {};

TEST_P(ShortRowsTest, NoStoreIsMasked) {
  const Shape shape = {20001, GetParam()};
  const Value x = Value::Apply(kExp, {Input(shape)});
  const Value sums = b_.View(b_.Reduce(kAdd, x, {1}), shape, {prim::AxisVariables(shape)[0]});
  const Schedule schedule = SchedulesOf(x / sums).front();

  EXPECT_THAT(Cat(lower::LowerKernel(schedule, kCpu)),
              Not(testing::ContainsRegex("where [^\n]* = ")));
}

INSTANTIATE_TEST_SUITE_P(Lengths, ShortRowsTest, testing::Values(2, 3, 5, 10));

class FewColumnsTest : public ShortRowsTest {};

TEST_P(FewColumnsTest, AreTransposedInOnePassOverMemory) {
  const Schedule schedule = SchedulesOf(Transposed(GetParam(), 60001)).front();

  EXPECT_EQ(schedule.stages[0].pattern, Pattern::kTranspose);
  ExpectEachElementStoredOnce(schedule);
}

INSTANTIATE_TEST_SUITE_P(Columns, FewColumnsTest, testing::Values(7, 9, 17));

TEST_F(ScheduleTest, ReversedShortRowsAreReadInWholeVectors) {
  const Shape shape = {20000, 19};
  const std::vector<Index> axes = prim::AxisVariables(shape);
  const Value reversed = b_.View(Input(shape, kUInt8), shape, {axes[0], Index(18) - axes[1]});

  EXPECT_THAT(Cat(lower::LowerKernel(SchedulesOf(reversed).front(), kCpu)),
              Not(testing::HasSubstr("where")));
}

TEST_F(ScheduleTest, ScattersOfBytesAreNotUnrolledFar) {
  const Value x = Input({65, 31}, kUInt8);
  const std::vector<Index> axes = prim::AxisVariables({31, 65});
  const Value shifted = x + b_.Reduce(kMax, x, {0, 1});
  const Value transposed = b_.View(shifted, {31, 65}, {axes[1], axes[0]});

  for (const Schedule& schedule : SchedulesOf({shifted, transposed})) {
    for (const StageSchedule& stage : schedule.stages) EXPECT_LE(stage.unroll, 8);
  }
}

TEST_F(ScheduleTest, TransposedOperandGoesThroughATile) {
  const Schedule schedule = SchedulesOf(Transposed(131, 301) + Input({131, 301})).front();

  ASSERT_THAT(schedule.stages, SizeIs(2));
  EXPECT_EQ(schedule.stages[0].pattern, Pattern::kTranspose);
  ExpectEachElementStoredOnce(schedule);
}

TEST_F(ScheduleTest, OnlyLongRowsAccumulateWide) {
  const Value sums =
      b_.Reduce(kAdd, Input({64, 20000}), {1}) + b_.Reduce(kAdd, Input({64, 200}), {1});
  std::vector<bool> is_wide;
  for (const Schedule& schedule : SchedulesOf(sums)) {
    for (const StageSchedule& stage : schedule.stages) {
      if (stage.pattern == Pattern::kInnerReduction) is_wide.push_back(stage.has_wide_accumulators);
    }
  }

  EXPECT_THAT(is_wide, testing::UnorderedElementsAre(true, false));
}

TEST_F(ScheduleTest, TallColumnSumIsSplitAndReadByRows) {
  const std::vector<Schedule> schedules = SchedulesOf(b_.Reduce(kAdd, Input({5003, 301}), {0}));

  ASSERT_THAT(schedules, SizeIs(2));
  EXPECT_EQ(schedules[0].stages[0].pattern, Pattern::kOuterReductionByRows);
  ExpectEachElementStoredOnce(schedules[0]);
  ExpectEachElementStoredOnce(schedules[1]);
}

TEST_F(ScheduleTest, OneHugeRowIsNotFusedIntoOneTask) {
  const Value x = Input({4000000});

  for (const Schedule& schedule : SchedulesOf(x - b_.Reduce(kMax, x, {0}))) {
    EXPECT_LT(schedule.cycles / static_cast<double>(fusion::NumPoints(schedule.kernel.outer)), 1e5);
  }
}

TEST_F(ScheduleTest, StoresBypassTheCacheOnlyPastItsSize) {
  EXPECT_TRUE(SchedulesOf(Input({kCpu.last_level_bytes}) + 1).front().is_streamed[0]);
  b_ = {};
  EXPECT_FALSE(SchedulesOf(Input({kCpu.l2_bytes / 8}) + 1).front().is_streamed[0]);
}

TEST(LanePatternTest, FindsConstantDistances) {
  const Index lane = Index::Variable(0, 8);
  const Index step = Index::Variable(1, 100);

  EXPECT_TRUE(FindLanePattern(step * 8 + lane, 0, 8).value().is_contiguous());
  EXPECT_TRUE(FindLanePattern((step * 8 + lane) / 16, 0, 8).value().is_uniform());
  EXPECT_THAT(FindLanePattern((step * 24 + lane + 8) % 3, 0, 4).value().distances,
              ElementsAre(0, -2, -1, 0));
  EXPECT_EQ(FindLanePattern((step * 8 + lane) % 3, 0, 8), std::nullopt);
}

TEST(LanePatternTest, CoversSmallStridesWithWindowsAndGathersLargeOnes) {
  const Index lane = Index::Variable(0, 8);

  EXPECT_THAT(FindLanePattern(lane * 2, 0, 8).value().Windows(8), Optional(ElementsAre(0, 8)));
  EXPECT_THAT(FindLanePattern(lane * -1, 0, 8).value().Windows(8), Optional(ElementsAre(-7)));
  EXPECT_EQ(FindLanePattern(lane * 100, 0, 8).value().Windows(8), std::nullopt);
}

}  // namespace
}  // namespace cinn::schedule
