// Which convolutions pad within their tasks, for a fixed processor and so alike on every machine.
#include <gmock/gmock.h>

#include "backends/llvm/host_backend.h"
#include "cinn/compile/backend.h"
#include "cinn/compile/driver.h"
#include "cinn/frontend/net_builder.h"
#include "cinn/ops/decompose.h"
#include "cinn/schedule/cpu/cpu_info.h"

namespace cinn {
namespace {

constexpr schedule::CpuInfo kCpu{.vector_bytes = 64, .vector_registers = 32, .has_mul_add = true};

struct Padded {
  Shape x;
  Shape w;
  Shape paddings;
  Shape strides = {1, 1};
  Shape dilations = {1, 1};
};

class OnDemandTest : public testing::TestWithParam<Padded> {};

TEST_P(OnDemandTest, EachTaskPadsThePartThatItReads) {
  const Padded& conv = GetParam();
  NetBuilder b("padded");
  const Variable x = b.CreateInput(kFloat32, conv.x, "x");
  const Variable w = b.CreateInput(kFloat32, conv.w, "w");
  const Variable y = b.Relu(b.Conv2d(b.Abs(x), w, conv.strides, conv.paddings, conv.dilations));

  EXPECT_EQ(CountKernelGroups(ops::Decompose(b.Build(), {x, w}, {y}), *MakeHostBackend(kCpu)), 1);
}

// The same shapes as in test_host_contractions.py, which checks their values.
INSTANTIATE_TEST_SUITE_P(
    Shapes, OnDemandTest,
    testing::Values(Padded{{2, 24, 61, 45}, {32, 24, 3, 3}, {1, 1}},
                    Padded{{1, 3, 203, 97}, {16, 3, 7, 7}, {3, 3}, {2, 2}},
                    Padded{{2, 16, 53, 38}, {16, 16, 3, 5}, {4, 1}, {1, 1}, {3, 2}},
                    Padded{{37, 8, 6, 5}, {32, 8, 2, 3}, {1, 2}}));

}  // namespace
}  // namespace cinn
