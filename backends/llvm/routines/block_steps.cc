#include "backends/llvm/routines/block_steps.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "backends/llvm/routines/parallel.h"
#include "cinn/common/arithmetic.h"
#include "cinn/runtime/memory_pool.h"

namespace cinn::llvm_backend {
namespace {

// A task of a product. Its panels stay in the second-level cache while its strips pass by.
constexpr int64_t kTaskStrips = 8;
constexpr int64_t kTaskRowBytes = 1024;

// Up to this many columns, a product is quicker as one with each of them.
constexpr int64_t kMaxVectorColumns = 4;
constexpr int64_t kTaskVectorRows = 512;

constexpr double kMultiplyAddsPerCycle = 8;

// Goes along whichever axis is contiguous in `order`, which is the one of the two that is not
// packed.
template <typename T>
void Copy(Matrix<T> to, Matrix<T> from, MatrixLayout order) {
  if (std::abs(order.column_stride) != 1) {
    to = to.Transposed();
    from = from.Transposed();
  }
  const bool is_contiguous = to.layout.column_stride == 1 && from.layout.column_stride == 1;
  const int64_t to_step = to.layout.column_stride * int64_t{sizeof(T)};
  const int64_t from_step = from.layout.column_stride * int64_t{sizeof(T)};
  for (int64_t row = 0; row < from.rows; ++row) {
    std::byte* target = to.Address(row, 0);
    const std::byte* source = from.Address(row, 0);
    if (is_contiguous) {
      std::memcpy(target, source, from.columns * sizeof(T));
      continue;
    }
#pragma GCC unroll 4
    for (int64_t column = 0; column < from.columns; ++column) {
      std::memcpy(target + column * to_step, source + column * from_step, sizeof(T));
    }
  }
}

template <typename T>
Matrix<T> Packed(T* data, int64_t rows, int64_t width) {
  return {data, {.row_stride = width, .column_stride = 1}, rows, width};
}

// Stores `source` in rows of `width`, which are filled up with zeros.
template <typename T>
void Pack(T* packed, int64_t width, Matrix<T> source) {
  if (source.columns < width) std::fill_n(packed, source.rows * width, 0);
  Copy(Packed(packed, source.rows, width).Columns(0, source.columns), source, source.layout);
}

template <typename T>
void Unpack(T* packed, int64_t width, Matrix<T> target) {
  Copy(target, Packed(packed, target.rows, width).Columns(0, target.columns), target.layout);
}

// The columns of `matrix` are cut into pieces of `width`, and the last may be narrower.
template <typename T>
Matrix<T> Piece(Matrix<T> matrix, int64_t piece, int64_t width) {
  return matrix.Columns(piece * width, std::min(width, matrix.columns - piece * width));
}

// `tile` has contiguous rows, and may be smaller than the kernel's.
template <typename T>
void SubtractFromTile(const TileKernels<T>& kernels, int64_t depth, const T* strip, const T* panel,
                      Matrix<T> tile) {
  if (tile.rows == kernels.rows && tile.columns == kernels.columns) {
    kernels.subtract_product(depth, strip, panel, tile.Address(0, 0),
                             tile.layout.row_stride * int64_t{sizeof(T)});
    return;
  }
  alignas(kBufferAlignment) std::array<T, kMaxTileRows * kMaxTileRowBytes / sizeof(T)> whole{};
  Pack(whole.data(), kernels.columns, tile);
  kernels.subtract_product(depth, strip, panel, reinterpret_cast<std::byte*>(whole.data()),
                           kernels.columns * sizeof(T));
  Unpack(whole.data(), kernels.columns, tile);
}

// c -= a * b for one column, and at most kTaskVectorRows rows.
template <typename T>
void SubtractTimesVector(const TileKernels<T>& kernels, Matrix<T> c, Matrix<T> a, Matrix<T> b) {
  if (a.layout.column_stride < 0) {
    a = a.WithColumnsReversed();
    b = b.WithRowsReversed();
  }
  if (a.layout.row_stride < 0) {
    a = a.WithRowsReversed();
    c = c.WithRowsReversed();
  }
  std::array<T, kBlockOrder> vector;
  for (int64_t k = 0; k < a.columns; ++k) vector[k] = b.Get(k, 0);
  std::array<T, kTaskVectorRows> sums{};
  if (a.layout.column_stride == 1) {
    for (int64_t row = 0; row < a.rows; ++row) {
      sums[row] = kernels.dot(a.columns, a.Address(row, 0), vector.data());
    }
  } else {
    for (int64_t k = 0; k < a.columns; ++k) {
      kernels.add_multiple(a.rows, a.Address(0, k), vector[k], sums.data());
    }
  }
  for (int64_t row = 0; row < a.rows; ++row) c.Set(row, 0, c.Get(row, 0) - sums[row]);
}

template <typename T>
void SubtractTimesVectors(const TileKernels<T>& kernels, Matrix<T> c, Matrix<T> a, Matrix<T> b) {
  const auto update = [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t first = task * kTaskVectorRows;
      const int64_t rows = std::min(kTaskVectorRows, c.rows - first);
      for (int64_t column = 0; column < c.columns; ++column) {
        SubtractTimesVector(kernels, c.Rows(first, rows).Columns(column, 1), a.Rows(first, rows),
                            b.Columns(column, 1));
      }
    }
  };
  const int64_t tasks = CeilDiv(c.rows, kTaskVectorRows);
  ParallelFor(tasks, ThreadsFor(tasks, static_cast<double>(a.rows * a.columns)), update);
}

// Each strip ends with the diagonal.
int64_t TriangleStripStart(int64_t strip, int64_t height) {
  return strip * (strip + 1) / 2 * height * height;
}

template <typename T>
void PackTriangle(T* strips, int64_t height, Matrix<T> triangle, bool has_unit_diagonal) {
  for (int64_t first = 0; first < triangle.rows; first += height) {
    T* strip = strips + TriangleStripStart(first / height, height);
    const int64_t rows = std::min(height, triangle.rows - first);
    Pack(strip, height, triangle.Rows(first, rows).Columns(0, first).Transposed());
    const Matrix<T> corner = triangle.Square(first, rows);
    for (int64_t column = 0; column < rows; ++column) {
      T* packed = strip + (first + column) * height;
      packed[column] = has_unit_diagonal ? 1 : corner.Get(column, column);
      for (int64_t row = column + 1; row < rows; ++row) packed[row] = corner.Get(row, column);
    }
  }
}

}  // namespace

