// The kernels of which a Cholesky factorisation and a triangular solve consist.
#pragma once

#include <cstdint>

#include "backends/cuda/module.h"
#include "cinn/common/dtype.h"
#include "cinn/compile/triangular_system.h"

namespace cinn::cuda_backend {

// The greatest order of a block, which a kernel holds in shared memory.
inline constexpr int64_t kBlockOrder = 32;

// Up to this order a thread works alone, since a block of them would be mostly idle.
inline constexpr int64_t kTinyOrder = 8;

// Like parts of all the matrices of a batch.
struct Matrices {
  void* data;
  const BatchLayout* starts;
  MatrixLayout layout;

  Matrices From(int64_t row, int64_t column) const {
    return {data, starts, layout.From(row, column)};
  }
  Matrices Transposed() const { return {data, starts, layout.Transposed()}; }
};

struct ProductShape {
  int64_t rows;
  int64_t columns;
  int64_t depth;               // At most kBlockOrder.
  bool is_lower_only = false;  // If so, the elements above the diagonal may change or not.
};

// Each function queues one kernel, for all `batch` matrices. Triangles are lower ones.
class SolverKernels {
 public:
  SolverKernels(DType dtype, int64_t batch, const Gpu& gpu);

  // Replaces a triangle of at most kBlockOrder by its factor. A pivot that is not positive gives
  // NaN.
  void Factor(const Matrices& a, int64_t order, Stream stream) const;

  // Clears the upper triangle. If the factor's last element is NaN, all of it becomes NaN.
  void FinishFactor(const Matrices& a, int64_t order, Stream stream) const;

  // Solves triangle * X = sides in place, by a triangle of at most kBlockOrder.
  void Substitute(const Matrices& triangle, bool has_unit_diagonal, const Matrices& sides,
                  int64_t order, int64_t columns, Stream stream) const;

  // c -= a * b
  void SubtractProduct(const Matrices& c, const Matrices& a, const Matrices& b, ProductShape shape,
                       Stream stream) const;

 private:
  SolverKernels(const Module& module, int64_t batch);

  int64_t batch_;
  Kernel factor_tiny_;
  Kernel factor_;
  Kernel finish_factor_;
  Kernel substitute_tiny_;
  Kernel substitute_;
  Kernel subtract_product_;
};

}  // namespace cinn::cuda_backend
