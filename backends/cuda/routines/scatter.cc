// No result depends on timing. To assign, the updates of a destination first agree on the last of
// them. To add, they are sorted by destination, and one thread sums each element's in order.
#include <algorithm>
#include <array>
#include <limits>

#include "backends/cuda/module.h"
#include "backends/cuda/routines/device_types.h"
#include "backends/cuda/routines/routines.h"
#include "cinn/common/arithmetic.h"
#include "cinn/runtime/make_launcher.h"

namespace cinn::cuda_backend {
namespace {

constexpr int kThreads = 256;
// So many sorted updates with one destination are summed ahead, in parallel with other groups.
constexpr int64_t kGroup = 256;
// The table of winners may take this much, or a 16th of the operands and the result.
constexpr int64_t kMinTableBytes = int64_t{4} << 20;

// Of x[outer, extent, inner] and updates[outer, count, inner]. The source has the same struct.
struct Layout {
  int64_t outer;
  int64_t extent;
  int64_t inner;
  int64_t count;
};

constexpr char kCommonSource[] = R"(
struct Layout { long long outer, extent, inner, count; };

#define FOR_EACH(i, count)                                                     \
  for (long long i = blockIdx.x * 1ll * kThreads + threadIdx.x; i < (count); \
       i += gridDim.x * 1ll * kThreads)

// It is the extent for an index that is out of range.
__device__ __forceinline__ long long destination_of(IndexBits bits, Layout layout) {
  const bool is_negative = kIndexIsSigned && bits >> (8 * sizeof(bits) - 1);
  const unsigned long long position =
      is_negative ? layout.extent - 1 - 1ull * IndexBits(~bits) : bits;
  return position < layout.extent ? position : layout.extent;
}

// An element of an array [outer, slices, inner].
struct Element {
  long long outer, slice, column;

  __device__ __forceinline__ Element(long long offset, long long slices, Layout layout)
      : outer(layout.outer == 1 ? 0 : offset / (slices * layout.inner)) {
    offset -= outer * slices * layout.inner;
    slice = layout.inner == 1 ? offset : offset / layout.inner;
    column = offset - slice * layout.inner;
  }

  // The offset of its like in slice `other` of an array that has `slices`.
  __device__ __forceinline__ long long in(long long other, long long slices, Layout layout) const {
    return (outer * slices + other) * layout.inner + column;
  }
};
)";

// These work on the destinations in [begin, end), for which `winners` has room.
constexpr char kAssignSource[] = R"(
// Only the entries that will be read are cleared.
extern "C" __global__ void __launch_bounds__(kThreads)
elect(const IndexBits* index, Word* winners, long long clears, long long begin, long long end,
      Layout layout) {
  FOR_EACH(update, layout.count) {
    const long long destination = destination_of(index[update], layout);
    if (destination < begin || destination >= end) continue;
    if (clears) winners[destination - begin] = 0;
    else atomicMax(winners + (destination - begin), Word(update));
  }
}

extern "C" __global__ void __launch_bounds__(kThreads)
assign(const T* updates, const IndexBits* index, const Word* winners, T* x, long long begin,
       long long end, Layout layout) {
  FOR_EACH(offset, layout.outer * layout.count * layout.inner) {
    const Element element(offset, layout.count, layout);
    const long long destination = destination_of(index[element.slice], layout);
    if (destination < begin || destination >= end) continue;
    if (winners[destination - begin] != element.slice) continue;
    x[element.in(destination, layout.extent, layout)] = updates[offset];
  }
}
)";

// `order` lists the updates by destination. `group_sums` is [outer, count / kGroup, inner].
constexpr char kAddSource[] = R"(
extern "C" __global__ void __launch_bounds__(kThreads)
find_destinations(const IndexBits* index, Word* destinations, Layout layout) {
  FOR_EACH(update, layout.count) destinations[update] = destination_of(index[update], layout);
}

extern "C" __global__ void __launch_bounds__(kThreads)
sum_groups(const T* updates, const Word* destinations, const Word* order, Sum* group_sums,
           Layout layout) {
  const long long groups = layout.count / kGroup;
  FOR_EACH(offset, layout.outer * groups * layout.inner) {
    const Element element(offset, groups, layout);
    const Word* group = order + element.slice * kGroup;
    if (destinations[group[0]] != destinations[group[kGroup - 1]]) continue;
    Sum sum = updates[element.in(group[0], layout.count, layout)];
    for (int i = 1; i < kGroup; ++i) sum += updates[element.in(group[i], layout.count, layout)];
    group_sums[offset] = sum;
  }
}

// The thread of a destination's first update adds them all.
extern "C" __global__ void __launch_bounds__(kThreads)
add(const T* updates, const Word* destinations, const Word* order, const Sum* group_sums, T* x,
    Layout layout) {
  FOR_EACH(offset, layout.outer * layout.count * layout.inner) {
    const Element element(offset, layout.count, layout);
    const long long destination = destinations[order[element.slice]];
    const auto belongs = [&](long long i) {
      return i >= 0 && i < layout.count && destinations[order[i]] == destination;
    };
    if (destination == layout.extent || belongs(element.slice - 1)) continue;
    T& target = x[element.in(destination, layout.extent, layout)];
    Sum sum = target;
    for (long long i = element.slice; belongs(i);) {
      if (i % kGroup == 0 && belongs(i + kGroup - 1)) {
        sum += group_sums[element.in(i / kGroup, layout.count / kGroup, layout)];
        i += kGroup;
      } else {
        sum += updates[element.in(order[i++], layout.count, layout)];
      }
    }
    target = T(sum);
  }
}
)";

