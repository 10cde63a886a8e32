#include "cinn/runtime/block_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <new>

#include "cinn/common/arithmetic.h"
#include "cinn/runtime/memory_pool.h"

namespace cinn {
namespace {

constexpr size_t kMaxIdleBlocks = 256;  // Bounds the search.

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

}  // namespace

void BlockPool::Block::Delete() const {
  if (is_mapped) {
    munmap(data, bytes);
  } else {
    std::free(data);
  }
}

void* BlockPool::Take(int64_t bytes, Time now) {
  const bool is_mapped = bytes >= kHugePageBytes;
  const auto same = std::ranges::find_if(idle_, [&](const Block& block) {
    return block.bytes == bytes && block.is_mapped == is_mapped;
  });
  if (same != idle_.end()) return CutOff(same, bytes).data;
  if (void* data = is_mapped ? TakeFromStaleBlocks(bytes, now) : nullptr) return data;
  if (void* data = NewBlock(bytes)) return data;
  ShrinkTo(0);
  return NewBlock(bytes);
}

void BlockPool::Give(void* data, int64_t bytes, Time now) noexcept {
  const Block block{static_cast<std::byte*>(data), bytes, bytes >= kHugePageBytes, now};
  if (bytes > kMaxIdleBytes) {
    block.Delete();
    return;
  }
  try {
    idle_.push_front(block);
  } catch (const std::bad_alloc&) {
    block.Delete();
    return;
  }
  idle_bytes_ += bytes;
  if (idle_.size() > kMaxIdleBlocks) ShrinkTo(idle_bytes_ - 1);
  ShrinkTo(kMaxIdleBytes);
}

void BlockPool::ShrinkTo(int64_t bytes) {
  while (idle_bytes_ > bytes) CutOff(std::prev(idle_.end()), idle_.back().bytes).Delete();
}

// If none is large enough, they go back to the system, so that a new block does not add to them.
void* BlockPool::TakeFromStaleBlocks(int64_t bytes, Time now) {
  JoinStaleNeighbours(now);
  auto best = idle_.end();
  for (auto block = idle_.begin(); block != idle_.end(); ++block) {
    if (!block->CanBeCut(now) || block->bytes < bytes) continue;
    if (best == idle_.end() || block->bytes < best->bytes) best = block;
  }
  if (best != idle_.end()) return CutOff(best, bytes).data;
  for (auto next = idle_.begin(); next != idle_.end();) {
    const auto block = next++;
    if (block->CanBeCut(now)) CutOff(block, block->bytes).Delete();
  }
  return nullptr;
}

void BlockPool::JoinStaleNeighbours(Time now) {
  for (Block& block : idle_) {
    const auto follows = [&](const Block& other) {
      return other.data == block.end() && other.CanBeCut(now);
    };
    while (block.CanBeCut(now)) {
      const auto next = std::ranges::find_if(idle_, follows);
      if (next == idle_.end()) break;
      block.bytes += next->bytes;
      idle_.erase(next);
    }
  }
}

// Takes the start of an idle block out of the pool.
BlockPool::Block BlockPool::CutOff(Position block, int64_t bytes) {
  Block start = *block;
  start.bytes = bytes;
  block->data += bytes;
  block->bytes -= bytes;
  idle_bytes_ -= bytes;
  if (block->bytes == 0) idle_.erase(block);
  return start;
}

}  // namespace cinn
