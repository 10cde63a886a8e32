#include "cinn/schedule/gpu/contraction_tiles.h"

#include <algorithm>
#include <utility>

#include "cinn/common/arithmetic.h"
#include "cinn/schedule/long_reductions.h"

namespace cinn::schedule::gpu {
namespace {

// Rows and columns. The first fits any kernel. Each has a thread for at most every element of its
// narrower factor's slice.
constexpr std::pair<TileSide, TileSide> kShapes[] = {
    {{8, 2}, {8, 2}},   {{8, 4}, {8, 4}},   {{2, 4}, {32, 4}}, {{32, 4}, {2, 4}},
    {{4, 4}, {32, 4}},  {{32, 4}, {4, 4}},  {{8, 4}, {16, 4}}, {{16, 4}, {8, 4}},
    {{16, 4}, {16, 4}}, {{16, 8}, {16, 4}}, {{8, 8}, {16, 8}}, {{16, 8}, {8, 8}},
    {{16, 8}, {16, 8}},
};
constexpr int kDepths[] = {kMinDepth, 2 * kMinDepth};

constexpr int64_t kNegligibleProducts = 1024;
// Without tiles, a product takes about this many times the instructions.
constexpr int64_t kMaxWaste = 6;

// Of the 255 that a thread may have. The rest allows for the error of Registers().
constexpr int kMaxRegisters = 216;
constexpr int kAddressRegisters = 24;
// Bounds the code of the epilogue, which is unrolled over a thread's results.
constexpr int kMaxUnrolledCost = 4096;

// For one multiprocessor.
constexpr int64_t kRegisters = 65536;
constexpr double kInstructionsPerCycle = 128;
constexpr double kSharedBytesPerCycle = 256;  // Into registers, when threads share addresses.
constexpr double kCacheBytesPerCycle = 32;
constexpr double kMemoryBytesPerCycle = 14;

constexpr double kLatencyCycles = 600;
constexpr double kLaunchCycles = 4000;
// For each element that goes to shared memory, and for each slice's barrier and loop.
constexpr int kCopyInstructions = 3;
constexpr int kSliceInstructions = 24;

int ResultsPerThread(const Tile& tile) { return tile.rows.per_thread * tile.columns.per_thread; }

int SliceElements(const Tile& tile) {
  return (tile.rows.width() + tile.columns.width()) * tile.depth;
}

int Registers(const Tile& tile, const ProductSize& size) {
  const int factors = 2 * (tile.rows.per_thread + tile.columns.per_thread);
  const int in_flight = SliceElements(tile) / tile.threads() * size.loads_per_factor;
  const int totals = size.has_totals() ? ResultsPerThread(tile) * SizeOf(size.total_dtype()) : 0;
  const int bytes = (ResultsPerThread(tile) + factors + in_flight) * SizeOf(size.dtype) + totals;
  return bytes / 4 + kAddressRegisters;
}

bool Fits(const Tile& tile, const ProductSize& size, const GpuInfo& gpu) {
  const int pitches = tile.rows.pitch(size.dtype) + tile.columns.pitch(size.dtype);
  return 2 * tile.depth * pitches * SizeOf(size.dtype) <= gpu.max_shared_bytes &&
         Registers(tile, size) <= kMaxRegisters &&
         ResultsPerThread(tile) * size.epilogue_cost <= kMaxUnrolledCost;
}

// How long a slice of one block keeps a multiprocessor busy.
double SliceCycles(const Tile& tile, const ProductSize& size) {
  const double bytes = SizeOf(size.dtype);
  const double reads = (tile.rows.per_thread + tile.columns.per_thread) * bytes * tile.depth;
  const double products = ResultsPerThread(tile) * tile.depth * bytes / 4;
  const double instructions =
      tile.threads() * (products + reads / kAccessBytes + kSliceInstructions) +
      SliceElements(tile) * kCopyInstructions * size.loads_per_factor;
  return std::max({instructions / kInstructionsPerCycle,
                   tile.threads() * reads / kSharedBytesPerCycle,
                   SliceElements(tile) * bytes / kCacheBytesPerCycle});
}

double Cycles(const Tile& tile, const ProductSize& size, const GpuInfo& gpu) {
  const int64_t blocks = size.batch * CeilDiv(size.rows, tile.rows.width()) *
                         CeilDiv(size.columns, tile.columns.width());
  const int64_t blocks_each = CeilDiv(blocks, gpu.multiprocessors);
  const int64_t resident_threads =
      std::min<int64_t>(gpu.max_threads_per_multiprocessor, kRegisters / Registers(tile, size));
  const int64_t waves =
      CeilDiv(blocks_each, std::max<int64_t>(resident_threads / tile.threads(), 1));
  const auto slices = static_cast<double>(CeilDiv(size.terms, tile.depth));
  const double epilogue =
      tile.threads() * ResultsPerThread(tile) * size.epilogue_cost / kInstructionsPerCycle;

  const double busy =
      static_cast<double>(blocks_each) * (slices * SliceCycles(tile, size) + epilogue);
  const double latency = static_cast<double>(waves) * (slices + 1) * kLatencyCycles;
  const double memory = size.bytes / (gpu.multiprocessors * kMemoryBytesPerCycle);
  // The lesser two break ties.
  const double longest = std::max({busy, latency, memory});
  return longest + 0.1 * (busy + latency + memory - longest);
}

double PartialBytes(const ProductSize& in_pieces) {
  return static_cast<double>(in_pieces.batch * in_pieces.rows * in_pieces.columns) *
         SizeOf(kFloat64);
}

}  // namespace

DType ProductSize::total_dtype() const {
  return terms > kTermsInRun * kMaxNarrowSteps ? kFloat64 : dtype;
}

bool IsWorthTiling(const ProductSize& size) {
  const int64_t results = size.rows * size.columns;
  return size.batch * results * size.terms > kNegligibleProducts &&
         std::ranges::any_of(kShapes, [&](const auto& shape) {
           return RoundUp(size.rows, shape.first.width()) *
                      RoundUp(size.columns, shape.second.width()) <=
                  kMaxWaste * results;
         });
}

Tile ChooseTile(const ProductSize& size, const GpuInfo& gpu) {
  Tile best{kShapes[0].first, kShapes[0].second, kMinDepth};
  best.cycles = Cycles(best, size, gpu);
  for (const auto& [rows, columns] : kShapes) {
    for (const int depth : kDepths) {
      Tile tile{rows, columns, depth};
      if (!Fits(tile, size, gpu)) continue;
      tile.cycles = Cycles(tile, size, gpu);
      if (tile.cycles < best.cycles) best = tile;
    }
  }
  return best;
}

ProductSize InPieces(ProductSize size, int64_t pieces, int64_t terms_in_piece) {
  size.batch *= pieces;
  size.terms = terms_in_piece;
  size.bytes += PartialBytes(size);
  return size;
}

double CombiningCycles(const ProductSize& in_pieces, const GpuInfo& gpu) {
  return kLaunchCycles + PartialBytes(in_pieces) / (gpu.multiprocessors * kMemoryBytesPerCycle);
}

}  // namespace cinn::schedule::gpu
