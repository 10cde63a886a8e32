// Items too many for the cache are split by their keys' leading bits. Those that fit are sorted a
// byte at a time from the last, and a few dozen by counting each one's smaller keys.
#include "backends/llvm/routines/radix_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "backends/llvm/routines/parallel.h"

namespace cinn::llvm_backend {
namespace {

// SSE2 compares four narrow keys at once, and no wide ones.
template <typename Item>
constexpr int kMaxRanked = sizeof(Item::key) == 4 ? 64 : 32;
constexpr int kRankedTogether = 16;
// Up to this many are not worth setting vectors up for.
constexpr int kMaxRankedSingly = 8;

// More buckets than this miss the cache on every write.
constexpr int kMaxSplitBits = 11;
constexpr int kMinSplitBits = 8;

// The items of one sort, and as much room again. The result belongs in `target`, which is either.
template <typename Item>
struct Buffers {
  Item* items;
  Item* spare;
  Item* target;
  int64_t count;

  // The same after the items have moved to the spare room.
  Buffers Swapped() const { return {spare, items, target, count}; }
  Buffers Part(int64_t begin, int64_t end) const {
    return {items + begin, spare + begin, target + begin, end - begin};
  }
  void MoveToTarget() const {
    if (items != target) std::copy_n(items, count, target);
  }
};

// Keys differ from the least only in bits [low_bit(), end_bit()) of the difference.
struct Spread {
  uint64_t least = ~uint64_t{0};
  uint64_t greatest = 0;
  uint64_t varying = 0;

  int low_bit() const { return std::countr_zero(varying); }
  int end_bit() const { return static_cast<int>(std::bit_width(greatest - least)); }

