// Chooses how much of a contraction's result a block and a thread compute.
#pragma once

#include <cstdint>

#include "cinn/common/dtype.h"
#include "cinn/schedule/gpu/gpu_info.h"

namespace cinn::schedule::gpu {

inline constexpr int kAccessBytes = 16;

// The terms in the shallowest slice. So many float32 terms are one sector of memory.
inline constexpr int kMinDepth = 8;

// A float32 sum starts afresh after so many terms, and is added to a total. Such a run errs by 8e-6
// at the very worst.
inline constexpr int kTermsInRun = 256;

// What the choice depends on: `batch` products of [rows, terms] and [terms, columns].
struct ProductSize {
  DType dtype = kFloat32;
  int64_t batch = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t terms = 1;
  int loads_per_factor = 1;
  int epilogue_cost = 0;  // As Stage::cost.
  double bytes = 0;       // That pass through device memory.

  bool has_totals() const { return dtype == kFloat32 && terms > kTermsInRun; }
  DType total_dtype() const;
};

// The rows or the columns of a tile. Both counts are powers of two.
struct TileSide {
  int threads = 1;
  int per_thread = 1;

  int width() const { return threads * per_thread; }
  // From one term to the next in shared memory. The padding spreads the terms over the banks.
  int pitch(DType dtype) const { return width() + kAccessBytes / SizeOf(dtype); }
};

struct Tile {
  TileSide rows;
  TileSide columns;
  int depth = 0;  // The terms in a slice.
  double cycles = 0;

  int threads() const { return rows.threads * columns.threads; }
};

// False if the product is too small to matter, or would leave even the least tile nearly empty.
bool IsWorthTiling(const ProductSize& size);

Tile ChooseTile(const ProductSize& size, const GpuInfo& gpu);

// The size of the first kernel when the terms are cut into pieces, and what the second one takes.
ProductSize InPieces(ProductSize size, int64_t pieces, int64_t terms_in_piece);
double CombiningCycles(const ProductSize& in_pieces, const GpuInfo& gpu);

}  // namespace cinn::schedule::gpu
