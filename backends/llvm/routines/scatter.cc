// One thread takes all the updates of a destination, in order, so no result depends on the threads.
#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>

#include "backends/llvm/routines/elements.h"
#include "backends/llvm/routines/parallel.h"
#include "backends/llvm/routines/radix_sort.h"
#include "backends/llvm/routines/routines.h"
#include "cinn/common/arithmetic.h"
#include "cinn/runtime/make_launcher.h"
#include "cinn/runtime/memory_pool.h"

namespace cinn::llvm_backend {
namespace {

constexpr int64_t kMovesAtOnce = 1024;
constexpr int64_t kOuterAtOnce = 8;  // They share the work of reading the index.
// Slices of this many elements outweigh the work of finding them.
constexpr int64_t kLongSlice = 32;
constexpr int64_t kCachedBytes = int64_t{1} << 20;
constexpr int kVectorElements = 8;
// Memory is fetched this many moves ahead, since the processor cannot foresee where they lead.
constexpr size_t kShortLookahead = 24;
constexpr int64_t kLongLookahead = 4;

// Slice `key` of the result takes slice `position` of the updates.
using Move = PlacedKey<uint64_t>;

// Positions [begin, end) along an axis.
struct Interval {
  int64_t begin;
  int64_t end;

  int64_t size() const { return end - begin; }
};

// Writes the moves of the `updates` whose destination is in `wanted`, counting that from its start.
// Returns their end. Indices out of range are in no interval.
template <typename Integer>
Move* ReadMoves(const void* index, int64_t extent, Interval updates, Interval wanted, Move* moves) {
  for (int64_t update = updates.begin; update < updates.end; ++update) {
    const Integer value = Unaligned<Integer>(index)[update];
    uint64_t destination = static_cast<uint64_t>(value) - wanted.begin;  // NOLINT(*-signed-char-*)
    if constexpr (std::is_signed_v<Integer>) destination += value < 0 ? extent : 0;
    *moves = {destination, static_cast<uint64_t>(update)};
    moves += destination < static_cast<uint64_t>(wanted.size());
  }
  return moves;
}

// Of x[outer, extent, inner] and updates[outer, count, inner].
struct Layout {
  explicit Layout(const prim::Call& call)
      : outer(call.result.shape[0]),
        extent(call.result.shape[1]),
        inner(call.result.shape[2]),
        count(call.operands[1].shape[1]),
        read_moves(VisitBits(call.operands[2].dtype, [&]<typename Bits>(Bits) {
          return IsSigned(call.operands[2].dtype) ? &ReadMoves<std::make_signed_t<Bits>>
                                                  : &ReadMoves<Bits>;
        })) {}

  double cycles() const { return static_cast<double>(outer) * count * (inner + 4); }
  bool MissesCache(int element_bytes) const {
    return extent * inner * element_bytes > kCachedBytes;
  }