  void Add(const Spread& other) {
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
    varying |= other.varying;
  }
};

template <typename Item>
Spread SpreadOf(std::span<const Item> items, uint64_t any_key) {
  Spread spread;
  for (const Item& item : items) spread.Add({item.key, item.key, item.key ^ any_key});
  return spread;
}

template <typename Item>
void Sort(const Buffers<Item>& buffers, int threads);

// Gives each item the number of keys below its own. Fills whole groups of kRankedTogether ranks.
template <typename Item>
void CountSmallerKeys(std::span<const Item> items, int32_t* ranks) {
  if (sizeof(Item::key) > 4 || items.size() <= kMaxRankedSingly) {
    for (const Item& item : items) {
      int32_t rank = 0;
      for (const Item& other : items) rank += other.key < item.key;
      *ranks++ = rank;
    }
    return;
  }
  std::array<int32_t, kMaxRanked<Item>> keys = {};
  for (size_t i = 0; i < items.size(); ++i) keys[i] = items[i].key ^ 0x80000000;
  using Lanes [[gnu::vector_size(16)]] = int32_t;
  constexpr int kVectors = kRankedTogether / 4;
  for (size_t first = 0; first < items.size(); first += kRankedTogether) {
    Lanes own[kVectors];
    std::memcpy(own, &keys[first], sizeof(own));
    Lanes counts[kVectors] = {};
    for (size_t other = 0; other < items.size(); ++other) {
#pragma GCC unroll 4
      for (int i = 0; i < kVectors; ++i) counts[i] -= own[i] > keys[other];  // True is -1.
    }
    std::memcpy(ranks + first, counts, sizeof(counts));
  }
}

// Quadratic, but with no branch to mispredict.
template <typename Item>
void SortByRank(const Buffers<Item>& buffers) {
  std::array<int32_t, kMaxRanked<Item>> ranks;
  CountSmallerKeys<Item>({buffers.items, buffers.items + buffers.count}, ranks.data());
  std::array<uint8_t, kMaxRanked<Item>> ties = {};
  for (int64_t i = 0; i < buffers.count; ++i) {
    buffers.spare[ranks[i] + ties[ranks[i]]++] = buffers.items[i];
  }
  buffers.Swapped().MoveToTarget();
}

// Sorts each run of items whose keys agree in `leading(item)`.
template <typename Item, typename Leading>
void SortRuns(const Buffers<Item>& buffers, Leading leading) {
  for (int64_t begin = 0, end = 1; begin < buffers.count; begin = end++) {
    const uint32_t bits = leading(buffers.items[begin]);
    while (end < buffers.count && leading(buffers.items[end]) == bits) ++end;
    if (end - begin > 1) SortByKey(buffers.items + begin, buffers.spare + begin, end - begin);
  }
}

// The leading 32 bits of wide keys leave few ties, so the others are not worth a pass over all.
template <typename Item>
void SortByBytes(Buffers<Item> buffers) {
  const std::span<const Item> unsorted(buffers.items, buffers.count);
  const Spread spread = SpreadOf(unsorted, unsorted.front().key);
  if (spread.varying == 0) return buffers.MoveToTarget();
  const decltype(Item::key) least = spread.least;
  const int shift = std::max(spread.low_bit(), spread.end_bit() - 32);
  const auto leading = [=](const Item& item) -> uint32_t { return (item.key - least) >> shift; };

  std::array<std::array<uint32_t, 256>, 4> next = {};
  const int bytes = (spread.end_bit() - shift + 7) / 8;
  for (const Item& item : unsorted) {
    const uint32_t bits = leading(item);
    ++next[0][bits & 0xff];
    if (bytes > 1) ++next[1][bits >> 8 & 0xff];
    if (bytes > 2) ++next[2][bits >> 16 & 0xff];
    if (bytes > 3) ++next[3][bits >> 24];
  }
  for (int byte = 0; byte < bytes; ++byte) {
    uint32_t start = 0;
    for (uint32_t& slot : next[byte]) start += std::exchange(slot, start);
    for (const Item item : std::span(buffers.items, buffers.count)) {
      buffers.spare[next[byte][(item.key - least) >> (shift + 8 * byte) & 0xff]++] = item;
    }
    buffers = buffers.Swapped();
  }
  if (shift > spread.low_bit()) SortRuns(buffers, leading);
  buffers.MoveToTarget();
}

// Calls `body(piece, its items)` for one piece of the items for each thread.
template <typename Item, typename Body>
void ForEachPiece(const Buffers<Item>& buffers, int threads, const Body& body) {
  const auto start = [&](int64_t piece) { return buffers.items + buffers.count * piece / threads; };
  ParallelFor(threads, threads, [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t piece = begin; piece < end; ++piece) {
      body(piece, std::span<const Item>(start(piece), start(piece + 1)));
    }
  });
}

// Moves the items to the spare room, in buckets by the bits of (key - least) from `shift` up.
// Returns where each bucket starts, and then the count.
template <typename Item>
std::vector<int64_t> Split(const Buffers<Item>& buffers, const Spread& spread, int shift,
                           int threads) {
  const auto bucket_of = [shift, least = spread.least](const Item& item) {
    return (item.key - least) >> shift;
  };
  const int64_t buckets = int64_t{1} << (spread.end_bit() - shift);
  std::vector<int64_t> slots(threads * buckets);
  ForEachPiece(buffers, threads, [&](int64_t piece, std::span<const Item> items) {
    int64_t* counts = &slots[piece * buckets];
    const auto bucket = bucket_of;  // A copy, which no store can change.
    for (const Item& item : items) ++counts[bucket(item)];
  });
  std::vector<int64_t> starts(buckets + 1);
  int64_t start = 0;
  for (int64_t bucket = 0; bucket < buckets; ++bucket) {
    for (int piece = 0; piece < threads; ++piece) {
      start += std::exchange(slots[piece * buckets + bucket], start);
    }
    starts[bucket + 1] = start;
  }
  ForEachPiece(buffers, threads, [&](int64_t piece, std::span<const Item> items) {
    int64_t* next = &slots[piece * buckets];
    const auto bucket = bucket_of;
    for (const Item item : items) buffers.spare[next[bucket(item)]++] = item;
  });
  return starts;
}

// A thread takes the buckets that start in its range of items. All work together on a large one.
template <typename Item>
void SortBuckets(const Buffers<Item>& buffers, const std::vector<int64_t>& starts, int threads) {
  const int64_t max_alone =
      std::max<int64_t>(buffers.count / (2 * threads - 1), kMaxCachedSortBytes / sizeof(Item));
  ParallelFor(buffers.count, threads, [&](int64_t begin, int64_t end, int /*thread*/) {
    for (auto start = std::ranges::lower_bound(starts, begin); *start < end; ++start) {
      if (start[1] - start[0] <= max_alone) Sort(buffers.Part(start[0], start[1]), 1);
    }
  });
  for (auto start = starts.begin(); *start < buffers.count; ++start) {
    if (start[1] - start[0] > max_alone) Sort(buffers.Part(start[0], start[1]), threads);
  }
}

template <typename Item>
void SplitAndSort(const Buffers<Item>& buffers, int threads) {
  std::vector<Spread> spreads(threads);
  ForEachPiece(buffers, threads, [&](int64_t piece, std::span<const Item> items) {
    spreads[piece] = SpreadOf(items, buffers.items->key);
  });
  Spread spread;
  for (const Spread& part : spreads) spread.Add(part);
  if (spread.varying == 0) return buffers.MoveToTarget();

  const int wanted_bits = static_cast<int>(std::bit_width<uint64_t>(buffers.count / 512));
  const int bits = std::clamp(wanted_bits, kMinSplitBits, kMaxSplitBits);
  const int shift = std::max(spread.low_bit(), spread.end_bit() - bits);
  const std::vector<int64_t> starts = Split(buffers, spread, shift, threads);
  if (shift == spread.low_bit()) return buffers.Swapped().MoveToTarget();
  SortBuckets(buffers.Swapped(), starts, threads);
}

template <typename Item>
void Sort(const Buffers<Item>& buffers, int threads) {
  if (buffers.count <= 1) return buffers.MoveToTarget();
  if (buffers.count <= kMaxRanked<Item>) return SortByRank(buffers);
  if (buffers.count * sizeof(Item) <= kMaxCachedSortBytes) return SortByBytes(buffers);
  SplitAndSort(buffers, std::min<int64_t>(threads, buffers.count >> kMaxSplitBits));
}

}  // namespace

template <typename Item>
void SortByKey(Item* items, Item* spare, int64_t count, int threads) {
  Sort<Item>({.items = items, .spare = spare, .target = items, .count = count}, threads);
}

template void SortByKey(BareKey<uint32_t>*, BareKey<uint32_t>*, int64_t, int);
template void SortByKey(BareKey<uint64_t>*, BareKey<uint64_t>*, int64_t, int);
template void SortByKey(PlacedKey<uint32_t>*, PlacedKey<uint32_t>*, int64_t, int);
template void SortByKey(PlacedKey<uint64_t>*, PlacedKey<uint64_t>*, int64_t, int);

}  // namespace cinn::llvm_backend
