// Keeps freed blocks of memory for reuse. One thread at a time may use a pool.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <list>

namespace cinn {

// Blocks from this size up are mapped on huge pages. Smaller ones belong to the C heap.
inline constexpr int64_t kHugePageBytes = int64_t{2} << 20;

// A block that a running loop needs again must stay whole. One that was idle for this long serves
// other sizes too, since faulting it in again would take only a fraction of that time.
inline constexpr std::chrono::seconds kStaleAge{1};

class BlockPool {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // A size that is mapped must be a whole number of pages. Null if the system has no memory left.
  void* Take(int64_t bytes, Time now);
  void Give(void* data, int64_t bytes, Time now) noexcept;

  // Gives idle memory back to the system, the oldest first, until at most `bytes` are left.
  void ShrinkTo(int64_t bytes);

  int64_t idle_bytes() const { return idle_bytes_; }

 private:
  struct Block {
    std::byte* data;
    int64_t bytes;
    bool is_mapped;
    Time idle_since;

    std::byte* end() const { return data + bytes; }
    bool CanBeCut(Time now) const { return is_mapped && now - idle_since >= kStaleAge; }
    void Delete() const;
  };
  using Position = std::list<Block>::iterator;

  void* TakeFromStaleBlocks(int64_t bytes, Time now);
  void JoinStaleNeighbours(Time now);
  Block CutOff(Position block, int64_t bytes);

  std::list<Block> idle_;  // Newest first: it is the likeliest to be in cache.
  int64_t idle_bytes_ = 0;
};

}  // namespace cinn
