// A stable sort by unsigned keys, in linear time.
#pragma once

#include <cstdint>

namespace cinn::llvm_backend {

// The items that can be sorted. `Word` is uint32_t or uint64_t.
template <typename Word>
struct BareKey {
  Word key;
};

template <typename Word>
struct PlacedKey {
  Word key;
  Word position;
};

// Items of this size in all stay in the second-level cache with their spare copy. Only more are
// shared among threads.
inline constexpr int64_t kMaxCachedSortBytes = int64_t{256} << 10;

// Sorts `items`, and overwrites as many elements of `spare`.
template <typename Item>
void SortByKey(Item* items, Item* spare, int64_t count, int threads = 1);

}  // namespace cinn::llvm_backend
