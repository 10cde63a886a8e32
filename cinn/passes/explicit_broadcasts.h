// Shared by the passes that take the broadcasting out of a binary op.
#pragma once

#include "cinn/passes/rewriter.h"

namespace cinn::passes {

// Appends a binary op, with a broadcast_to for each operand that has not the result's shape.
void KeepWithExplicitBroadcasts(Rewriter& rewriter, const Instruction& binary);

}  // namespace cinn::passes
