/// @file
/// Shapes, and the type of a whole tensor.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include "cinn/common/dtype.h"
#include "cinn/common/limits.h"

namespace cinn {

/// Extents in row-major order. Empty for a 0-D tensor.
using Shape = std::vector<int64_t>;
/// Positions in a shape.
using Axes = std::vector<int64_t>;

/// Why no tensor can have this shape, such as "has a negative dimension"; empty if one can.
std::string ShapeProblem(const Shape& shape);

/// The product of a valid shape's extents.
int64_t NumElements(const Shape& shape);

/// The shape as "[2, 3]".
std::string ToString(const Shape& shape);

/// An element type and a shape. Prints as "float32[2, 3]".
struct TensorType {
  DType dtype = kFloat32;
  Shape shape;

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t num_elements() const { return NumElements(shape); }
  int64_t num_bytes() const { return num_elements() * SizeOf(dtype); }
  bool operator==(const TensorType&) const = default;
};

std::ostream& operator<<(std::ostream& out, const TensorType& type);

}  // namespace cinn
