// A merge sort of keys with their positions, which break ties and so make it stable. Blocks sort
// tiles in shared memory, and each further launch merges pairs of sorted runs. A run is cut off
// after the number of elements wanted, so choosing a few takes little more than the first launch.
#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include "backends/cuda/module.h"
#include "backends/cuda/routines/device_types.h"
#include "backends/cuda/routines/routines.h"
#include "cinn/common/arithmetic.h"
#include "cinn/compile/sort_order.h"
#include "cinn/runtime/make_launcher.h"

namespace cinn::cuda_backend {
namespace {

constexpr int kThreads = 256;
constexpr int64_t kTile = 2048;

// Each row of x as sorted runs. The source has the same struct.
struct Runs {
  int64_t span;    // The elements of the row that one covers; the last may cover fewer.
  int64_t kept;    // How many of those it holds.
  int64_t count;   // In a row.
  int64_t stride;  // The items of all the runs of a row.
};

// What a kernel stores for an item. The source has the same enum.
enum Form : int64_t { kItems, kValues, kNarrowPositions, kWidePositions };

constexpr char kSource[] = R"(
struct SortOrder { unsigned long long float_sign, greatest, flipped; };
struct Runs { long long span, kept, count, stride; };
enum Form : long long { kItems, kValues, kNarrowPositions, kWidePositions };

struct alignas(2 * sizeof(Word)) Item { Word key, position; };

__device__ __forceinline__ bool precedes(Item a, Item b) {
  return a.key < b.key || (a.key == b.key && a.position < b.position);
}

__device__ __forceinline__ long long least(long long a, long long b) { return b < a ? b : a; }

__device__ __forceinline__ Word encode(Bits bits, SortOrder order) {
  const Bits magnitude = bits & ~Bits(order.float_sign);
  Bits number = magnitude == bits ? magnitude : Bits(0 - magnitude);
  if (order.float_sign != 0 && magnitude > Bits(order.greatest)) number = order.greatest + 1;
  return Bits(number ^ order.flipped);
}

__device__ __forceinline__ void store(void* to, long long at, Form form, Item item,
                                      const Bits* row) {
  if (form == kItems) static_cast<Item*>(to)[at] = item;
  if (form == kValues) static_cast<Bits*>(to)[at] = row[item.position];
  if (form == kNarrowPositions) static_cast<int*>(to)[at] = item.position;
  if (form == kWidePositions) static_cast<long long*>(to)[at] = item.position;
}

// The items in a run, which may lie past the end of the row.
__device__ __forceinline__ long long size_of(Runs runs, long long run) {
  return run < runs.count ? least(runs.kept, runs.stride - run * runs.kept) : 0;
}

// Sorts each `span` items of a tile with a bitonic network, in which every comparison ascends.
__device__ __forceinline__ void sort_spans(Item* tile, int span) {
  for (int size = 2; size <= span; size *= 2) {
    for (int distance = size / 2; distance > 0; distance /= 2) {
      for (int pair = threadIdx.x; pair < kTile / 2; pair += kThreads) {
        const int low = 2 * pair - (pair & (distance - 1));
        const int high = low ^ (2 * distance == size ? size - 1 : distance);
        const Item a = tile[low], b = tile[high];
        if (precedes(b, a)) tile[low] = b, tile[high] = a;
      }
      __syncthreads();
    }
  }
}

// A tile holds one run of a long row, or several short rows. The span is a power of two.
extern "C" __global__ void __launch_bounds__(kThreads)
sort_tiles(const Bits* x, void* to, Form form, SortOrder order, long long rows, long long length,
           Runs runs) {
  __shared__ Item tile[kTile];
  const int span = runs.span, span_bits = __popc(span - 1), rows_at_once = kTile / span;
  const long long tiles = (rows + rows_at_once - 1) / rows_at_once * runs.count;
  for (long long task = blockIdx.x; task < tiles; task += gridDim.x) {
    const long long first_row = task / runs.count * rows_at_once, run = task % runs.count;
    for (int i = threadIdx.x; i < kTile; i += kThreads) {
      const long long row = first_row + (i >> span_bits), at = run * span + (i & (span - 1));
      const bool exists = row < rows && at < length;
      tile[i] = {exists ? encode(x[row * length + at], order) : ~Word(0), Word(at)};
    }
    __syncthreads();
    sort_spans(tile, span);
    for (int i = threadIdx.x; i < kTile; i += kThreads) {
      const long long row = first_row + (i >> span_bits), rank = i & (span - 1);
      if (row >= rows || rank >= size_of(runs, run)) continue;
      store(to, row * runs.stride + run * runs.kept + rank, form, tile[i], x + row * length);
    }
  }
}

// How many of the first `count` items of the merged runs come from the left one.
__device__ __forceinline__ long long split(const Item* left, long long left_size, const Item* right,
                                           long long right_size, long long count) {
  long long low = count - least(count, right_size), high = least(count, left_size);
  while (low < high) {
    const long long middle = (low + high) / 2;
    if (precedes(left[middle], right[count - 1 - middle])) low = middle + 1; else high = middle;
  }
  return low;
}

__device__ __forceinline__ int count_preceding(const Item* sorted, int size, Item item) {
  int low = 0, high = size;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (precedes(sorted[middle], item)) low = middle + 1; else high = middle;
  }
  return low;
}

// A block makes one tile of a merged run. It loads the parts of the two runs that end up there,
// and finds each item's place by searching the other part.
extern "C" __global__ void __launch_bounds__(kThreads)
merge_runs(const Bits* x, const Item* from, void* to, Form form, long long rows, long long length,
           Runs runs, Runs merged) {
  __shared__ Item tile[kTile];
  __shared__ long long splits[2];
  const long long tiles_in_run = (merged.kept + kTile - 1) / kTile;
  for (long long task = blockIdx.x; task < rows * merged.count * tiles_in_run; task += gridDim.x) {
    const long long row = task / tiles_in_run / merged.count;
    const long long run = task / tiles_in_run % merged.count;
    const long long first = task % tiles_in_run * kTile;
    if (first >= size_of(merged, run)) continue;
    const int size = least(kTile, size_of(merged, run) - first);
    const long long left_size = size_of(runs, 2 * run), right_size = size_of(runs, 2 * run + 1);
    const Item* left = from + row * runs.stride + 2 * run * runs.kept;
    const Item* right = left + left_size;
    if (threadIdx.x < 2) {
      splits[threadIdx.x] = split(left, left_size, right, right_size, first + threadIdx.x * size);
    }
    __syncthreads();
    const int from_left = splits[1] - splits[0];
    for (int i = threadIdx.x; i < size; i += kThreads) {
      tile[i] = i < from_left ? left[splits[0] + i] : right[first - splits[0] + i - from_left];
    }
    __syncthreads();
    for (int i = threadIdx.x; i < size; i += kThreads) {
      const int rank = i < from_left
                           ? i + count_preceding(tile + from_left, size - from_left, tile[i])
                           : i - from_left + count_preceding(tile, from_left, tile[i]);
      store(to, row * merged.stride + run * merged.kept + first + rank, form, tile[i],
            x + row * length);
    }
  }
}
)";

