// The two steps of which a blocked factorisation and a blocked solve consist.
#pragma once

#include <cstdint>
#include <memory>

#include "backends/llvm/routines/matrix.h"
#include "backends/llvm/routines/tile_kernels.h"

namespace cinn::llvm_backend {

// The greatest order of a block. A strip or a panel this deep fits the first-level cache.
inline constexpr int64_t kBlockOrder = 20 * kMaxTileRows;

// The elements of a result that matter. The others may change too.
enum class Wanted : uint8_t { kAll, kLowerTriangle, kUpperTriangle };

// Packs its operands into memory that it keeps for the next step, so it serves one caller. Large
// steps use the threads if they are free. An element's arithmetic does not depend on who does it.
template <typename T>
class BlockSteps {
 public:
  explicit BlockSteps(const TileKernels<T>& kernels) : kernels_(kernels) {}

  // c -= a * b, where `a` has at most kBlockOrder columns. Each has a stride of 1 or -1.
  void SubtractProduct(Matrix<T> c, Matrix<T> a, Matrix<T> b, Wanted wanted);

  // Solves triangle * X = sides in place, by a lower triangle of at most kBlockOrder.
  void Substitute(Matrix<T> triangle, bool has_unit_diagonal, Matrix<T> sides);

 private:
  T* Reserve(int64_t elements);

  TileKernels<T> kernels_;
  std::shared_ptr<void> packed_;
  int64_t capacity_ = 0;
};

// How many threads should each take whole matrices of a batch, given the multiply-adds in one. A
// few large matrices are better taken in turn, with the threads sharing each step.
int ThreadsForBatch(int64_t batch, double multiply_adds);

}  // namespace cinn::llvm_backend
