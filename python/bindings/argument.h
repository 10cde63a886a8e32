// What an array that Python passes in must be, and how errors refer to it.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "cinn/common/error.h"
#include "cinn/common/tensor_type.h"
#include "cinn/common/text.h"

namespace cinn::python {

enum class ShapeRule : uint8_t { kExact, kSameElementCount };

struct Argument {
  const TensorType& type;
  ShapeRule rule;
  std::string_view role;
  std::string_view name;

  // As in "input 'x'".
  std::string Label() const { return Cat(role, " '", name, "'"); }

  // `shape` is one whose element count does not overflow.
  bool Accepts(std::span<const int64_t> shape) const {
    if (rule == ShapeRule::kExact) return std::ranges::equal(shape, type.shape);
    return NumElements(Shape(shape.begin(), shape.end())) == type.num_elements();
  }

  InvalidArgument Mismatch(std::string_view dtype, std::span<const int64_t> shape) const {
    const char* hint = type.dtype == kBFloat16 ? " (as uint16 bits or ml_dtypes.bfloat16)" : "";
    return InvalidArgument(
        Cat(Label(), " must be ", type, hint, ", got ", dtype, "[", Join(shape), "]"));
  }

  // bfloat16 may come as its bit patterns.
  bool Accepts(DType dtype) const {
    return dtype == type.dtype || (dtype == kUInt16 && type.dtype == kBFloat16);
  }
};

}  // namespace cinn::python
