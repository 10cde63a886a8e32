// A warp scans along a long row, and a thread down anything else. If that would leave the GPU idle,
// the axis is cut into pieces. Their totals are scanned in the same way, and start the pieces'
// sums.
#include <array>

#include "backends/cuda/module.h"
#include "backends/cuda/routines/device_types.h"
#include "backends/cuda/routines/routines.h"
#include "cinn/common/arithmetic.h"
#include "cinn/runtime/make_launcher.h"

namespace cinn::cuda_backend {
namespace {

constexpr int kThreads = 256;
constexpr int kWarpSize = 32;
// The same for every GPU, so that results are too.
constexpr int64_t kEnoughThreads = int64_t{1} << 16;
constexpr int64_t kTermsForEachThread = 64;

// The source has the same struct.
struct Layout {
  int64_t outer;
  int64_t terms;
  int64_t inner;
  int64_t pieces;
  int64_t piece_terms;
  int64_t is_exclusive;
  int64_t is_reversed;
};

// Both kernels take x[outer, terms, inner]. They store either the running sums in `result`, or each
// piece's total in `totals`. That and `carries`, which may be null, are [outer, pieces, inner].
constexpr char kSource[] = R"(
struct Layout { long long outer, terms, inner, pieces, piece_terms, is_exclusive, is_reversed; };

constexpr unsigned kAllLanes = 0xffffffff;
constexpr int kBatch = 4;  // Terms that a thread loads together.

// The terms of one piece, in the order that they are added.
struct Piece {
  long long first, step, terms;

  __device__ __forceinline__ Piece(Layout layout, long long task) {
    const long long column = task % layout.inner, slab = task / layout.inner;
    const long long before = slab % layout.pieces * layout.piece_terms;
    const long long term = layout.is_reversed ? layout.terms - 1 - before : before;
    first = (slab / layout.pieces * layout.terms + term) * layout.inner + column;
    step = layout.is_reversed ? -layout.inner : layout.inner;
    terms = layout.terms - before < layout.piece_terms ? layout.terms - before : layout.piece_terms;
  }

  // Gives the sums of the batch's first 0, 1... terms, on top of `start`.
  __device__ __forceinline__ void scan(const T* x, long long at, Sum start, Sum* sums) const {
    sums[0] = start;
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      sums[i + 1] = sums[i] + (at + i < terms ? x[first + (at + i) * step] : T(0));
    }
  }

  __device__ __forceinline__ void store(T* result, long long at, Sum carry, const Sum* sums,
                                        bool is_exclusive) const {
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (at + i >= terms) break;
      result[first + (at + i) * step] = T(carry + (is_exclusive ? sums[i] : sums[i + 1]));
    }
  }
};

extern "C" __global__ void __launch_bounds__(kThreads)
scan_by_thread(const T* __restrict__ x, const Sum* __restrict__ carries, T* __restrict__ result,
               Sum* __restrict__ totals, Layout layout) {
  const long long tasks = layout.outer * layout.pieces * layout.inner;
  for (long long task = blockIdx.x * 1ll * kThreads + threadIdx.x; task < tasks;
       task += gridDim.x * 1ll * kThreads) {
    const Piece piece(layout, task);
    const Sum carry = carries ? carries[task] : 0;
    Sum total = 0;
    for (long long at = 0; at < piece.terms; at += kBatch) {
      Sum sums[kBatch + 1];
      piece.scan(x, at, total, sums);
      if (result) piece.store(result, at, carry, sums, layout.is_exclusive);
      total = sums[kBatch];
    }
    if (totals) totals[task] = total;
  }
}

extern "C" __global__ void __launch_bounds__(kThreads)
scan_by_warp(const T* __restrict__ x, const Sum* __restrict__ carries, T* __restrict__ result,
             Sum* __restrict__ totals, Layout layout) {
  constexpr long long kWarps = kThreads / 32;
  const int lane = threadIdx.x % 32;
  for (long long task = blockIdx.x * kWarps + threadIdx.x / 32; task < layout.outer * layout.pieces;
       task += gridDim.x * kWarps) {
    const Piece piece(layout, task);
    Sum total = carries ? carries[task] : 0;
    for (long long start = 0; start < piece.terms; start += 32 * kBatch) {
      const long long at = start + lane * kBatch;
      Sum sums[kBatch + 1];
      piece.scan(x, at, 0, sums);
      Sum through_lane = sums[kBatch];
#pragma unroll
      for (int distance = 1; distance < 32; distance *= 2) {
        const Sum earlier = __shfl_up_sync(kAllLanes, through_lane, distance);
        if (lane >= distance) through_lane += earlier;
      }
      const Sum before_lane = __shfl_up_sync(kAllLanes, through_lane, 1);
      const Sum carry = lane > 0 ? total + before_lane : total;
      if (result) piece.store(result, at, carry, sums, layout.is_exclusive);
      total += __shfl_sync(kAllLanes, through_lane, 31);
    }
    if (totals && lane == 0) totals[task] = total;
  }
}
)";

}  // namespace

RoutineCode CompileRoutine(const prim::RunningSum& routine, const prim::Call& call,
                           const Gpu& gpu) {
  const auto& [dtype, shape] = call.result;
  const bool by_warp = shape[2] == 1 && shape[1] > kWarpSize;
  const int team = by_warp ? kWarpSize : 1;
  const int64_t piece_terms = team * kTermsForEachThread;
  const bool is_cut = shape[0] * shape[2] * team < kEnoughThreads && shape[1] > 2 * piece_terms;
  const Layout layout{.outer = shape[0],
                      .terms = shape[1],
                      .inner = shape[2],
                      .pieces = is_cut ? CeilDiv(shape[1], piece_terms) : 1,
                      .piece_terms = is_cut ? piece_terms : shape[1],
                      .is_exclusive = routine.is_exclusive,
                      .is_reversed = routine.is_reversed};
  const TensorType totals{SumDType(dtype), {layout.outer, layout.pieces, layout.inner}};
  const Grid grid{CeilDiv(totals.num_elements() * team, kThreads), kThreads};
  const Module module(Cat(Alias("T", AddendType(dtype)), Alias("Sum", AddendType(totals.dtype)),
                          "constexpr int kThreads = ", kThreads, ";", kSource),
                      gpu);
  const Kernel scan = module.Find(by_warp ? "scan_by_warp" : "scan_by_thread");
  if (!is_cut) {
    return {MakeLauncher([=](void* const* arguments, Stream stream) {
      scan.Launch(grid, stream, arguments[0], nullptr, arguments[1], nullptr, layout);
    })};
  }

  const prim::RunningSum exclusive{.is_exclusive = true, .is_reversed = false};
  const RoutineCode scan_totals = CompileRoutine(exclusive, {exclusive, {totals}, totals}, gpu);
  const int64_t bytes = totals.num_bytes();
  const auto launch = [=](void* const* arguments, Stream stream) {
    auto* const scratch = static_cast<char*>(arguments[2]);
    // The totals, the carries, and the next level's scratch space.
    const std::array<void*, 3> parts = {scratch, scratch + bytes, scratch + 2 * bytes};
    scan.Launch(grid, stream, arguments[0], nullptr, nullptr, parts[0], layout);
    scan_totals.launcher->Launch(parts.data(), stream);
    scan.Launch(grid, stream, arguments[0], parts[1], arguments[1], nullptr, layout);
  };
  return {MakeLauncher(launch), 2 * bytes + scan_totals.scratch_bytes};
}

}  // namespace cinn::cuda_backend
