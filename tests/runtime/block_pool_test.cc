#include "cinn/runtime/block_pool.h"

#include <gtest/gtest.h>

#include <random>
#include <span>
#include <utility>
#include <vector>

#include "cinn/runtime/memory_pool.h"

namespace cinn {
namespace {

constexpr int64_t kMiB = 1 << 20;

class BlockPoolTest : public testing::Test {
 protected:
  void TearDown() override { pool_.ShrinkTo(0); }

  std::span<char> Take(int64_t bytes) {
    return {static_cast<char*>(pool_.Take(bytes, now_)), static_cast<size_t>(bytes)};
  }
  void Give(std::span<char> block) { pool_.Give(block.data(), std::ssize(block), now_); }

  // Leaves one idle block, and returns its address.
  const void* UseOnce(int64_t bytes) {
    const std::span<char> block = Take(bytes);
    Give(block);
    return block.data();
  }

  BlockPool pool_;
  BlockPool::Time now_;
};

TEST_F(BlockPoolTest, ABlockThatWasJustUsedStaysWhole) {
  const void* workspace = UseOnce(64 * kMiB);
  const std::span<char> result = Take(4 * kMiB);
  EXPECT_EQ(pool_.idle_bytes(), 64 * kMiB);
  EXPECT_EQ(UseOnce(64 * kMiB), workspace);
  Give(result);
}

TEST_F(BlockPoolTest, AStaleBlockIsCutAndItsPiecesAreJoinedAgain) {
  const void* address = UseOnce(16 * kMiB);
  now_ += kStaleAge;
  const std::vector pieces = {Take(3 * kMiB), Take(5 * kMiB), Take(7 * kMiB)};
  EXPECT_EQ(pool_.idle_bytes(), kMiB);
  for (const int piece : {0, 2, 1}) Give(pieces[piece]);
  now_ += kStaleAge;
  EXPECT_EQ(UseOnce(16 * kMiB), address);
  EXPECT_EQ(pool_.idle_bytes(), 16 * kMiB);
}

TEST_F(BlockPoolTest, AStaleBlockThatIsTooSmallMakesWayForANewOne) {
  UseOnce(64 * kMiB);
  now_ += kStaleAge;
  const std::span<char> result = Take(4 * kMiB);
  const std::span<char> workspace = Take(64 * kMiB);
  EXPECT_EQ(pool_.idle_bytes(), 0);
  Give(workspace);
  Give(result);
}

TEST_F(BlockPoolTest, WhatIsLeftOfAMappingIsNotTakenForTheHeaps) {
  const void* address = UseOnce(4 * kMiB);
  now_ += kStaleAge;
  const std::span<char> start = Take(3 * kMiB);
  EXPECT_EQ(start.data(), address);
  EXPECT_NE(UseOnce(kMiB), start.data() + start.size());
  Give(start);
}

TEST_F(BlockPoolTest, BlocksInUseNeverOverlap) {
  std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  const auto take_any = [&] { return Take(kMiB / 8 * (1 + static_cast<int>(engine() % 400))); };
  std::vector<std::span<char>> held(24);
  for (std::span<char>& block : held) block = take_any();
  for (int step = 0; step < 2000; ++step) {
    if (engine() % 4 == 0) now_ += kStaleAge;
    std::span<char>& replaced = held[engine() % held.size()];
    Give(std::exchange(replaced, {}));
    const std::span<char> fresh = take_any();
    for (const std::span<char> other : held) {
      if (other.empty()) continue;
      ASSERT_TRUE(&fresh.back() < other.data() || &other.back() < fresh.data());
      other.front() = other.back() = 1;  // Both ends are still mapped.
    }
    replaced = fresh;
    ASSERT_LE(pool_.idle_bytes(), kMaxIdleBytes);
  }
  for (const std::span<char> block : held) Give(block);
}

}  // namespace
}  // namespace cinn
