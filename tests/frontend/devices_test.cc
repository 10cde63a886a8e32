// CTest runs the suites named Cuda* in a process of their own, on the emulator.
#include <gmock/gmock.h>

#include "cinn/frontend/cinn.h"
#include "tests/support/matchers.h"

namespace cinn::test {
namespace {

using ::testing::ElementsAre;

Tensor Pair(float first, float second) {
  return Tensor::FromScalars({kFloat32, {2}}, {first, second});
}

Executable CompileSubtraction(const Target& target) {
  NetBuilder net;
  const Variable x = net.CreateInput(kFloat32, {2}, "x");
  const Variable difference = x - net.CreateInput(kFloat32, {2}, "y");
  return Compile(net.Build(), {difference}, target);
}

std::vector<float> Elements(const Tensor& tensor) {
  const Tensor copy = CopyTo(tensor, HostTarget());
  return {copy.elements<float>().begin(), copy.elements<float>().end()};
}

TEST(DevicesTest, TheHostDoesNotFollowAPointerToAGpu) {
  const Tensor pair = Pair(1, 2);
  const Tensor on_gpu = Tensor::Borrow(pair.type(), pair.data(), CudaTarget(1));
  EXPECT_THAT([&] { on_gpu.At(0); }, Refuses("cuda:1", "CopyTo"));
  EXPECT_THAT([&] { on_gpu.elements<float>(); }, Refuses("cuda:1"));
  EXPECT_THAT([&] { on_gpu.Clone(); }, Refuses("cuda:1"));
  EXPECT_THAT([&] { CompileSubtraction(HostTarget()).Run({pair, on_gpu}); },
              Refuses("'y'", "cuda:1", "host"));
}

TEST(DevicesTest, OnlyTargetsThatExistAreAvailable) {
  EXPECT_TRUE(IsAvailable(HostTarget()));
  EXPECT_FALSE(IsAvailable(Target()));
  EXPECT_FALSE(IsAvailable(CudaTarget(999)));
}

TEST(CudaDevicesTest, ResultsAreOnTheGpuOnlyIfAnInputIs) {
  const Executable subtract = CompileSubtraction(CudaTarget(1));
  EXPECT_EQ(subtract.target(), CudaTarget(1));

  const Tensor on_host = subtract.Run({Pair(5, 7), Pair(1, 2)})[0];
  EXPECT_EQ(on_host.target(), HostTarget());
  const Tensor on_gpu = subtract.Run({CopyTo(on_host, CudaTarget(1)), Pair(1, 2)})[0];
  EXPECT_EQ(on_gpu.target(), CudaTarget(1));
  EXPECT_THAT(Elements(on_gpu), ElementsAre(3, 3));
}

TEST(CudaDevicesTest, ATensorMustBeCopiedToAnotherGpu) {
  const Executable subtract = CompileSubtraction(CudaTarget(0));
  const Tensor elsewhere = CopyTo(Pair(5, 7), CudaTarget(1));
  EXPECT_THAT([&] { subtract.Run({elsewhere, Pair(1, 2)}); }, Refuses("'x'", "cuda:1", "cuda:0"));
  EXPECT_THAT(Elements(subtract.Run({CopyTo(elsewhere, CudaTarget(0)), Pair(1, 2)})[0]),
              ElementsAre(4, 5));
}

TEST(CudaDevicesTest, BorrowedMemoryIsReadOnTheCallersStream) {
  const Tensor owner = CopyTo(Pair(5, 7), CudaTarget());
  const Tensor borrowed = Tensor::Borrow(owner.type(), owner.data(), CudaTarget());
  const Stream per_thread{reinterpret_cast<void*>(2)};
  EXPECT_THAT(Elements(CompileSubtraction(CudaTarget()).Run({borrowed, Pair(1, 2)}, per_thread)[0]),
              ElementsAre(4, 5));
}

}  // namespace
}  // namespace cinn::test
