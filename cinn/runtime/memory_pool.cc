#include "cinn/runtime/memory_pool.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdlib>

#include "cinn/common/arithmetic.h"
#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/runtime/block_pool.h"
#include "cinn/runtime/fork_safe_mutex.h"
#include "cinn/runtime/guard_pages.h"

namespace cinn {
namespace {

// Sixteen sizes for each power of two, so that similar requests share blocks and waste under 7%.
int64_t SizeClass(int64_t bytes) {
  return RoundUp(bytes, static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes)) / 16));
}

// Made when the library loads, since a fork could interrupt a first use.
BlockPool memory_pool;

void* TakeBlock(int64_t bytes) {
  const std::scoped_lock lock(ForkSafeMutex<BlockPool>());
  return memory_pool.Take(bytes, std::chrono::steady_clock::now());
}

void GiveBlock(void* data, int64_t bytes) {
  const std::scoped_lock lock(ForkSafeMutex<BlockPool>());
  memory_pool.Give(data, bytes, std::chrono::steady_clock::now());
}

void* OrThrow(void* data, int64_t bytes) {
  if (data == nullptr) throw OutOfMemory(Cat("out of memory: cannot allocate ", bytes, " bytes"));
  return data;
}

}  // namespace

std::shared_ptr<void> Allocate(int64_t bytes) {
  if (HasGuardPages()) return AllocateGuarded(bytes);
  if (bytes < kMinPooledBytes) {
    const int64_t size = RoundUp(std::max<int64_t>(bytes, 1), kBufferAlignment);
    return {OrThrow(std::aligned_alloc(kBufferAlignment, size), bytes), std::free};
  }
  const int64_t size = SizeClass(bytes);
  return {OrThrow(TakeBlock(size), bytes), [size](void* data) { GiveBlock(data, size); }};
}

std::shared_ptr<void> Allocate(int64_t bytes, int64_t skew) {
  if (skew == 0 || HasGuardPages()) return Allocate(bytes);
  std::shared_ptr<void> block = Allocate(skew + bytes);
  std::byte* start = static_cast<std::byte*>(block.get()) + skew;
  return {std::move(block), start};
}

int64_t IdlePoolBytes() {
  const std::scoped_lock lock(ForkSafeMutex<BlockPool>());
  return memory_pool.idle_bytes();
}

void ReleaseIdlePoolBlocks() {
  const std::scoped_lock lock(ForkSafeMutex<BlockPool>());
  memory_pool.ShrinkTo(0);
}

}  // namespace cinn
