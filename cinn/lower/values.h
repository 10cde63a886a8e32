// A stage's arithmetic in the IR, which is the same for every target.
#pragma once

#include "cinn/fusion/closed_kernel.h"
#include "cinn/lower/loops.h"
#include "cinn/lower/math.h"

namespace cinn::lower {

ir::Buffer::Role RoleOf(const fusion::KernelBuffer& buffer);

using Loader = std::function<ir::Value(const fusion::Access&)>;

// All the stage's values at `point`. Those that no lane changes are scalars, and those that a
// decided condition passes over are 0. `load` is not asked for gathers.
std::vector<ir::Value> EmitValues(ir::Builder& builder, const fusion::Stage& stage,
                                  const Point& point, const Loader& load, MathFeatures features);

// Both combine as a tree, which rounds less than a chain and waits less.
ir::Value CombinePairwise(ScalarOp combiner, std::vector<ir::Value> terms);
ir::Value CombineLanes(ir::Builder& builder, ScalarOp combiner, ir::Value vector);

ir::Value CombineInOrder(ScalarOp combiner, ir::Value total, const std::vector<ir::Value>& terms);

}  // namespace cinn::lower