template <typename T>
T* BlockSteps<T>::Reserve(int64_t elements) {
  if (elements > capacity_) {
    packed_ = Allocate(elements * int64_t{sizeof(T)});
    capacity_ = elements;
  }
  return static_cast<T*>(packed_.get());
}

template <typename T>
void BlockSteps<T>::SubtractProduct(Matrix<T> c, Matrix<T> a, Matrix<T> b, Wanted wanted) {
  if (c.columns <= kMaxVectorColumns) return SubtractTimesVectors(kernels_, c, a, b);

  // The kernel's vectors run forwards along the rows of c.
  if (std::abs(c.layout.column_stride) != 1) {
    c = c.Transposed();
    a = std::exchange(b, a.Transposed()).Transposed();
    if (wanted != Wanted::kAll) {
      wanted = wanted == Wanted::kLowerTriangle ? Wanted::kUpperTriangle : Wanted::kLowerTriangle;
    }
  }
  if (c.layout.column_stride < 0) {
    c = c.WithColumnsReversed();
    b = b.WithColumnsReversed();
    wanted = Wanted::kAll;
  }

  const int64_t depth = a.columns;
  const int64_t height = kernels_.rows;
  const int64_t width = kernels_.columns;
  const int64_t num_strips = CeilDiv(c.rows, height);
  const int64_t num_panels = CeilDiv(c.columns, width);
  T* panels = Reserve((num_panels * width + num_strips * height) * depth);
  T* strips = panels + num_panels * width * depth;

  const auto pack = [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t piece = begin; piece < end; ++piece) {
      if (const int64_t strip = piece - num_panels; strip >= 0) {
        Pack(strips + strip * height * depth, height, Piece(a.Transposed(), strip, height));
      } else {
        Pack(panels + piece * width * depth, width, Piece(b, piece, width));
      }
    }
  };
  const int64_t pieces = num_panels + num_strips;
  ParallelFor(pieces, ThreadsFor(pieces, static_cast<double>((c.rows + c.columns) * depth)), pack);

  const auto update_tile = [&](int64_t strip, int64_t panel) {
    if (wanted == Wanted::kLowerTriangle && panel * width >= (strip + 1) * height) return;
    if (wanted == Wanted::kUpperTriangle && strip * height >= (panel + 1) * width) return;
    const Matrix<T> tile = Piece(Piece(c, panel, width).Transposed(), strip, height).Transposed();
    SubtractFromTile(kernels_, depth, strips + strip * height * depth,
                     panels + panel * width * depth, tile);
  };
  const int64_t task_panels = kTaskRowBytes / (width * int64_t{sizeof(T)});
  const int64_t tasks_down = CeilDiv(num_strips, kTaskStrips);
  const auto update = [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t first_strip = task % tasks_down * kTaskStrips;
      const int64_t first_panel = task / tasks_down * task_panels;
      const int64_t end_strip = std::min(first_strip + kTaskStrips, num_strips);
      const int64_t end_panel = std::min(first_panel + task_panels, num_panels);
      for (int64_t strip = first_strip; strip < end_strip; ++strip) {
        for (int64_t panel = first_panel; panel < end_panel; ++panel) update_tile(strip, panel);
      }
    }
  };
  const int64_t tasks = tasks_down * CeilDiv(num_panels, task_panels);
  const auto cycles = static_cast<double>(num_strips * num_panels * height * depth);
  ParallelFor(tasks, ThreadsFor(tasks, cycles), update);
}

