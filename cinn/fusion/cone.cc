#include "cinn/fusion/cone.h"

namespace cinn::fusion {

Stage ConeOf(const Stage& stage, int value) {
  std::vector<bool> is_needed(value + 1);
  is_needed[value] = true;
  for (int position = value; position >= 0; --position) {
    const auto* map = std::get_if<Map>(&stage.values[position].kind);
    if (!is_needed[position] || map == nullptr) continue;
    for (const int operand : map->operands) is_needed[operand] = true;
  }

  Stage cone;
  std::vector<int> positions(value + 1);
  for (int position = 0; position <= value; ++position) {
    if (!is_needed[position]) continue;
    positions[position] = static_cast<int>(cone.values.size());
    Value& copy = cone.values.emplace_back(stage.values[position]);
    if (auto* map = std::get_if<Map>(&copy.kind)) {
      for (int& operand : map->operands) operand = positions[operand];
    }
  }
  return cone;
}

}  // namespace cinn::fusion
