// Runs the tiles of a processor with 32 registers on any machine.
#include <gmock/gmock.h>

#include "backends/llvm/host_backend.h"
#include "cinn/compile/backend.h"
#include "cinn/compile/driver.h"
#include "cinn/frontend/net_builder.h"
#include "cinn/ops/decompose.h"
#include "cinn/schedule/cpu/cpu_info.h"

namespace cinn {
namespace {

constexpr schedule::CpuInfo kCpu{
    .vector_registers = 32, .min_masked_bytes = 16, .has_mul_add = true};
constexpr int64_t kChannels = 16;

// Small whole numbers, so that sums are exact in any order.
Tensor WholeNumbers(const Shape& shape) {
  const Tensor tensor({kFloat32, shape});
  int64_t state = 1;
  for (float& element : tensor.elements<float>()) {
    state = state * 75 % 65537;
    element = static_cast<float>(state % 5 - 2);
  }
  return tensor;
}

// Of a square image with 3 x 3 filters, and a padding of 1.
std::vector<float> Convolve(std::span<const float> x, std::span<const float> w, int64_t side) {
  std::vector<float> y(x.size());
  for (int64_t at = 0; at < y.size(); ++at) {
    const int64_t filter = at / (side * side);
    for (int64_t term = 0; term < kChannels * 9; ++term) {
      const int64_t row = at / side % side + term / 3 % 3 - 1;
      const int64_t column = at % side + term % 3 - 1;
      if (row < 0 || row >= side || column < 0 || column >= side) continue;
      y[at] += x[(term / 9 * side + row) * side + column] * w[filter * kChannels * 9 + term];
    }
  }
  return y;
}

class ManyRegistersTest : public testing::TestWithParam<int64_t> {};

TEST_P(ManyRegistersTest, TwoConvolutionsWhoseTapsShareScalars) {
  const int64_t side = GetParam();
  const Tensor image = WholeNumbers({1, kChannels, side, side});
  const Tensor filters = WholeNumbers({kChannels, kChannels, 3, 3});
  NetBuilder b("twice");
  const Variable x = b.CreateInput(kFloat32, image.shape(), "x");
  const Variable w = b.Constant(filters);
  const Variable y = b.Conv2d(b.Conv2d(x, w, {1, 1}, {1, 1}), w, {1, 1}, {1, 1});
  const prim::Graph graph = ops::Decompose(b.Build(), {x}, {y});
  const auto backend = MakeHostBackend(kCpu);

  EXPECT_THAT(ExplainGraph(graph, *backend, "schedule"), testing::HasSubstr("share their scalars"));
  const Tensor result = Executable(CompileGraph(graph, *backend), {"x"}).Run({image}).front();
  const std::span<const float> weights = filters.elements<float>();
  EXPECT_THAT(Convolve(Convolve(image.elements<float>(), weights, side), weights, side),
              testing::ElementsAreArray(result.elements<float>()));
}

INSTANTIATE_TEST_SUITE_P(Sides, ManyRegistersTest, testing::Values(7, 14, 25, 28, 38));

}  // namespace
}  // namespace cinn
