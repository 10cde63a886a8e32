// Spells out how an op computes on float16 and bfloat16.
#pragma once

#include <functional>
#include <vector>

#include "cinn/passes/rewriter.h"

namespace cinn::passes {

using Variables = std::vector<Variable>;

// Replaces the results of `instruction` by those that `compute` emits. It gets float32 in place of
// each half operand, and its results are rounded once to their dtypes.
void ReplaceWidened(Rewriter& rewriter, const Instruction& instruction,
                    const std::function<Variables(const Variables&)>& compute);

}  // namespace cinn::passes
