#include "cinn/runtime/memory_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <iterator>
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

// A mapped block is a run of pages, so it can be cut and joined. The others belong to the C heap.
struct Block {
  std::byte* data;
  int64_t bytes;
  bool is_mapped;

  std::byte* end() const { return data + bytes; }

  bool CanServe(int64_t wanted) const {
    return is_mapped ? kHugePageBytes <= wanted && wanted <= bytes : wanted == bytes;
  }

  bool Adjoins(const Block& other) const {
    return is_mapped && other.is_mapped && (end() == other.data || other.end() == data);
  }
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
  if (block.is_mapped) {
    munmap(block.data, block.bytes);
  } else {
    std::free(block.data);
  }
}

class Pool {
 public:
  void* Take(int64_t bytes) {
    const std::scoped_lock lock(ForkSafeMutex<Pool>());
    if (const auto found = BestFit(bytes); found != idle_.end()) return CutOff(found, bytes).data;
    if (void* data = NewBlock(bytes)) return data;
    ShrinkTo(0);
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
    JoinNewestWithNeighbours();
    if (idle_.size() > kMaxIdleBlocks) ShrinkTo(idle_bytes_ - idle_.back().bytes);
    ShrinkTo(kMaxIdleBytes);
  }

  void ReleaseIdle() {
    const std::scoped_lock lock(ForkSafeMutex<Pool>());
    ShrinkTo(0);
  }

  int64_t idle_bytes() const {
    const std::scoped_lock lock(ForkSafeMutex<Pool>());
    return idle_bytes_;
  }

 private:
  using Position = std::list<Block>::iterator;

  Position BestFit(int64_t bytes) {
    auto best = idle_.end();
    for (auto block = idle_.begin(); block != idle_.end(); ++block) {
      if (block->bytes == bytes && block->CanServe(bytes)) return block;
      if (block->CanServe(bytes) && (best == idle_.end() || block->bytes < best->bytes)) {
        best = block;
      }
    }
    return best;
  }

  // Takes the start of an idle block out of the pool.
  Block CutOff(Position block, int64_t bytes) {
    const Block start{block->data, bytes, block->is_mapped};
    block->data += bytes;
    block->bytes -= bytes;
    idle_bytes_ -= bytes;
    if (block->bytes == 0) idle_.erase(block);
    return start;
  }

  void JoinNewestWithNeighbours() {
    Block& newest = idle_.front();
    for (auto other = std::next(idle_.begin()); other != idle_.end();) {
      if (newest.Adjoins(*other)) {
        newest.data = std::min(newest.data, other->data);
        newest.bytes += other->bytes;
        other = idle_.erase(other);
      } else {
        ++other;
      }
    }
  }

  // The oldest blocks go first.
  void ShrinkTo(int64_t bytes) {
    while (idle_bytes_ > bytes) {
      const auto oldest = std::prev(idle_.end());
      const int64_t excess = RoundUp(idle_bytes_ - bytes, kHugePageBytes);
      DeleteBlock(CutOff(oldest, std::min(excess, oldest->bytes)));
    }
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
  return {OrThrow(memory_pool.Take(size), bytes), [size](void* data) {
            memory_pool.Give({static_cast<std::byte*>(data), size, size >= kHugePageBytes});
          }};
}

int64_t IdlePoolBytes() { return memory_pool.idle_bytes(); }

void ReleaseIdlePoolBlocks() { memory_pool.ReleaseIdle(); }

}  // namespace cinn
