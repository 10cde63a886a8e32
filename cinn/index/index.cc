// The normal form and the questions asked of it. The rewrites are in simplify.cc.
#include "cinn/index/index.h"

#include <algorithm>

#include "cinn/common/arithmetic.h"

namespace cinn {
namespace {

using Kind = Atom::Kind;

std::strong_ordering Compare(const Atom& a, const Atom& b) {
  if (&a == &b) return std::strong_ordering::equal;
  const auto head = std::tie(a.kind, a.variable, a.bound) <=> std::tie(b.kind, b.variable, b.bound);
  return head != 0 ? head : a.operand <=> b.operand;
}

bool IsRemainder(const Index::Term& term) { return term.atom->kind == Kind::kMod; }

// Keeps `terms` in normal form.
void AddTerm(std::vector<Index::Term>& terms, Index::Term added) {
  const auto place = std::ranges::partition_point(
      terms, [&](const Index::Term& term) { return Compare(*term.atom, *added.atom) < 0; });
  if (place == terms.end() || Compare(*place->atom, *added.atom) != 0) {
    terms.insert(place, std::move(added));
    return;
  }
  place->coefficient += added.coefficient;
  if (place->coefficient == 0) terms.erase(place);
}

}  // namespace

Index Index::Variable(int id, int64_t extent) {
  if (extent <= 1) return 0;
  Atom atom{.variable = id, .bound = extent, .range = {0, extent - 1}};
  return Index(Term{std::make_shared<const Atom>(std::move(atom)), 1});
}

Range Index::range() const {
  Range sum{constant_, constant_};
  for (const auto& [atom, coefficient] : terms_) {
    sum.min += coefficient * (coefficient > 0 ? atom->range.min : atom->range.max);
    sum.max += coefficient * (coefficient > 0 ? atom->range.max : atom->range.min);
  }
  return sum;
}

int64_t Index::size() const {
  int64_t sum = 0;
  for (const Term& term : terms_) sum += term.atom->size;
  return sum;
}

bool Index::DependsOn(int variable) const { return Stride(variable) != 0 || !IsLinearIn(variable); }

bool Index::IsLinearIn(int variable) const {
  return std::ranges::none_of(terms_, [&](const Term& term) {
    return !term.atom->is_variable() && term.atom->operand.DependsOn(variable);
  });
}

int64_t Index::Stride(int variable) const {
  for (const auto& [atom, coefficient] : terms_) {
    if (atom->is_variable() && atom->variable == variable) return coefficient;
  }
  return 0;
}

bool Index::IsMultipleOf(int64_t divisor) const {
  return constant_ % divisor == 0 && std::ranges::all_of(terms_, [&](const Term& term) {
           return term.coefficient % divisor == 0;
         });
}

Index Index::Substitute(const Substitution& replacement) const {
  const auto substitute = [&](const Term& term) {
    const Atom& atom = *term.atom;
    if (atom.is_variable()) return replacement(atom);
    const Index operand = atom.operand.Substitute(replacement);
    if (operand == atom.operand) return Index(Term{term.atom, 1});
    if (atom.kind == Kind::kMin) return Min(operand, atom.bound);
    return atom.kind == Kind::kMod ? operand % atom.bound : operand / atom.bound;
  };
  Index sum(constant_);
  sum.terms_.reserve(terms_.size());
  for (const Term& term : terms_) {
    Index part = substitute(term) * term.coefficient;
    sum.constant_ += part.constant_;
    for (Term& added : part.terms_) AddTerm(sum.terms_, std::move(added));
  }
  // Adding looks for remainders that join up.
  if (std::ranges::any_of(sum.terms_, IsRemainder)) return sum + 0;
  return sum;
}

Index Index::Substitute(int variable, const Index& replacement) const {
  if (!DependsOn(variable)) return *this;
  if (IsLinearIn(variable)) {
    Index rest = *this;
    std::erase_if(rest.terms_, [&](const Term& term) {
      return term.atom->is_variable() && term.atom->variable == variable;
    });
    return rest + replacement * Stride(variable);
  }
  return Substitute([&](const Atom& atom) {
    return atom.variable == variable ? replacement : Variable(atom.variable, atom.bound);
  });
}

int64_t Index::Evaluate(const std::function<int64_t(int)>& value_of) const {
  const auto evaluate = [&](const Atom& atom) {
    if (atom.is_variable()) return value_of(atom.variable);
    const int64_t operand = atom.operand.Evaluate(value_of);
    if (atom.kind == Kind::kMin) return std::min(operand, atom.bound);
    const int64_t quotient = FloorDiv(operand, atom.bound);
    return atom.kind == Kind::kMod ? operand - quotient * atom.bound : quotient;
  };
  int64_t sum = constant_;
  for (const auto& [atom, coefficient] : terms_) sum += coefficient * evaluate(*atom);
  return sum;
}

Index Index::PlusTerms(const Index& other) const {
  Index sum(constant_ + other.constant_);
  sum.terms_.reserve(terms_.size() + other.terms_.size());
  auto left = terms_.begin();
  auto right = other.terms_.begin();
  while (left != terms_.end() && right != other.terms_.end()) {
    const auto order = Compare(*left->atom, *right->atom);
    if (order != 0) {
      sum.terms_.push_back(order < 0 ? *left++ : *right++);
      continue;
    }
    const int64_t coefficient = left->coefficient + right->coefficient;
    if (coefficient != 0) sum.terms_.push_back({left->atom, coefficient});
    ++left;
    ++right;
  }
  sum.terms_.insert(sum.terms_.end(), left, terms_.end());
  sum.terms_.insert(sum.terms_.end(), right, other.terms_.end());
  return sum;
}

Index operator*(Index index, int64_t factor) {
  if (factor == 0) return 0;
  index.constant_ *= factor;
  for (Index::Term& term : index.terms_) term.coefficient *= factor;
  return index;
}

std::strong_ordering operator<=>(const Index& a, const Index& b) {
  if (a.constant_ != b.constant_) return a.constant_ <=> b.constant_;
  return std::lexicographical_compare_three_way(
      a.terms_.begin(), a.terms_.end(), b.terms_.begin(), b.terms_.end(),
      [](const Index::Term& x, const Index::Term& y) {
        return x.coefficient != y.coefficient ? x.coefficient <=> y.coefficient
                                              : Compare(*x.atom, *y.atom);
      });
}

Index Flatten(std::span<const Index> coordinates, std::span<const int64_t> extents) {
  Index offset;
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    offset = offset * extents[axis] + coordinates[axis];
  }
  return offset;
}

std::vector<Index> Unflatten(const Index& offset, std::span<const int64_t> extents) {
  std::vector<Index> coordinates(extents.size());
  int64_t stride = 1;
  for (size_t axis = extents.size(); axis-- > 0;) {
    coordinates[axis] = offset / stride % extents[axis];
    stride *= extents[axis];
  }
  return coordinates;
}

}  // namespace cinn
