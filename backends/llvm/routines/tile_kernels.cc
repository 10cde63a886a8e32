#include "backends/llvm/routines/tile_kernels.h"

#include <cstring>

#include "backends/llvm/host_cpu.h"

namespace cinn::llvm_backend {
namespace {

// A tile's rows are two vectors long. The functions take their instruction set from their caller.
template <typename T, int VectorBytes, int Rows>
struct Tile {
  using Vector [[gnu::vector_size(VectorBytes)]] = T;
  static constexpr int kRows = Rows;
  static constexpr int kLanes = VectorBytes / sizeof(T);
  static constexpr int kColumns = 2 * kLanes;
  static_assert(kMaxTileRows % kRows == 0 && 2 * VectorBytes <= kMaxTileRowBytes);

  [[gnu::always_inline]] static void SubtractProduct(int64_t depth, const T* strip, const T* panel,
                                                     std::byte* tile, int64_t row_bytes) {
    Vector sums[kRows][2];
#pragma GCC unroll 12
    for (int row = 0; row < kRows; ++row) {
      sums[row][0] = sums[row][1] = Vector{};
      __builtin_prefetch(tile + row * row_bytes);
      __builtin_prefetch(tile + row * row_bytes + 2 * VectorBytes - 1);
    }
    for (int64_t step = 0; step < depth; ++step, strip += kRows, panel += kColumns) {
      Vector left;
      Vector right;
      std::memcpy(&left, panel, VectorBytes);
      std::memcpy(&right, panel + kLanes, VectorBytes);
#pragma GCC unroll 12
      for (int row = 0; row < kRows; ++row) {
        sums[row][0] += strip[row] * left;
        sums[row][1] += strip[row] * right;
      }
    }
#pragma GCC unroll 24
    for (int part = 0; part < 2 * kRows; ++part) {
      std::byte* address = tile + part / 2 * row_bytes + part % 2 * VectorBytes;
      Vector value;
      std::memcpy(&value, address, VectorBytes);
      value -= sums[part / 2][part % 2];
      std::memcpy(address, &value, VectorBytes);
    }
  }

  [[gnu::always_inline]] static void Substitute(int64_t order, const T* strip, T* panel) {
    for (int64_t row = 0; row < order; ++row) {
      for (int first = 0; first < kColumns; first += kLanes) {
        Vector value;
        std::memcpy(&value, panel + row * kColumns + first, VectorBytes);
        for (int64_t earlier = 0; earlier < row; ++earlier) {
          Vector known;
          std::memcpy(&known, panel + earlier * kColumns + first, VectorBytes);
          value -= strip[earlier * kRows + row] * known;
        }
        value /= strip[row * kRows + row];
        std::memcpy(panel + row * kColumns + first, &value, VectorBytes);
      }
    }
  }

  [[gnu::always_inline]] static T Dot(int64_t count, const std::byte* run, const T* vector) {
    Vector sums{};
    int64_t position = 0;
    for (; position + kLanes <= count; position += kLanes) {
      Vector left;
      Vector right;
      std::memcpy(&left, run + position * sizeof(T), VectorBytes);
      std::memcpy(&right, vector + position, VectorBytes);
      sums += left * right;
    }
    T sum = 0;
    for (int lane = 0; lane < kLanes; ++lane) sum += sums[lane];
    for (; position < count; ++position) sum += Element(run, position) * vector[position];
    return sum;
  }

  [[gnu::always_inline]] static void AddMultiple(int64_t count, const std::byte* run, T factor,
                                                 T* sums) {
    int64_t position = 0;
    for (; position + kLanes <= count; position += kLanes) {
      Vector term;
      Vector sum;
      std::memcpy(&term, run + position * sizeof(T), VectorBytes);
      std::memcpy(&sum, sums + position, VectorBytes);
      sum += factor * term;
      std::memcpy(sums + position, &sum, VectorBytes);
    }
    for (; position < count; ++position) sums[position] += factor * Element(run, position);
  }

  [[gnu::always_inline]] static T Element(const std::byte* run, int64_t position) {
    T value;
    std::memcpy(&value, run + position * sizeof(T), sizeof(T));
    return value;
  }
};

// An instruction set is a tile's shape, and a way to compile a function for it.
struct Baseline {
  template <typename T>
  using Shape = Tile<T, 16, 6>;

  template <auto Function, typename Result, typename... Arguments>
  static Result Run(Arguments... arguments) {
    return Function(arguments...);
  }
};

#ifdef __x86_64__
struct Avx2 {
  template <typename T>
  using Shape = Tile<T, 32, 6>;

  template <auto Function, typename Result, typename... Arguments>
  [[gnu::target("avx2,fma")]] static Result Run(Arguments... arguments) {
    return Function(arguments...);
  }
};

struct Avx512 {
  template <typename T>
  using Shape = Tile<T, 64, 12>;

  template <auto Function, typename Result, typename... Arguments>
  [[gnu::target("avx512f,fma")]] static Result Run(Arguments... arguments) {
    return Function(arguments...);
  }
};
#endif

template <typename T, typename InstructionSet>
TileKernels<T> KernelsFor() {
  using Shape = typename InstructionSet::template Shape<T>;
  return {.rows = Shape::kRows,
          .columns = Shape::kColumns,
          .subtract_product = InstructionSet::template Run<Shape::SubtractProduct>,
          .substitute = InstructionSet::template Run<Shape::Substitute>,
          .dot = InstructionSet::template Run<Shape::Dot>,
          .add_multiple = InstructionSet::template Run<Shape::AddMultiple>};
}

}  // namespace

template <typename T>
TileKernels<T> HostTileKernels() {
#ifdef __x86_64__
  static const int vector_bytes = DetectHostCpu().info.vector_bytes;
  if (vector_bytes == 64) return KernelsFor<T, Avx512>();
  if (vector_bytes == 32) return KernelsFor<T, Avx2>();
#endif
  return KernelsFor<T, Baseline>();
}

template TileKernels<float> HostTileKernels();
template TileKernels<double> HostTileKernels();

}  // namespace cinn::llvm_backend