// From the tiles up to one run of `wanted` items for each row.
std::vector<Runs> PlanLevels(int64_t length, int64_t wanted) {
  std::vector<Runs> levels;
  int64_t span = std::min<int64_t>(std::bit_ceil<uint64_t>(length), kTile);
  do {
    const int64_t kept = std::min(span, wanted);
    const int64_t full = CeilDiv(length, span) - 1;
    levels.push_back({span, kept, full + 1, full * kept + std::min(kept, length - full * span)});
    span *= 2;
  } while (levels.back().count > 1);
  return levels;
}

RoutineCode CompileSort(const prim::Call& call, bool is_descending, Form form, const Gpu& gpu) {
  const DType dtype = call.operands[0].dtype;
  const int64_t rows = call.operands[0].shape[0];
  const int64_t length = call.operands[0].shape[1];
  const bool is_wide = SizeOf(dtype) == 8 || length > std::numeric_limits<int32_t>::max();
  const int word_bytes = is_wide ? 8 : 4;
  const Module module(
      Cat(Alias("Bits", UnsignedType(SizeOf(dtype))), Alias("Word", UnsignedType(word_bytes)),
          "constexpr int kThreads = ", kThreads, ", kTile = ", kTile, ";", kSource),
      gpu);
  const Kernel sort_tiles = module.Find("sort_tiles");
  const Kernel merge_runs = module.Find("merge_runs");
  const SortOrder order(dtype, is_descending);
  const std::vector<Runs> levels = PlanLevels(length, call.result.shape[1]);

  // The levels before the last take turns with two buffers. None is larger than the one before.
  const auto bytes_of = [&](size_t level) {
    return level + 1 < levels.size() ? rows * levels[level].stride * 2 * word_bytes : 0;
  };
  const int64_t second_buffer = bytes_of(0);
  const auto launch = [=](void* const* arguments, Stream stream) {
    const void* from = nullptr;
    for (size_t level = 0; level < levels.size(); ++level) {
      const Runs& runs = levels[level];
      const bool is_last = level + 1 == levels.size();
      void* to =
          is_last ? arguments[1] : static_cast<char*>(arguments[2]) + level % 2 * second_buffer;
      const Form stored = is_last ? form : kItems;
      if (level == 0) {
        sort_tiles.Launch({CeilDiv(rows, kTile / runs.span) * runs.count, kThreads}, stream,
                          arguments[0], to, stored, order, rows, length, runs);
      } else {
        merge_runs.Launch({rows * runs.count * CeilDiv(runs.kept, kTile), kThreads}, stream,
                          arguments[0], from, to, stored, rows, length, levels[level - 1], runs);
      }
      from = to;
    }
  };
  return {MakeLauncher(launch), bytes_of(0) + bytes_of(1)};
}

}  // namespace

RoutineCode CompileRoutine(const prim::Sort& routine, const prim::Call& call, const Gpu& gpu) {
  return CompileSort(call, routine.is_descending, kValues, gpu);
}

RoutineCode CompileRoutine(const prim::ArgSort& routine, const prim::Call& call, const Gpu& gpu) {
  const Form form = SizeOf(call.result.dtype) == 4 ? kNarrowPositions : kWidePositions;
  return CompileSort(call, routine.is_descending, form, gpu);
}

}  // namespace cinn::cuda_backend
