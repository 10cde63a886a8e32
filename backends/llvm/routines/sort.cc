// Sorts rows by their keys. Values are sorted as bare keys, which takes half the memory traffic.
#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <memory>
#include <type_traits>

#include "backends/llvm/routines/elements.h"
#include "backends/llvm/routines/parallel.h"
#include "backends/llvm/routines/radix_sort.h"
#include "backends/llvm/routines/routines.h"
#include "cinn/common/arithmetic.h"
#include "cinn/compile/sort_order.h"
#include "cinn/runtime/make_launcher.h"
#include "cinn/runtime/memory_pool.h"

namespace cinn::llvm_backend {
namespace {

constexpr double kSortCyclesPerElement = 25;
constexpr double kSelectCyclesPerElement = 2;

// Calls `body(begin, end)` on ranges that cover [0, count). A short row pays for no pool.
template <typename Body>
void ShareRange(int64_t count, int threads, const Body& body) {
  if (threads == 1) return body(0, count);
  ParallelFor(count, threads, [&](int64_t begin, int64_t end, int) { body(begin, end); });
}

// A SortOrder, applied without branches so that loops over it vectorise.
template <typename Bits>
class Keys {
 public:
  explicit Keys(const SortOrder& order)
      : float_sign_(order.float_sign), greatest_(order.greatest), flipped_(order.flipped) {}

  Bits Encode(Bits bits) const {
    const Bits magnitude = bits & ~float_sign_;
    const Bits negative = SignMask(bits & float_sign_);
    const Bits number = (magnitude ^ negative) - negative;
    return (IsNan(bits) ? static_cast<Bits>(greatest_ + 1) : number) ^ flipped_;
  }

  Bits Decode(Bits key) const {
    const Bits number = key ^ flipped_;
    const Bits negative = SignMask(number & float_sign_);
    return ((number ^ negative) - negative) | (number & float_sign_);
  }

  // Whether Decode may not give these bits back.
  bool Loses(Bits bits) const { return IsNan(bits) || (float_sign_ != 0 && bits == float_sign_); }
  // The keys that stand for several bit patterns of a float.
  std::array<Bits, 2> SharedKeys() const { return {Encode(0), Encode(greatest_ + 1)}; }

 private:
  using Signed = std::make_signed_t<Bits>;

  static Bits SignMask(Bits bits) { return static_cast<Signed>(bits) >> (8 * sizeof(Bits) - 1); }
  bool IsNan(Bits bits) const {
    return static_cast<Signed>(bits & ~float_sign_) > static_cast<Signed>(greatest_);
  }

  Bits float_sign_;
  Bits greatest_;
  Bits flipped_;
};

// Gives the first `kept` values of a sorted row.
template <typename Bits>
struct ValueSorter {
  using Item = BareKey<std::conditional_t<sizeof(Bits) == 8, uint64_t, uint32_t>>;

  Keys<Bits> keys;
  int64_t length;
  int64_t kept;

  double cycles() const { return kSortCyclesPerElement * length; }
  int64_t room(int /*threads*/) const { return 2 * length; }

  void SortRow(void* const* arguments, int64_t row, Item* items, int threads) const {
    const Unaligned<Bits> x = Unaligned<Bits>(arguments[0]) + row * length;
    Bits* sorted = static_cast<Bits*>(arguments[1]) + row * kept;
    std::atomic<bool> has_lost_bits = false;
    ShareRange(length, threads, [&](int64_t begin, int64_t end) {
      if (Load(keys, x + begin, end - begin, items + begin)) {
        has_lost_bits.store(true, std::memory_order_relaxed);
      }
    });
    SortByKey(items, items + length, length, threads);
    ShareRange(kept, threads, [&](int64_t begin, int64_t end) {
      Store(keys, items + begin, end - begin, sorted + begin);
    });
    if (has_lost_bits) RestoreSharedKeys(x, items, sorted);
  }

  // Returns whether any key loses bits.
  static bool Load(Keys<Bits> keys, Unaligned<Bits> x, int64_t count, Item* items) {
    bool loses = false;
    for (int64_t i = 0; i < count; ++i) {
      loses |= keys.Loses(x[i]);
      items[i].key = keys.Encode(x[i]);
    }
    return loses;
  }

