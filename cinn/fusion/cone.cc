#include "cinn/fusion/cone.h"

namespace cinn::fusion {

Stage ConeOf(const Stage& stage, int value) {
  std::vector<bool> is_needed(value + 1);
  is_needed[value] = true;
  for (int position = value; position >= 0; --position) {
    if (!is_needed[position]) continue;
    for (const int operand : stage.values[position].operands()) is_needed[operand] = true;
  }

  Stage cone;
  std::vector<int> positions(value + 1);
  for (int position = 0; position <= value; ++position) {
    if (!is_needed[position]) continue;
    positions[position] = static_cast<int>(cone.values.size());
    Value& copy = cone.values.emplace_back(stage.values[position]);
    for (int& operand : copy.operands()) operand = positions[operand];
  }
  return cone;
}

}  // namespace cinn::fusion