template <typename T>
void BlockSteps<T>::Substitute(Matrix<T> triangle, bool has_unit_diagonal, Matrix<T> sides) {
  const int64_t order = triangle.rows;
  const int64_t height = kernels_.rows;
  const int64_t width = kernels_.columns;
  T* strips = Reserve(TriangleStripStart(CeilDiv(order, height), height));
  PackTriangle(strips, height, triangle, has_unit_diagonal);

  const auto solve = [&](int64_t begin, int64_t end, int /*thread*/) {
    alignas(kBufferAlignment) std::array<T, kBlockOrder * kMaxTileRowBytes / sizeof(T)> buffer;
    T* panel = buffer.data();
    for (int64_t piece = begin; piece < end; ++piece) {
      Pack(panel, width, Piece(sides, piece, width));
      if (order > height)
        std::fill(panel + order * width, panel + RoundUp(order, height) * width, 0);
      for (int64_t first = 0; first < order; first += height) {
        const T* strip = strips + TriangleStripStart(first / height, height);
        T* tile = panel + first * width;
        if (first > 0) {
          kernels_.subtract_product(first, strip, panel, reinterpret_cast<std::byte*>(tile),
                                    width * sizeof(T));
        }
        kernels_.substitute(std::min(height, order - first), strip + first * height, tile);
      }
      Unpack(panel, width, Piece(sides, piece, width));
    }
  };
  const int64_t pieces = CeilDiv(sides.columns, width);
  const auto cycles = static_cast<double>(pieces * order * (order + 4 * width)) / 2;
  ParallelFor(pieces, ThreadsFor(pieces, cycles), solve);
}

template class BlockSteps<float>;
template class BlockSteps<double>;

int ThreadsForBatch(int64_t batch, double multiply_adds) {
  constexpr double kOverheadCycles = 100;
  constexpr double kSharedCycles = 2e6;  // From here on, one matrix keeps the threads busy.
  const double cycles = multiply_adds / kMultiplyAddsPerCycle + kOverheadCycles;
  const int threads = ThreadsFor(batch, static_cast<double>(batch) * cycles);
  return cycles > kSharedCycles && batch < 4 * threads ? 1 : threads;
}

}  // namespace cinn::llvm_backend
