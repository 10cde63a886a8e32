// The innermost loops of the solvers, for each instruction set. They work on a tile that fits the
// registers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cinn::llvm_backend {

inline constexpr int kMaxTileRows = 12;  // A multiple of every tile's rows.
inline constexpr int kMaxTileRowBytes = 128;

// A strip is a matrix as high as a tile, stored column by column. A panel is one as wide as a tile,
// stored row by row.
template <typename T>
struct TileKernels {
  int rows;
  int columns;

  // tile -= strip * panel. The tile's rows are `row_bytes` apart.
  void (*subtract_product)(int64_t depth, const T* strip, const T* panel, std::byte* tile,
                           int64_t row_bytes);

  // Solves strip * X = panel in place, by the strip's lower triangle of `order`, at most `rows`.
  void (*substitute)(int64_t order, const T* strip, T* panel);

  // For products with a vector, which read a matrix once and so do not pack it. `run` is `count` of
  // its elements, which need not be aligned. The second does sums += factor * run.
  T (*dot)(int64_t count, const std::byte* run, const T* vector);
  void (*add_multiple)(int64_t count, const std::byte* run, T factor, T* sums);
};

// For the instruction set that generated code uses. T is float or double.
template <typename T>
TileKernels<T> HostTileKernels();

}  // namespace cinn::llvm_backend
