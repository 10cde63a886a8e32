#include <cstring>
#include <random>

#include "cinn/runtime/memory_pool.h"
#include "cinn/runtime/workspace.h"
#include "tests/support/matchers.h"

namespace cinn::test {
namespace {

constexpr int64_t kMiB = 1 << 20;

TEST(MemoryPoolTest, BlocksAreAlignedAndWritable) {
  for (const int64_t bytes :
       {int64_t{0}, int64_t{1}, kMinPooledBytes - 1, kMinPooledBytes + 1, 2 * kMiB + 1}) {
    const std::shared_ptr<void> block = Allocate(bytes);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(block.get()) % kBufferAlignment, 0);
    std::memset(block.get(), 1, bytes);
  }
}

TEST(MemoryPoolTest, ReusesFreedBlocksAndOnlyThose) {
  std::shared_ptr<void> first = Allocate(3 * kMiB);
  const void* address = first.get();
  const std::shared_ptr<void> second = Allocate(3 * kMiB);
  EXPECT_NE(second.get(), address);
  first.reset();
  const int64_t idle = IdlePoolBytes();
  const std::shared_ptr<void> third = Allocate(3 * kMiB);
  EXPECT_EQ(third.get(), address);
  EXPECT_EQ(IdlePoolBytes(), idle - 3 * kMiB);
}

TEST(MemoryPoolTest, KeepsABoundedAmountIdle) {
  std::vector<std::shared_ptr<void>> blocks(12);
  for (auto& block : blocks) block = Allocate(kMaxIdleBytes / 8);
  blocks.clear();
  EXPECT_EQ(IdlePoolBytes(), kMaxIdleBytes);
}

TEST(MemoryPoolTest, AnImpossibleRequestThrows) {
  EXPECT_THROW(Allocate(int64_t{1} << 58), OutOfMemory);
}

TEST(WorkspaceTest, AChainAlternatesBetweenTwoPlaces) {
  std::vector<Lifetime> chain(100);
  for (int step = 0; step < chain.size(); ++step) chain[step] = {1024, step, step + 1};
  EXPECT_EQ(PlanWorkspace(chain).bytes, 2048);
}

TEST(WorkspaceTest, NeighbouringGapsJoin) {
  EXPECT_EQ(PlanWorkspace({{64, 0, 1}, {64, 0, 1}, {64, 0, 3}, {128, 2, 3}}).bytes, 192);
}

TEST(WorkspaceTest, ValuesAliveTogetherNeverOverlap) {
  std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  const auto below = [&](int limit) { return static_cast<int>(engine() % limit); };
  std::vector<Lifetime> values(400);
  for (Lifetime& value : values) {
    const int first = below(100);
    value = {1 + below(5000), first, first + below(12)};
    if (below(4) == 0) value.skew = below(64) * kBufferAlignment;
  }
  const auto [offsets, bytes] = PlanWorkspace(values);
  for (size_t a = 0; a < values.size(); ++a) {
    ASSERT_EQ(offsets[a] % kBufferAlignment, 0);
    ASSERT_TRUE(!values[a].skew || values[a].skew == offsets[a] % kAliasingBytes);
    ASSERT_LE(offsets[a] + values[a].bytes, bytes);
    for (size_t b = 0; b < a; ++b) {
      if (values[a].last_step < values[b].first_step) continue;
      if (values[b].last_step < values[a].first_step) continue;
      ASSERT_TRUE(offsets[a] + values[a].bytes <= offsets[b] ||
                  offsets[b] + values[b].bytes <= offsets[a]);
    }
  }
}

TEST(TensorTest, CopiesShareElementsAndClonesDoNot) {
  float data[] = {1, 2};
  const Tensor borrowed = Tensor::Borrow({kFloat32, {2}}, data);
  const Tensor clone = borrowed.Clone();
  Tensor(borrowed).Set(1, 5);
  EXPECT_EQ(data[1], 5);
  EXPECT_THAT(clone.elements<float>(), testing::ElementsAre(1, 2));
}

TEST(TensorTest, RefusesBadAccess) {
  const Tensor tensor({kInt16, {2}});
  EXPECT_THAT([&] { tensor.At(2); }, Refuses("offset 2", "int16[2]"));
  EXPECT_THAT([&] { tensor.At(-1); }, Refuses("offset -1"));
  EXPECT_THAT([&] { tensor.elements<float>(); }, Refuses("4-byte"));
  EXPECT_THAT([] { Tensor({kInt16, {-2}}); }, Refuses("negative"));
  EXPECT_THAT([] { Tensor::FromScalars({kInt16, {2}}, {1}); }, Refuses("1 values"));
  EXPECT_THAT([] { Tensor::Borrow({kInt16, {2}}, nullptr).Clone(); }, Refuses("null"));
}

}  // namespace
}  // namespace cinn::test
