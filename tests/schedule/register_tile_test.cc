// The tiles that contractions with constant weights get, for a fixed processor with AVX2.
#include <gmock/gmock.h>

#include <algorithm>
#include <regex>

#include "backends/llvm/host_backend.h"
#include "cinn/compile/backend.h"
#include "cinn/compile/driver.h"
#include "cinn/frontend/net_builder.h"
#include "cinn/ops/decompose.h"
#include "cinn/schedule/cpu/cpu_info.h"

namespace cinn {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr schedule::CpuInfo kCpu{
    .vector_bytes = 32, .l2_bytes = 512 << 10, .min_masked_bytes = 4, .has_mul_add = true};

class RegisterTileTest : public testing::Test {
 protected:
  // They differ, so that they do not fold into one number.
  Variable Weights(const Shape& shape) {
    const Tensor weights({kFloat32, shape});
    float next = 0;
    std::ranges::generate(weights.elements<float>(), [&] { return next++; });
    return b_.Constant(weights);
  }

  std::string ScheduleOf(const Variable& input, const Variable& output) {
    return ExplainGraph(ops::Decompose(b_.Build(), {input}, {output}), *MakeHostBackend(kCpu),
                        "schedule");
  }

  std::string ScheduleOfConvolution(int64_t side) {
    const Variable x = b_.CreateInput(kFloat32, {8, 256, side, side}, "x");
    return ScheduleOf(x, b_.Conv2d(x, Weights({256, 256, 3, 3}), {1, 1}, {1, 1}));
  }

  NetBuilder b_{"tiles"};
};

TEST_F(RegisterTileTest, ShortEdgesOfSeveralImageRowsShareATile) {
  EXPECT_THAT(ScheduleOfConvolution(14), HasSubstr("the edges of 3 along"));
}

TEST_F(RegisterTileTest, WholeTilesLeaveNoEdges) {
  EXPECT_THAT(ScheduleOfConvolution(12), Not(HasSubstr("the edges of")));
}

TEST_F(RegisterTileTest, ShortRunsOverlapTheirEnds) {
  const Variable x = b_.CreateInput(kFloat32, {96, 64}, "x");
  EXPECT_THAT(ScheduleOf(x, b_.Matmul(x, Weights({64, 256}))), HasSubstr("overlapping their ends"));
}

TEST_F(RegisterTileTest, RowsDoNotRunAcrossThePanelsOfAConstant) {
  const Variable x = b_.CreateInput(kFloat32, {1024, 384}, "x");
  const Variable hidden = b_.Relu(b_.Matmul(x, Weights({384, 96 * 16})));
  const std::string schedule =
      ScheduleOf(x, b_.Softmax(b_.Matmul(hidden, Weights({96 * 16, 384}))));

  std::smatch panels;
  ASSERT_TRUE(std::regex_search(schedule, panels, std::regex(R"((i\d+) < 96, i\d+ < 16 contr)")));
  EXPECT_THAT(schedule, Not(HasSubstr("rows along " + panels.str(1) + ",")));
}

}  // namespace
}  // namespace cinn
