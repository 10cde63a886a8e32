#include <cstdlib>
#include <ostream>

#include "cinn/index/index.h"

namespace cinn {
namespace {

using Namer = std::function<std::string(int variable)>;

std::string ToString(const Atom& atom, const Namer& name_of) {
  if (atom.is_variable()) return name_of(atom.variable);
  const Index& operand = atom.operand;
  const std::string text = ToString(operand, name_of);
  const std::string bound = std::to_string(atom.bound);
  if (atom.kind == Atom::Kind::kMin) return "min(" + text + ", " + bound + ")";
  const bool is_bare =
      operand.constant() == 0 && operand.size() == 1 && operand.terms().front().coefficient == 1;
  return "(" + (is_bare ? text : "(" + text + ")") +
         (atom.kind == Atom::Kind::kMod ? " % " : " / ") + bound + ")";
}

}  // namespace

std::string ToString(const Index& index, const Namer& name_of) {
  if (index.is_constant()) return std::to_string(index.constant());
  std::string text;
  for (const auto& [atom, coefficient] : index.terms()) {
    if (!text.empty()) {
      text += coefficient < 0 ? " - " : " + ";
    } else if (coefficient < 0) {
      text += '-';
    }
    if (std::abs(coefficient) != 1) text += std::to_string(std::abs(coefficient)) + "*";
    text += ToString(*atom, name_of);
  }
  if (index.constant() == 0) return text;
  return text + (index.constant() < 0 ? " - " : " + ") + std::to_string(std::abs(index.constant()));
}

std::ostream& operator<<(std::ostream& out, const Index& index) {
  return out << ToString(index, [](int variable) { return "i" + std::to_string(variable); });
}

}  // namespace cinn
