// The table of all ops.
#pragma once

#include <string_view>

namespace cinn {

struct OpDef;

namespace ops {

// Throws InvalidArgument if there is no such op.
const OpDef& Find(std::string_view name);

}  // namespace ops
}  // namespace cinn
