#include "backends/cuda/routines/solver_kernels.h"

#include <string>

#include "cinn/common/arithmetic.h"
#include "cinn/common/text.h"

namespace cinn::cuda_backend {
namespace {

constexpr int kThreads = 256;

// The side of a product's tile, and the columns that one block solves for.
constexpr int kTile = 64;

// Mirrors the struct of that name in the source.
struct Place {
  BatchLayout starts;
  MatrixLayout layout;
};

Place PlaceOf(const Matrices& matrices) { return {*matrices.starts, matrices.layout}; }

// Few loops are unrolled, since that multiplies the time that NVRTC takes.
constexpr char kSource[] = R"(
using Int = long long;

struct Place {
  Int num_runs;
  struct { Int period, extent, stride; } runs[kMaxRuns];
  Int start, row_stride, column_stride;
};

template <typename Element>
struct Matrix {
  Element* data;
  Int row_stride, column_stride;

  __device__ Element& operator()(Int row, Int column) const {
    return data[row * row_stride + column * column_stride];
  }
  __device__ Matrix From(Int row, Int column) const {
    return {&(*this)(row, column), row_stride, column_stride};
  }
  __device__ Matrix Transposed() const { return {data, column_stride, row_stride}; }
  __device__ bool HasContiguousRows() const { return column_stride == 1 || column_stride == -1; }
};

template <typename Element>
__device__ __forceinline__ Matrix<Element> Find(Element* data, const Place& place, Int matrix) {
  Int start = place.start;
#pragma unroll 1
  for (int run = 0; run < place.num_runs; ++run) {
    start += matrix / place.runs[run].period % place.runs[run].extent * place.runs[run].stride;
  }
  return {data + start, place.row_stride, place.column_stride};
}

__device__ __forceinline__ int AtMost(Int count, int limit) { return count < limit ? count : limit; }

// Shares the elements of a Rows by Columns matrix among the block, so that accesses coalesce.
template <int Rows, int Columns, typename Visit>
__device__ __forceinline__ void ForEach(bool has_contiguous_rows, Visit visit) {
#pragma unroll 1
  for (int element = threadIdx.x; element < Rows * Columns; element += blockDim.x) {
    visit(has_contiguous_rows ? element / Columns : element % Rows,
          has_contiguous_rows ? element % Columns : element / Rows);
  }
}

__device__ __forceinline__ T Pivot(T square) {
  return square > 0 ? sqrt(square) : T(__uint_as_float(0x7fc00000));
}

#define FOR_EACH_THREAD(index, count)                                        \
  for (Int index = Int(blockIdx.x) * blockDim.x + threadIdx.x; index < (count); \
       index += Int(gridDim.x) * blockDim.x)

// A thread for each matrix.
extern "C" __global__ void factor_tiny(T* data, Place place, Int batch, Int order) {
  FOR_EACH_THREAD(matrix, batch) {
    const auto a = Find(data, place, matrix);
#pragma unroll 1
    for (int column = 0; column < order; ++column) {
#pragma unroll 1
      for (int row = column; row < order; ++row) {
        T value = a(row, column);
#pragma unroll 1
        for (int k = 0; k < column; ++k) value = fma(-a(row, k), a(column, k), value);
        a(row, column) = row == column ? Pivot(value) : value / a(column, column);
      }
    }
  }
}

// A block for each matrix, and a thread for each row.
extern "C" __global__ void factor(T* data, Place place, Int batch, Int order) {
  __shared__ T tile[kBlock][kBlock + 1];
  const int row = threadIdx.x;
  for (Int matrix = blockIdx.x; matrix < batch; matrix += gridDim.x) {
    const auto a = Find(data, place, matrix);
    ForEach<kBlock, kBlock>(a.HasContiguousRows(), [&](int i, int j) {
      if (j <= i && i < order) tile[i][j] = a(i, j);
    });
    __syncthreads();
#pragma unroll 1
    for (int column = 0; column < order; ++column) {
      T value = 0;
      if (column <= row && row < order) {
        value = tile[row][column];
        for (int k = 0; k < column; ++k) value = fma(-tile[row][k], tile[column][k], value);
      }
      if (row == column) tile[row][column] = Pivot(value);
      __syncthreads();
      if (column < row && row < order) tile[row][column] = value / tile[column][column];
      __syncthreads();
    }
    ForEach<kBlock, kBlock>(a.HasContiguousRows(), [&](int i, int j) {
      if (j <= i && i < order) a(i, j) = tile[i][j];
    });
    __syncthreads();
  }
}

// A thread for each element. A NaN anywhere in a factor has reached its last element.
extern "C" __global__ void finish_factor(T* data, Place place, Int batch, Int order) {
  FOR_EACH_THREAD(element, batch * order * order) {
    const auto a = Find(data, place, element / (order * order));
    const Int major = element / order % order;
    const Int minor = element % order;
    const Int row = a.HasContiguousRows() ? major : minor;
    const Int column = a.HasContiguousRows() ? minor : major;
    const T last = a(order - 1, order - 1);
    if (column > row) {
      a(row, column) = 0;
    } else if (last != last && column < order - 1) {
      a(row, column) = last;
    }
  }
}

// A thread for each column.
extern "C" __global__ void substitute_tiny(const T* triangles, Place triangle_place, T* sides,
                                           Place sides_place, Int batch, Int order, Int columns,
                                           Int has_unit_diagonal) {
  FOR_EACH_THREAD(task, batch * columns) {
    const auto a = Find(triangles, triangle_place, task / columns);
    const auto b = Find(sides, sides_place, task / columns).From(0, task % columns);
#pragma unroll 1
    for (int row = 0; row < order; ++row) {
      T value = b(row, 0);
#pragma unroll 1
      for (int k = 0; k < row; ++k) value = fma(-a(row, k), b(k, 0), value);
      b(row, 0) = has_unit_diagonal ? value : value / a(row, row);
    }
  }
}

// A block for each kTile columns, and a thread for each of them.
extern "C" __global__ void substitute(const T* triangles, Place triangle_place, T* sides,
                                      Place sides_place, Int batch, Int order, Int columns,
                                      Int has_unit_diagonal) {
  __shared__ T triangle[kBlock][kBlock + 1];
  __shared__ T tile[kBlock][kTile + 1];
  const Int tiles = (columns + kTile - 1) / kTile;
  const int column = threadIdx.x;
  for (Int task = blockIdx.x; task < batch * tiles; task += gridDim.x) {
    const Int first = task % tiles * kTile;
    const int width = AtMost(columns - first, kTile);
    const auto a = Find(triangles, triangle_place, task / tiles);
    const auto b = Find(sides, sides_place, task / tiles).From(0, first);
    ForEach<kBlock, kBlock>(a.HasContiguousRows(), [&](int i, int j) {
      if (j <= i && i < order) triangle[i][j] = i == j && has_unit_diagonal ? T(1) : a(i, j);
    });
    ForEach<kBlock, kTile>(b.HasContiguousRows(), [&](int i, int j) {
      if (i < order && j < width) tile[i][j] = b(i, j);
    });
    __syncthreads();
#pragma unroll 1
    for (int row = 0; row < order && column < width; ++row) {
      T value = tile[row][column];
      for (int k = 0; k < row; ++k) value = fma(-triangle[row][k], tile[k][column], value);
      tile[row][column] = value / triangle[row][row];
    }
    __syncthreads();
    ForEach<kBlock, kTile>(b.HasContiguousRows(), [&](int i, int j) {
      if (i < order && j < width) b(i, j) = tile[i][j];
    });
    __syncthreads();
  }
}

// A block for each tile, of which a thread holds kShare by kShare elements in registers.
extern "C" __global__ void __launch_bounds__(kThreads)
subtract_product(T* results, Place result_place, const T* lefts, Place left_place, const T* rights,
                 Place right_place, Int batch, Int rows, Int columns, Int depth,
                 Int is_lower_only) {
  constexpr int kShare = 4;
  constexpr int kSide = kTile / kShare;
  static_assert(kSide * kSide == kThreads, "");
  __shared__ T left[kBlock][kTile + 1];
  __shared__ T right[kBlock][kTile + 1];
  const Int tiles_across = (columns + kTile - 1) / kTile;
  const Int tiles = (rows + kTile - 1) / kTile * tiles_across;
  for (Int task = blockIdx.x; task < batch * tiles; task += gridDim.x) {
    const Int first_row = task % tiles / tiles_across * kTile;
    const Int first_column = task % tiles_across * kTile;
    if (is_lower_only && first_column > first_row) continue;
    const int height = AtMost(rows - first_row, kTile);
    const int width = AtMost(columns - first_column, kTile);
    const auto a = Find(lefts, left_place, task / tiles).From(first_row, 0).Transposed();
    const auto b = Find(rights, right_place, task / tiles).From(0, first_column);
    const auto c = Find(results, result_place, task / tiles).From(first_row, first_column);
    ForEach<kBlock, kTile>(a.HasContiguousRows(), [&](int k, int i) {
      left[k][i] = k < depth && i < height ? a(k, i) : T(0);
    });
    ForEach<kBlock, kTile>(b.HasContiguousRows(), [&](int k, int j) {
      right[k][j] = k < depth && j < width ? b(k, j) : T(0);
    });
    __syncthreads();

    const int row = c.HasContiguousRows() ? threadIdx.x / kSide : threadIdx.x % kSide;
    const int column = c.HasContiguousRows() ? threadIdx.x % kSide : threadIdx.x / kSide;
    T sums[kShare][kShare] = {};
    for (int k = 0; k < depth && row < height && column < width; ++k) {
#pragma unroll
      for (int i = 0; i < kShare; ++i) {
#pragma unroll
        for (int j = 0; j < kShare; ++j) {
          sums[i][j] = fma(left[k][row + i * kSide], right[k][column + j * kSide], sums[i][j]);
        }
      }
    }
#pragma unroll
    for (int i = 0; i < kShare; ++i) {
#pragma unroll
      for (int j = 0; j < kShare; ++j) {
        if (row + i * kSide < height && column + j * kSide < width) {
          c(row + i * kSide, column + j * kSide) -= sums[i][j];
        }
      }
    }
    __syncthreads();
  }
}
)";

std::string SourceFor(DType dtype) {
  const auto constant = [](const char* name, int64_t value) {
    return Cat("constexpr int ", name, " = ", value, ";\n");
  };
  return Cat("using T = ", dtype == kFloat32 ? "float" : "double", ";\n",
             constant("kMaxRuns", std::ssize(BatchLayout().runs)), constant("kBlock", kBlockOrder),
             constant("kTile", kTile), constant("kThreads", kThreads), kSource);
}

Grid ThreadForEach(int64_t count) { return {CeilDiv(count, kThreads), kThreads}; }

}  // namespace

