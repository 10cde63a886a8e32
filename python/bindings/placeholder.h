#pragma once

#include "cinn/graph/variable.h"

namespace cinn::python {

// CINN's name for a variable that is an input. C++ has no need to tell the two apart.
struct Placeholder : Variable {
  explicit Placeholder(const Variable& variable) : Variable(variable) {}
};

}  // namespace cinn::python
