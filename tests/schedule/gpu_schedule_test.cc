// GPU schedules and their lowering, for the default GpuInfo. The Python tests run them.
#include <gmock/gmock.h>

#include <utility>

#include "cinn/compile/gpu_scheduler.h"
#include "cinn/fusion/fuse.h"
#include "cinn/prim/builder.h"
#include "cinn/prim/rewrites.h"
#include "cinn/schedule/gpu/stages.h"

namespace cinn::schedule::gpu {
namespace {

using prim::Value;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;
using enum ScalarOp;

class GpuScheduleTest : public testing::Test {
 protected:
  Value Input(const Shape& shape, DType dtype = kFloat32) { return b_.Input({dtype, shape}); }

  Value NormalizedRows(const Shape& shape) {
    const Value e = b_.Map(kExp, {Input(shape)});
    return e / b_.ReduceKeepingDims(kAdd, e, {1});
  }

  // Each is checked against the device's limits.
  std::vector<Schedule> SchedulesOf(Value output) {
    prim::Graph graph = std::exchange(b_, {}).Finish({output});
    prim::Simplify(graph);
    const fusion::KernelGraph fused =
        fusion::Fuse(std::move(graph),
                     {[&](const auto& k) { return EstimateKernel(k, gpu_); },
                      [&](const auto& k) { return ChooseSplit(k, gpu_); }, MaxTileBytes(gpu_)});
    std::vector<Schedule> schedules;
    for (const fusion::KernelNode& node : fused.nodes) {
      schedules.push_back(ScheduleKernel(fusion::Close(node.kernel, fused.buffers), gpu_));
      ExpectWithinLimits(lower::gpu::LowerKernel(schedules.back()));
    }
    return schedules;
  }

  void ExpectWithinLimits(const ir::Function& function) const {
    ir::Verify(function);
    int64_t shared_bytes = 0;
    for (const ir::Buffer& buffer : function.buffers) {
      if (buffer.role == ir::Buffer::Role::kScratch)
        shared_bytes += buffer.size * SizeOf(buffer.dtype);
    }
    EXPECT_LE(shared_bytes, gpu_.max_shared_bytes);
    EXPECT_LE(function.threads, gpu_.max_threads_per_block);
    EXPECT_EQ(function.threads % ir::kWarpThreads, 0);
  }

  static std::string CodeOf(const Schedule& schedule) {
    return Cat(lower::gpu::LowerKernel(schedule));
  }

  GpuInfo gpu_;
  prim::Builder b_;
};

TEST_F(GpuScheduleTest, PointwiseMovesSixteenBytesWhateverTheShape) {
  EXPECT_EQ(SchedulesOf(Input({100003, 3}) + Input({3})).front().stages[0].lanes, 4);
  EXPECT_EQ(SchedulesOf(Input({100003}, kInt8) + 1).front().stages[0].lanes, 16);
}

TEST_F(GpuScheduleTest, ShortRowStaysInOneWarpsRegisters) {
  const std::vector<Schedule> schedules = SchedulesOf(NormalizedRows({100000, 256}));

  ASSERT_THAT(schedules, SizeIs(1));
  EXPECT_EQ(schedules[0].layout.members, ir::kWarpThreads);
  EXPECT_THAT(CodeOf(schedules[0]),
              testing::AllOf(Not(HasSubstr("barrier")), Not(HasSubstr("scratch"))));
}

TEST_F(GpuScheduleTest, RowsOfAnyLengthFitTheDevice) {
  gpu_.max_threads_per_block = 512;
  for (const int64_t length : {2, 33, 1023, 8191, 8192, 8193, 100000, 30000000}) {
    for (const int64_t rows : {1, 50, 100000}) SchedulesOf(NormalizedRows({rows, length}));
  }
}

TEST_F(GpuScheduleTest, ColumnSumIsSplitAndCoalesced) {
  const std::vector<Schedule> schedules = SchedulesOf(b_.Reduce(kAdd, Input({100000, 512}), {0}));

  ASSERT_THAT(schedules, SizeIs(2));
  EXPECT_TRUE(schedules[0].layout.is_by_columns);
  EXPECT_EQ(schedules[0].layout.lanes, 4);
  EXPECT_GE(schedules[0].blocks(), 4 * gpu_.multiprocessors);
}

TEST_F(GpuScheduleTest, FullReductionFillsTheDevice) {
  const std::vector<Schedule> schedules =
      SchedulesOf(b_.Reduce(kAdd, Input({int64_t{1} << 32}), {0}));

  ASSERT_THAT(schedules, SizeIs(2));
  EXPECT_GE(schedules[0].blocks(), gpu_.multiprocessors);
}

TEST_F(GpuScheduleTest, TransposeGoesThroughAPaddedTile) {
  const std::vector<Index> axes = prim::AxisVariables({2048, 4096});
  const Schedule schedule =
      SchedulesOf(b_.View(Input({4096, 2048}), {2048, 4096}, {axes[1], axes[0]})).front();

  EXPECT_EQ(SharedBytes(schedule), 64 * 65 * 4);
}

}  // namespace
}  // namespace cinn::schedule::gpu