  int64_t outer;
  int64_t extent;
  int64_t inner;
  int64_t count;
  decltype(&ReadMoves<int64_t>) read_moves;
};

template <typename Sum, typename T>
void AddSlice(Sum* __restrict sums, Unaligned<T> terms, int64_t count) {
  int64_t i = 0;
  for (; i + kVectorElements <= count; i += kVectorElements) {
#pragma GCC unroll 8
    for (int lane = 0; lane < kVectorElements; ++lane) sums[i + lane] += terms[i + lane];
  }
  for (; i < count; ++i) sums[i] += terms[i];
}

template <typename To, typename From>
void ConvertSlice(To* __restrict to, const From* from, int64_t count) {
  int64_t i = 0;
  for (; i + kVectorElements <= count; i += kVectorElements) {
#pragma GCC unroll 8
    for (int lane = 0; lane < kVectorElements; ++lane) to[i + lane] = from[i + lane];
  }
  for (; i < count; ++i) to[i] = from[i];
}

// The part of the result that one thread updates.
struct Share {
  Interval outer;
  Interval destinations;
};

// Calls `update(share)` on shares that cover the result. Each thread that has a part of the axis
// reads the whole index, which pays only if the updates themselves are slow.
template <typename Update>
void ForEachShare(const Layout& layout, int element_bytes, const Update& update) {
  const int threads = ThreadsFor(layout.outer * layout.extent, layout.cycles());
  const int64_t group = std::clamp<int64_t>(layout.outer / threads, 1, kOuterAtOnce);
  const int64_t groups = CeilDiv(layout.outer, group);
  const int64_t useful_parts = layout.inner / 4 + (layout.MissesCache(element_bytes) ? 8 : 1);
  const int64_t parts = std::min({CeilDiv(threads, groups), useful_parts, layout.extent});
  ParallelFor(groups * parts, threads, [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t outer = task / parts * group;
      const int64_t part = task % parts;
      update(Share{{outer, std::min(outer + group, layout.outer)},
                   {layout.extent * part / parts, layout.extent * (part + 1) / parts}});
    }
  });
}

template <bool kAdds, typename Slot, typename T>
void ApplyMoves(const Layout& layout, std::span<const Move> moves, Unaligned<T> updates,
                Slot* slots) {
  const int64_t inner = layout.inner;
  const size_t fetched = layout.MissesCache(sizeof(Slot)) ? moves.size() : 0;
  const auto take_move = [=](size_t i) __attribute__((always_inline)) {
    const size_t ahead = i + kShortLookahead;
    if (ahead < fetched) __builtin_prefetch(slots + moves[ahead].key * inner);
    return moves[i];
  };
  if (inner == 1) {
    for (size_t i = 0; i < moves.size(); ++i) {
      const auto [to, from] = take_move(i);
      slots[to] = kAdds ? slots[to] + updates[from] : updates[from];
    }
    return;
  }
  for (size_t i = 0; i < moves.size(); ++i) {
    const auto [to, from] = take_move(i);
    if constexpr (kAdds) {
      AddSlice(slots + to * inner, updates + from * inner, inner);
    } else {
      std::memcpy(slots + to * inner, (updates + from * inner).data(), inner * sizeof(T));
    }
  }
}

// `slots` stands for the share's first element, and `outer_stride` leads to its next outer one.
template <bool kAdds, typename T, typename Slot>
void UpdateShare(const Layout& layout, void* const* arguments, const Share& share, Slot* slots,
                 int64_t outer_stride) {
  std::array<Move, kMovesAtOnce> moves;
  for (int64_t first = 0; first < layout.count; first += kMovesAtOnce) {
    const Interval block = {first, std::min(first + kMovesAtOnce, layout.count)};
    const Move* end =
        layout.read_moves(arguments[1], layout.extent, block, share.destinations, moves.data());
    for (int64_t i = 0; i < share.outer.size(); ++i) {
      const int64_t start = (share.outer.begin + i) * layout.count * layout.inner;
      ApplyMoves<kAdds>(layout, {moves.data(), end}, Unaligned<T>(arguments[0]) + start,
                        slots + i * outer_stride);
    }
  }
}

template <typename T>
T* FirstElement(const Layout& layout, void* result, const Share& share) {
  return static_cast<T*>(result) +
         (share.outer.begin * layout.extent + share.destinations.begin) * layout.inner;
}

template <bool kAdds, typename T>
void UpdateInPlace(const Layout& layout, void* const* arguments, void* result) {
  ForEachShare(layout, sizeof(T), [&](const Share& share) {
    UpdateShare<kAdds, T>(layout, arguments, share, FirstElement<T>(layout, result, share),
                          layout.extent * layout.inner);
  });
}

// For float32 with many short updates: adds them to a float64 copy of each share.
void AddToWideCopy(const Layout& layout, void* const* arguments, void* result) {
  ForEachShare(layout, sizeof(double), [&](const Share& share) {
    const int64_t size = share.destinations.size() * layout.inner;
    const int64_t stride = layout.extent * layout.inner;
    const std::shared_ptr<void> copy = Allocate(share.outer.size() * size * sizeof(double));
    auto* sums = static_cast<double*>(copy.get());
    auto* x = FirstElement<float>(layout, result, share);
    for (int64_t i = 0; i < share.outer.size(); ++i) {
      ConvertSlice(sums + i * size, x + i * stride, size);
    }
    UpdateShare<true, float>(layout, arguments, share, sums, size);
    for (int64_t i = 0; i < share.outer.size(); ++i) {
      ConvertSlice(x + i * stride, sums + i * size, size);
    }
  });
}

// Unless it is inlined first, GCC removes it as having no effect.
[[gnu::always_inline]] inline void FetchStart(Unaligned<float> slice, int64_t size) {
  constexpr int64_t kLine = 16;
  for (int64_t i = 0; i < std::min(size, 8 * kLine); i += kLine) {
    __builtin_prefetch((slice + i).data());
  }
}

// Adds the updates of the first move's destination in float64, and returns how many they are.
int64_t AddRun(std::span<const Move> moves, Unaligned<float> updates, float* x, int64_t inner) {
  int64_t length = 1;
  while (length < std::ssize(moves) && moves[length].key == moves[0].key) ++length;
  const auto take_update = [=](int64_t i) __attribute__((always_inline)) {
    if (i + kLongLookahead < std::ssize(moves)) {
      FetchStart(updates + moves[i + kLongLookahead].position * inner, inner);
      __builtin_prefetch(x + moves[i + kLongLookahead].key * inner);
    }
    return updates + moves[i].position * inner;
  };
  float* const destination = x + moves[0].key * inner;
  // One float32 addition rounds as the wide one does.
  if (length == 1) {
    AddSlice(destination, take_update(0), inner);
    return length;
  }
  std::array<double, 1024> sums;
  for (int64_t first = 0; first < inner; first += std::ssize(sums)) {
    const int64_t count = std::min<int64_t>(std::ssize(sums), inner - first);
    ConvertSlice(sums.data(), destination + first, count);
    for (int64_t i = 0; i < length; ++i) AddSlice(sums.data(), take_update(i) + first, count);
    ConvertSlice(destination + first, sums.data(), count);
  }
  return length;
}

// For float32 with few or long updates: sorts them, and touches only their destinations.
void AddByDestination(const Layout& layout, void* const* arguments, void* result) {
  const std::shared_ptr<void> room = Allocate(2 * layout.count * sizeof(Move));
  auto* moves = static_cast<Move*>(room.get());
  const int64_t count =
      layout.read_moves(arguments[1], layout.extent, {0, layout.count}, {0, layout.extent}, moves) -
      moves;
  const int threads = ThreadsFor(layout.outer * count, layout.cycles());
  SortByKey(moves, moves + count, count, threads);

  // A thread takes the runs of one destination that start in its range.
  ParallelFor(layout.outer * count, threads, [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t outer = begin / count; outer * count < end; ++outer) {
      const auto updates = Unaligned<float>(arguments[0]) + outer * layout.count * layout.inner;
      float* x = static_cast<float*>(result) + outer * layout.extent * layout.inner;
      const int64_t last = std::min(end - outer * count, count);
      int64_t i = std::max<int64_t>(begin - outer * count, 0);
      while (i > 0 && i < last && moves[i].key == moves[i - 1].key) ++i;
      while (i < last) i += AddRun({moves + i, moves + count}, updates, x, layout.inner);
    }
  });
}

using Method = void (*)(const Layout& layout, void* const* arguments, void* result);

Method ChooseMethod(const Layout& layout, DType dtype, bool adds) {
  if (!adds) return VisitBits(dtype, []<typename T>(T) { return &UpdateInPlace<false, T>; });
  return VisitAddend(dtype, [&]<typename T>(T) -> Method {
    if constexpr (std::is_same_v<SumOf<T>, T>) {
      return UpdateInPlace<true, T>;
    } else {
      const bool is_dense = layout.inner < kLongSlice && 32 * layout.count > layout.extent;
      return is_dense ? AddToWideCopy : AddByDestination;
    }
  });
}

}  // namespace

RoutineCode CompileRoutine(const prim::Scatter& routine, const prim::Call& call) {
  const Layout layout(call);
  const Method method = ChooseMethod(layout, call.result.dtype, routine.adds);
  const size_t result = call.operands.size() - 1;
  return {MakeLauncher(
      [=](void* const* arguments, Stream) { method(layout, arguments, arguments[result]); })};
}

}  // namespace cinn::llvm_backend
