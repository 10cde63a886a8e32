/// @file
/// The arguments of an op that are not tensors of the program.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "cinn/common/scalar.h"
#include "cinn/runtime/tensor.h"

namespace cinn {

/// Every single number and flag is a Scalar.
using Attribute = std::variant<Scalar, DType, std::string, std::vector<int64_t>,
                               std::vector<double>, std::vector<std::string>, Tensor>;

using Attributes = std::map<std::string, Attribute, std::less<>>;

/// The value on one short line. A large tensor shows only its first elements.
std::string ToString(const Attribute& attribute);

}  // namespace cinn
