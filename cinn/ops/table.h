// The table of all ops.
#pragma once

#include <string_view>
#include <vector>

namespace cinn {

struct OpDef;

namespace ops {

// Throws InvalidArgument if there is no such op.
const OpDef& Find(std::string_view name);

// In alphabetical order.
std::vector<std::string_view> Names();

}  // namespace ops
}  // namespace cinn