Grid GridFor(int64_t threads) { return {CeilDiv(threads, kThreads), kThreads}; }

// What the two kinds of scatter share.
struct Problem {
  explicit Problem(const prim::Call& call)
      : layout{.outer = call.result.shape[0],
               .extent = call.result.shape[1],
               .inner = call.result.shape[2],
               .count = call.operands[1].shape[1]},
        index(call.operands[2].dtype),
        word(std::max(layout.extent, layout.count) > std::numeric_limits<int32_t>::max() ? kInt64
                                                                                         : kInt32),
        result_argument(call.operands.size() - 1),
        each_update(GridFor(layout.count)),
        each_element(GridFor(call.operands[1].num_elements())) {}

  std::string Prelude() const {
    return Cat(Alias("IndexBits", UnsignedType(SizeOf(index))),
               Alias("Word", UnsignedType(SizeOf(word))),
               "constexpr bool kIndexIsSigned = ", IsSigned(index), ";\n",
               "constexpr int kThreads = ", kThreads, ", kGroup = ", kGroup, ";", kCommonSource);
  }

  Layout layout;
  DType index;
  DType word;  // Holds the number of an update or of a destination.
  size_t result_argument;
  Grid each_update;
  Grid each_element;
};

// A table for all destinations could be larger than x, so it may take several windows of them.
RoutineCode CompileAssign(const prim::Call& call, const Gpu& gpu) {
  const Problem problem(call);
  const Layout layout = problem.layout;
  const Module module(
      Cat(Alias("T", UnsignedType(SizeOf(call.result.dtype))), problem.Prelude(), kAssignSource),
      gpu);
  const Kernel elect = module.Find("elect");
  const Kernel assign = module.Find("assign");
  int64_t data_bytes = call.result.num_bytes();
  for (const TensorType& operand : call.operands) data_bytes += operand.num_bytes();
  const int64_t window =
      std::min(layout.extent, std::max(kMinTableBytes, data_bytes / 16) / SizeOf(problem.word));

  const auto launch = [=](void* const* arguments, Stream stream) {
    void* const x = arguments[problem.result_argument];
    void* const winners = arguments[problem.result_argument + 1];
    for (int64_t begin = 0; begin < layout.extent; begin += window) {
      const int64_t end = std::min(begin + window, layout.extent);
      for (const bool clears : {true, false}) {
        elect.Launch(problem.each_update, stream, arguments[1], winners, clears, begin, end,
                     layout);
      }
      assign.Launch(problem.each_element, stream, arguments[0], arguments[1], winners, x, begin,
                    end, layout);
    }
  };
  return {MakeLauncher(launch), window * SizeOf(problem.word)};
}

RoutineCode CompileAdd(const prim::Call& call, const Gpu& gpu) {
  const Problem problem(call);
  const Layout layout = problem.layout;
  const DType sum = SumDType(call.result.dtype);
  const Module module(Cat(Alias("T", AddendType(call.result.dtype)), Alias("Sum", AddendType(sum)),
                          problem.Prelude(), kAddSource),
                      gpu);
  const Kernel find_destinations = module.Find("find_destinations");
  const Kernel sum_groups = module.Find("sum_groups");
  const Kernel add = module.Find("add");
  const prim::ArgSort ascending{.is_descending = false};
  const TensorType words{problem.word, {1, layout.count}};
  const RoutineCode sort = CompileRoutine(ascending, {ascending, {words}, words}, gpu);
  const int64_t words_bytes = RoundUp(words.num_bytes(), 16);  // Aligns the sort's items.
  const int64_t num_group_sums = layout.outer * (layout.count / kGroup) * layout.inner;

  const auto launch = [=](void* const* arguments, Stream stream) {
    auto* const destinations = static_cast<char*>(arguments[problem.result_argument + 1]);
    char* const order = destinations + words_bytes;
    char* const rest = order + words_bytes;  // For the sort, and then for the groups' sums.
    find_destinations.Launch(problem.each_update, stream, arguments[1], destinations, layout);
    sort.launcher->Launch(std::array<void*, 3>{destinations, order, rest}.data(), stream);
    sum_groups.Launch(GridFor(num_group_sums), stream, arguments[0], destinations, order, rest,
                      layout);
    add.Launch(problem.each_element, stream, arguments[0], destinations, order, rest,
               arguments[problem.result_argument], layout);
  };
  return {MakeLauncher(launch),
          2 * words_bytes + std::max(sort.scratch_bytes, num_group_sums * SizeOf(sum))};
}

}  // namespace

RoutineCode CompileRoutine(const prim::Scatter& routine, const prim::Call& call, const Gpu& gpu) {
  return routine.adds ? CompileAdd(call, gpu) : CompileAssign(call, gpu);
}

}  // namespace cinn::cuda_backend
