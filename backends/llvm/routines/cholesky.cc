// A blocked Cholesky factorisation, which updates the rest of the matrix after each block.
#include <algorithm>
#include <cmath>
#include <limits>

#include "backends/llvm/routines/block_steps.h"
#include "backends/llvm/routines/parallel.h"
#include "backends/llvm/routines/routines.h"
#include "cinn/common/arithmetic.h"
#include "cinn/runtime/make_launcher.h"

namespace cinn::llvm_backend {
namespace {

// Up to this order, packing costs more than vectors save.
constexpr int64_t kPlainOrder = 2 * kMaxTileRows;

// Both replace the lower triangle by its factor, and return whether it is positive definite.
template <typename T>
bool FactorPlainly(Matrix<T> a) {
  for (int64_t column = 0; column < a.rows; ++column) {
    const auto remainder = [&](int64_t row) {
      T value = a.Get(row, column);
      for (int64_t k = 0; k < column; ++k) value -= a.Get(row, k) * a.Get(column, k);
      return value;
    };
    const T square = remainder(column);
    if (std::isnan(square) || square <= 0) return false;
    const T pivot = std::sqrt(square);
    a.Set(column, column, pivot);
    for (int64_t row = column + 1; row < a.rows; ++row) a.Set(row, column, remainder(row) / pivot);
  }
  return true;
}

template <typename T>
bool Factor(Matrix<T> a, BlockSteps<T>& steps) {
  while (a.rows > kPlainOrder) {
    const int64_t head = std::min(kBlockOrder, RoundUp(a.rows / 2, kMaxTileRows));
    const int64_t rest = a.rows - head;
    if (!Factor(a.Square(0, head), steps)) return false;
    const Matrix<T> below = a.Rows(head, rest).Columns(0, head);
    steps.Substitute(a.Square(0, head), /*has_unit_diagonal=*/false, below.Transposed());
    a = a.Square(head, rest);
    steps.SubtractProduct(a, below, below.Transposed(), Wanted::kLowerTriangle);
  }
  return FactorPlainly(a);
}

// Clears the triangle that is not the factor. A factor that does not exist becomes NaN.
template <typename T>
void Finish(T* matrix, int64_t order, bool is_upper, bool exists) {
  const auto finish_rows = [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t row = begin; row < end; ++row) {
      T* first = matrix + row * order;
      if (!exists) std::fill_n(first, order, std::numeric_limits<T>::quiet_NaN());
      std::fill_n(is_upper ? first : first + row + 1, is_upper ? row : order - row - 1, T{0});
    }
  };
  if (order <= kBlockOrder) return finish_rows(0, order, 0);
  ParallelFor(order, ThreadsFor(order, static_cast<double>(order * order) / 4), finish_rows);
}

template <typename T>
RoutineCode CompileFor(const prim::Cholesky& cholesky, const Shape& shape) {
  const int64_t batch = shape[0];
  const int64_t order = shape[1];
  const MatrixLayout layout = FactorLayout(cholesky, order);
  const double multiply_adds = std::pow(static_cast<double>(order), 3) / 6;
  const TileKernels<T> kernels = HostTileKernels<T>();
  return {MakeLauncher([=](void* const* arguments, Stream /*stream*/) {
    const auto factor = [&](int64_t begin, int64_t end, int /*thread*/) {
      BlockSteps<T> steps(kernels);
      for (int64_t position = begin; position < end; ++position) {
        T* matrix = static_cast<T*>(arguments[0]) + position * order * order;
        const bool exists = Factor(Matrix<T>{matrix, layout, order, order}, steps);
        Finish(matrix, order, cholesky.is_upper, exists);
      }
    };
    ParallelFor(batch, ThreadsForBatch(batch, multiply_adds), factor);
  })};
}

}  // namespace

RoutineCode CompileRoutine(const prim::Cholesky& routine, const prim::Call& call) {
  return call.result.dtype == kFloat32 ? CompileFor<float>(routine, call.result.shape)
                                       : CompileFor<double>(routine, call.result.shape);
}

}  // namespace cinn::llvm_backend
