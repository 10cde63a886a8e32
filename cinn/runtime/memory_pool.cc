#include "cinn/runtime/memory_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <list>
#include <new>

#include "cinn/common/arithmetic.h"
#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/runtime/fork_safe_mutex.h"
#include "cinn/runtime/guard_pages.h"

namespace cinn {
namespace {

constexpr int64_t kHugePageBytes = int64_t{2} << 20;
constexpr size_t kMaxIdleBlocks = 256;  // Bounds the search.

struct Block {
  void* data;
  int64_t bytes;
};

// Sixteen sizes for each power of two, so that similar requests share blocks and waste under 7%.
int64_t SizeClass(int64_t bytes) {
  return RoundUp(bytes, static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes)) / 16));
}

// Null if the system has no memory left.
void* NewBlock(int64_t bytes) {
  if (bytes < kHugePageBytes) return std::aligned_alloc(kBufferAlignment, bytes);
  void* mapping = mmap(nullptr, bytes + kHugePageBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  // Only aligned ranges can become huge pages: trim the mapping to one.
  const auto address = reinterpret_cast<int64_t>(mapping);
  const int64_t lead = RoundUp(address, kHugePageBytes) - address;
  std::byte* data = static_cast<std::byte*>(mapping) + lead;
  if (lead > 0) munmap(mapping, lead);
  munmap(data + bytes, kHugePageBytes - lead);
  madvise(data, bytes, MADV_HUGEPAGE);
  return data;
}

void DeleteBlock(Block block) {
  if (block.bytes < kHugePageBytes) {
    std::free(block.data);
  } else {
    munmap(block.data, block.bytes);
  }
}

class Pool {
 public:
  void* Take(int64_t bytes) {
    const std::scoped_lock lock(ForkSafeMutex<Pool>());
    const auto found = std::ranges::find(idle_, bytes, &Block::bytes);
    if (found != idle_.end()) {
      void* data = found->data;
      idle_bytes_ -= bytes;
      idle_.erase(found);
      return data;
    }
    if (void* data = NewBlock(bytes)) return data;
    while (!idle_.empty()) DeleteOldest();
    return NewBlock(bytes);
  }

  void Give(Block block) {
    if (block.bytes > kMaxIdleBytes) {
      DeleteBlock(block);
      return;
    }
    const std::scoped_lock lock(ForkSafeMutex<Pool>());
    try {
      idle_.push_front(block);
    } catch (const std::bad_alloc&) {  // A destructor is calling.
      DeleteBlock(block);
      return;
    }
    idle_bytes_ += block.bytes;
    while (idle_bytes_ > kMaxIdleBytes || idle_.size() > kMaxIdleBlocks) DeleteOldest();
  }

  void ReleaseIdle() {
    const std::scoped_lock lock(ForkSafeMutex<Pool>());
    while (!idle_.empty()) DeleteOldest();
  }

  int64_t idle_bytes() const {
    const std::scoped_lock lock(ForkSafeMutex<Pool>());
    return idle_bytes_;
  }

 private:
  void DeleteOldest() {
    DeleteBlock(idle_.back());
    idle_bytes_ -= idle_.back().bytes;
    idle_.pop_back();
  }

  std::list<Block> idle_;  // Newest first: it is the likeliest to be in cache.
  int64_t idle_bytes_ = 0;
};

// Made when the library loads, since a fork could interrupt a first use.
Pool memory_pool;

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
  return {OrThrow(memory_pool.Take(size), bytes),
          [size](void* data) { memory_pool.Give({data, size}); }};
}

int64_t IdlePoolBytes() { return memory_pool.idle_bytes(); }

void ReleaseIdlePoolBlocks() { memory_pool.ReleaseIdle(); }

}  // namespace cinn