  static void Store(Keys<Bits> keys, const Item* items, int64_t count, Bits* values) {
    for (int64_t i = 0; i < count; ++i) values[i] = keys.Decode(items[i].key);
  }

  // The zeros and the NaNs keep their order, so their bits can be copied from the row.
  void RestoreSharedKeys(Unaligned<Bits> x, const Item* items, Bits* sorted) const {
    for (const Bits key : keys.SharedKeys()) {
      int64_t slot = std::ranges::lower_bound(items, items + kept, key, {}, &Item::key) - items;
      for (int64_t i = 0; slot < kept && items[slot].key == key; ++i) {
        sorted[slot] = x[i];
        slot += keys.Encode(x[i]) == key;
      }
    }
  }
};

// Gives the positions of the first `kept` values of a sorted row. If those are few, it holds on to
// the best so far, and passes over the blocks of the row that have nothing better.
template <typename Bits, typename Word>
struct PositionSorter {
  using Item = PlacedKey<Word>;
  static constexpr int kBlock = 16;

  Keys<Bits> keys;
  int64_t length;
  int64_t kept;
  DType result_dtype;

  // When there are this many, they are sorted and all but the best are dropped.
  int64_t max_candidates() const { return std::max<int64_t>(2 * kept, 24); }
  bool selects() const { return length > 2 * max_candidates(); }
  // A block and the row's tail may come on top, and sorting needs as much again.
  int64_t selection_room() const { return 2 * (max_candidates() + 2 * kBlock); }
  int64_t pieces(int threads) const { return std::min<int64_t>(threads, length / (4 * kept)); }

  double cycles() const {
    if (!selects()) return kSortCyclesPerElement * length;
    return kSelectCyclesPerElement * length + 3 * kSortCyclesPerElement * max_candidates();
  }
  int64_t room(int threads) const {
    return selects() ? pieces(threads) * selection_room() : 2 * length;
  }

  void SortRow(void* const* arguments, int64_t row, Item* items, int threads) const {
    const Unaligned<Bits> x = Unaligned<Bits>(arguments[0]) + row * length;
    if (!selects()) {
      ShareRange(length, threads,
                 [&](int64_t begin, int64_t end) { Load(keys, x, begin, end, items + begin); });
      SortByKey(items, items + length, length, threads);
    } else if (threads == 1) {
      Select(x, 0, length, items);
    } else {
      SelectFromPieces(x, items, static_cast<int>(pieces(threads)));
    }
    if (result_dtype == kInt32) {
      Store(items, static_cast<int32_t*>(arguments[1]) + row * kept, threads);
    } else {
      Store(items, static_cast<int64_t*>(arguments[1]) + row * kept, threads);
    }
  }

  static void Load(Keys<Bits> keys, Unaligned<Bits> x, int64_t begin, int64_t end, Item* items) {
    for (int64_t i = begin; i < end; ++i) *items++ = {keys.Encode(x[i]), static_cast<Word>(i)};
  }

  template <typename Position>
  void Store(const Item* items, Position* positions, int threads) const {
    ShareRange(kept, threads, [=](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) positions[i] = static_cast<Position>(items[i].position);
    });
  }

  // Leaves the best of x[begin, end), sorted, at the start of `items`.
  void Select(Unaligned<Bits> x, int64_t begin, int64_t end, Item* items) const {
    Item* const spare = items + selection_room() / 2;
    int64_t next = begin + max_candidates();
    Load(keys, x, begin, std::min(next, end), items);
    SortByKey(items, spare, std::min(next, end) - begin);
    while (next < end) {
      Item* const last = AddCandidates(x, next, end, items);
      if (last > items + kept) SortByKey(items, spare, last - items);
    }
  }

