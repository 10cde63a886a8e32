// Test data, and what a reference implementation needs to walk it.
#pragma once

#include <functional>
#include <vector>

#include "cinn/runtime/tensor.h"

namespace cinn::test {

// One coordinate for each axis.
using Position = std::vector<int64_t>;

Position PositionOf(int64_t offset, const Shape& shape);
// An axis of extent 1 ignores its coordinate, as under a broadcast.
int64_t OffsetOf(const Position& position, const Shape& shape);

// Converts `element(offset)` to the type's dtype, for each row-major offset.
Tensor Generate(const TensorType& type, const std::function<Scalar(int64_t offset)>& element);

// 0, 1, 2... in row-major order.
Tensor Iota(const Shape& shape, DType dtype = kFloat32);

// The offsets' remainders: small whole numbers, whose sums are exact in any order.
Tensor Remainders(const Shape& shape, int divisor);

// The same seed gives the same values.
Tensor RandomNormal(const Shape& shape, double scale = 1, int seed = 1, DType dtype = kFloat32);

// Normal floats, fair bools, and integers from the dtype's whole range.
Tensor Random(const TensorType& type, int seed = 1);

// The values at which ops go wrong: zeros, ties, shift widths, extremes, infinities and NaN. They
// are in a 1-D tensor whose length is odd, so that vector code has a tail.
Tensor EdgeValues(DType dtype);

}  // namespace cinn::test
