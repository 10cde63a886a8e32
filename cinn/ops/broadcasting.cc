#include "cinn/ops/broadcasting.h"

#include <cstdlib>

namespace cinn::ops {

Alignment Align(const OpCall& op, int x, int y, int64_t axis) {
  const int64_t spare = std::abs(op.Type(x).rank() - op.Type(y).rank());
  if (axis < -1 || axis > spare) {
    throw op.Error("axis", "must be from -1 to ", spare, ", the difference in rank between ",
                   op.Type(x), " and ", op.Type(y), ", got ", axis);
  }

  Alignment aligned{op.Type(x).shape, op.Type(y).shape};
  Shape& shorter = aligned.x.size() < aligned.y.size() ? aligned.x : aligned.y;
  const int64_t leading = axis == -1 ? spare : axis;
  shorter.insert(shorter.begin(), leading, 1);
  shorter.insert(shorter.end(), spare - leading, 1);

  for (size_t i = 0; i < aligned.x.size(); ++i) {
    if (aligned.x[i] != aligned.y[i] && aligned.x[i] != 1 && aligned.y[i] != 1) {
      throw op.Error(op.OperandName(y), "is ", op.Type(y), ", which does not broadcast with '",
                     op.OperandName(x), "', ", op.Type(x),
                     axis == -1 ? "" : Cat(", at axis ", axis));
    }
    aligned.result.push_back(aligned.x[i] == 1 ? aligned.y[i] : aligned.x[i]);
  }
  return aligned;
}

}  // namespace cinn::ops