  // Appends the elements from `next` on that beat the last one kept, until there are enough.
  // Advances `next`, and returns the end of the items.
  Item* AddCandidates(Unaligned<Bits> x, int64_t& next, int64_t end, Item* items) const {
    const Keys<Bits> order = keys;
    const auto threshold = static_cast<Bits>(items[kept - 1].key);
    const Item* const full = items + max_candidates();
    Item* last = items + kept;
    const auto offer = [&](Bits key, int64_t position) {
      *last = {key, static_cast<Word>(position)};
      last += key < threshold;
    };
    int64_t i = next;
    for (; i + kBlock <= end && last < full; i += kBlock) {
      std::array<Bits, kBlock> block;
      Bits better = 0;
      for (int lane = 0; lane < kBlock; ++lane) {
        block[lane] = order.Encode((x + i)[lane]);
        better += block[lane] < threshold;
      }
      if (better == 0) continue;
      for (int lane = 0; lane < kBlock; ++lane) offer(block[lane], i + lane);
    }
    if (i + kBlock > end) {
      for (; i < end; ++i) offer(order.Encode(x[i]), i);
    }
    next = i;
    return last;
  }

  void SelectFromPieces(Unaligned<Bits> x, Item* items, int count) const {
    ShareRange(count, count, [&](int64_t begin, int64_t end) {
      for (int64_t piece = begin; piece < end; ++piece) {
        Select(x, length * piece / count, length * (piece + 1) / count,
               items + piece * selection_room());
      }
    });
    for (int64_t piece = 1; piece < count; ++piece) {
      std::copy_n(items + piece * selection_room(), kept, items + piece * kept);
    }
    SortByKey(items, items + count * kept, count * kept, count);
  }
};

// Threads take whole rows, unless those are long and too few to share evenly.
template <typename Sorter>
void SortRows(const Sorter& sorter, int64_t rows, void* const* arguments) {
  using Item = Sorter::Item;
  const int available = ThreadsFor(rows * sorter.length, rows * sorter.cycles());
  const bool shares_rows = sorter.length * sizeof(Item) > kMaxCachedSortBytes &&
                           rows < 4 * available && rows % available != 0;
  const int threads_per_row = shares_rows ? available : 1;
  const int rows_at_once = shares_rows ? 1 : static_cast<int>(std::min<int64_t>(available, rows));
  // Whole cache lines for each thread.
  const int64_t room = RoundUp(sorter.room(threads_per_row), kBufferAlignment);
  const std::shared_ptr<void> scratch = Allocate(rows_at_once * room * sizeof(Item));
  ParallelFor(rows, rows_at_once, [&](int64_t begin, int64_t end, int thread) {
    Item* items = static_cast<Item*>(scratch.get()) + thread * room;
    for (int64_t row = begin; row < end; ++row) {
      sorter.SortRow(arguments, row, items, threads_per_row);
    }
  });
}

template <typename Sorter>
RoutineCode CodeOf(const Sorter& sorter, int64_t rows) {
  return {MakeLauncher([=](void* const* arguments, Stream) { SortRows(sorter, rows, arguments); })};
}

}  // namespace

RoutineCode CompileRoutine(const prim::Sort& routine, const prim::Call& call) {
  const TensorType& x = call.operands[0];
  const SortOrder order(x.dtype, routine.is_descending);
  return VisitBits(x.dtype, [&]<typename Bits>(Bits) {
    return CodeOf(ValueSorter<Bits>{Keys<Bits>(order), x.shape[1], call.result.shape[1]},
                  x.shape[0]);
  });
}

RoutineCode CompileRoutine(const prim::ArgSort& routine, const prim::Call& call) {
  const TensorType& x = call.operands[0];
  const SortOrder order(x.dtype, routine.is_descending);
  return VisitBits(x.dtype, [&]<typename Bits>(Bits) {
    const auto code_with = [&]<typename Word>(Word) {
      return CodeOf(PositionSorter<Bits, Word>{Keys<Bits>(order), x.shape[1], call.result.shape[1],
                                               call.result.dtype},
                    x.shape[0]);
    };
    if constexpr (sizeof(Bits) < 8) {
      if (x.shape[1] <= std::numeric_limits<uint32_t>::max()) return code_with(uint32_t{});
    }
    return code_with(uint64_t{});
  });
}

}  // namespace cinn::llvm_backend