SolverKernels::SolverKernels(DType dtype, int64_t batch, const Gpu& gpu)
    : SolverKernels(Module(SourceFor(dtype), gpu), batch) {}

SolverKernels::SolverKernels(const Module& module, int64_t batch)
    : batch_(batch),
      factor_tiny_(module.Find("factor_tiny")),
      factor_(module.Find("factor")),
      finish_factor_(module.Find("finish_factor")),
      substitute_tiny_(module.Find("substitute_tiny")),
      substitute_(module.Find("substitute")),
      subtract_product_(module.Find("subtract_product")) {}

void SolverKernels::Factor(const Matrices& a, int64_t order, Stream stream) const {
  const bool is_tiny = order <= kTinyOrder;
  const Grid grid = is_tiny ? ThreadForEach(batch_) : Grid{batch_, kBlockOrder};
  (is_tiny ? factor_tiny_ : factor_).Launch(grid, stream, a.data, PlaceOf(a), batch_, order);
}

void SolverKernels::FinishFactor(const Matrices& a, int64_t order, Stream stream) const {
  finish_factor_.Launch(ThreadForEach(batch_ * order * order), stream, a.data, PlaceOf(a), batch_,
                        order);
}

void SolverKernels::Substitute(const Matrices& triangle, bool has_unit_diagonal,
                               const Matrices& sides, int64_t order, int64_t columns,
                               Stream stream) const {
  const bool is_tiny = order <= kTinyOrder;
  const Grid grid =
      is_tiny ? ThreadForEach(batch_ * columns) : Grid{batch_ * CeilDiv(columns, kTile), kTile};
  (is_tiny ? substitute_tiny_ : substitute_)
      .Launch(grid, stream, triangle.data, PlaceOf(triangle), sides.data, PlaceOf(sides), batch_,
              order, columns, has_unit_diagonal);
}

void SolverKernels::SubtractProduct(const Matrices& c, const Matrices& a, const Matrices& b,
                                    ProductShape shape, Stream stream) const {
  const int64_t tiles = CeilDiv(shape.rows, kTile) * CeilDiv(shape.columns, kTile);
  subtract_product_.Launch({batch_ * tiles, kThreads}, stream, c.data, PlaceOf(c), a.data,
                           PlaceOf(a), b.data, PlaceOf(b), batch_, shape.rows, shape.columns,
                           shape.depth, shape.is_lower_only);
}

}  // namespace cinn::cuda_backend
