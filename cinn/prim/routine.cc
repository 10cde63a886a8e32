#include "cinn/prim/routine.h"

#include <string>

#include "cinn/common/text.h"

namespace cinn::prim {
namespace {

const char* Word(bool applies, const char* word) { return applies ? word : ""; }

std::string Describe(const Sort& sort) {
  return Cat("sort", Word(sort.is_descending, " descending"));
}

std::string Describe(const ArgSort& sort) {
  return Cat("argsort", Word(sort.is_descending, " descending"));
}

std::string Describe(const RunningSum& sum) {
  return Cat("running sum", Word(sum.is_exclusive, " exclusive"),
             Word(sum.is_reversed, " reversed"));
}

std::string Describe(const Scatter& scatter) {
  return Cat("scatter", Word(scatter.adds, " adding"));
}

std::string Describe(const Cholesky& cholesky) {
  return Cat("cholesky", Word(cholesky.is_upper, " upper"));
}

std::string Describe(const TriangularSolve& solve) {
  return Cat("triangular solve", Word(!solve.is_left_side, " right"),
             Word(solve.is_upper, " upper"), Word(solve.is_transposed, " transposed"),
             Word(solve.has_unit_diagonal, " unit"));
}

}  // namespace

bool Call::updates_in_place() const {
  return std::holds_alternative<Scatter>(routine) || std::holds_alternative<Cholesky>(routine) ||
         std::holds_alternative<TriangularSolve>(routine);
}

std::ostream& operator<<(std::ostream& out, const Call& call) {
  return out << std::visit([](const auto& routine) { return Describe(routine); }, call.routine)
             << " (" << Join(call.operands) << ") -> " << call.result;
}

}  // namespace cinn::prim
