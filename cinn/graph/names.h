// The names that users give. They are labels only, and may hold any bytes.
#pragma once

#include <string_view>

#include "cinn/common/error.h"
#include "cinn/common/limits.h"
#include "cinn/common/text.h"

namespace cinn {

inline void CheckNameLength(std::string_view method, std::string_view argument,
                            std::string_view name) {
  if (name.size() <= kMaxNameBytes) return;
  throw InvalidArgument(Cat(method, ": argument '", argument, "' has ", name.size(),
                            " bytes, and a name may have ", kMaxNameBytes));
}

}  // namespace cinn
