// Memory for outputs and intermediates. Large blocks are on huge pages and are reused, because
// faulting in fresh pages costs several times more than filling them.
#pragma once

#include <cstdint>
#include <memory>

namespace cinn {

inline constexpr int64_t kBufferAlignment = 64;

// Blocks from this size up come from the pool; smaller ones from the C++ heap.
inline constexpr int64_t kMinPooledBytes = int64_t{64} << 10;

// The most that the pool keeps in blocks nobody uses.
inline constexpr int64_t kMaxIdleBytes = int64_t{512} << 20;

// Caches and store buffers tell addresses apart by their place within so many bytes.
inline constexpr int64_t kAliasingBytes = 4096;

// Uninitialised, and aligned to kBufferAlignment. Throws OutOfMemory.
std::shared_ptr<void> Allocate(int64_t bytes);

// The same, but a block on huge pages starts `skew` bytes past a multiple of kAliasingBytes.
std::shared_ptr<void> Allocate(int64_t bytes, int64_t skew);

int64_t IdlePoolBytes();

// Gives the blocks that nobody uses back to the system.
void ReleaseIdlePoolBlocks();

}  // namespace cinn
