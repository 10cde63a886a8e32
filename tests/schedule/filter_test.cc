// Runs depthwise convolutions as a processor with a small last-level cache would.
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

constexpr schedule::CpuInfo kSmallCaches{
    .l2_bytes = 256 << 10, .last_level_bytes = 256 << 10, .min_masked_bytes = 16};
constexpr int64_t kChannels = 80;
constexpr int64_t kSide = 46;

class StreamedFilterTest : public testing::TestWithParam<bool> {
 protected:
  static bool has_channels_last() { return GetParam(); }
  static Shape ShapeOf(int64_t count, int64_t channels, int64_t side) {
    return has_channels_last() ? Shape{count, side, side, channels}
                               : Shape{count, channels, side, side};
  }
  static int64_t At(int64_t channel, int64_t row, int64_t column) {
    const int64_t pixel = row * kSide + column;
    return has_channels_last() ? pixel * kChannels + channel : channel * kSide * kSide + pixel;
  }

  // With 3 x 3 filters, and a padding of 1.
  static std::vector<float> Convolve(std::span<const float> x, std::span<const float> w) {
    std::vector<float> y(x.size());
    for (int64_t tap = 0; tap < w.size(); ++tap) {
      for (int64_t pixel = 0; pixel < kSide * kSide; ++pixel) {
        const int64_t row = pixel / kSide + tap / 3 % 3 - 1;
        const int64_t column = pixel % kSide + tap % 3 - 1;
        if (row < 0 || row >= kSide || column < 0 || column >= kSide) continue;
        y[At(tap / 9, pixel / kSide, pixel % kSide)] += x[At(tap / 9, row, column)] * w[tap];
      }
    }
    return y;
  }
};

TEST_P(StreamedFilterTest, ACopyStreamsTheSums) {
  const Tensor image = test::Remainders(ShapeOf(1, kChannels, kSide), 101);
  const Tensor filters = test::Remainders(ShapeOf(kChannels, 1, 3), 7);
  NetBuilder b("depthwise");
  const Variable x = b.CreateInput(kFloat32, image.shape(), "x");
  const Variable y = b.Conv2d(x, b.Constant(filters), {1, 1}, {1, 1}, {1, 1}, kChannels,
                              has_channels_last() ? "NHWC" : "NCHW");
  const prim::Graph graph = ops::Decompose(b.Build(), {x}, {y});
  const auto backend = MakeHostBackend(kSmallCaches);

  EXPECT_THAT(ExplainGraph(graph, *backend, "schedule"),
              testing::ContainsRegex(": filter[^\n]*\n[^\n]*: pointwise[^\n]*\n[^\n]*bypass"));
  const Tensor result = Executable(CompileGraph(graph, *backend), {"x"}).Run({image}).front();
  EXPECT_THAT(Convolve(image.elements<float>(), filters.elements<float>()),
              testing::ElementsAreArray(result.elements<float>()));
}

INSTANTIATE_TEST_SUITE_P(Layouts, StreamedFilterTest, testing::Bool());

}  // namespace
}  // namespace cinn
