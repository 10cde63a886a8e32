#pragma once

#include <map>
#include <string>

#include "cinn/runtime/tensor.h"

namespace cinn::python {

// Where build_and_get_output leaves the tensors that it was fed and that it fetched.
struct Scope {
  std::map<std::string, Tensor> tensors;
};

}  // namespace cinn::python
