// The batch norms in simpler ops, step for step as cinn/ops/normalization.cc computes them.
#pragma once

#include "cinn/graph/op_call.h"
#include "cinn/passes/widening.h"

namespace cinn::passes {

Variables ExpandBatchNorm(Rewriter& rewriter, const OpCall& op, const Variables& in);
Variables ExpandBatchNormGrad(Rewriter& rewriter, const OpCall& op, const Variables& in);

}  // namespace cinn::passes
