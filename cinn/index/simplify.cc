// The rewrites behind +, /, % and Min. Each rule reads "before => after".
#include <algorithm>
#include <numeric>
#include <optional>

#include "cinn/common/arithmetic.h"
#include "cinn/index/index.h"

namespace cinn {
namespace {

using Kind = Atom::Kind;
using Term = Index::Term;

Index MakeAtom(Kind kind, const Index& operand, int64_t bound, Range range) {
  Atom atom{
      .kind = kind, .operand = operand, .bound = bound, .range = range, .size = operand.size() + 1};
  return Index(Term{std::make_shared<const Atom>(std::move(atom)), 1});
}

// index = divisor * quotient + rest, where the least value of rest is in [0, divisor).
struct Division {
  Index quotient;
  Index rest;
};

// Of the index without the terms that are multiples of `divisor`.
Range RangeOfRest(const Index& index, int64_t divisor) {
  Range sum{index.constant(), index.constant()};
  for (const auto& [atom, coefficient] : index.terms()) {
    if (coefficient % divisor == 0) continue;
    sum.min += coefficient * (coefficient > 0 ? atom->range.min : atom->range.max);
    sum.max += coefficient * (coefficient > 0 ? atom->range.max : atom->range.min);
  }
  return sum;
}

Division TakeOutMultiples(const Index& index, int64_t divisor) {
  Index quotient = FloorDiv(RangeOfRest(index, divisor).min, divisor);
  for (const auto& [atom, coefficient] : index.terms()) {
    if (coefficient % divisor != 0) continue;
    quotient = quotient.PlusTerms(Index(Term{atom, coefficient / divisor}));
  }
  Index rest = index.PlusTerms(quotient * -divisor);
  return {std::move(quotient), std::move(rest)};
}

// index = factor * high + low, where factor divides the divisor and low is in [0, factor).
struct Digits {
  int64_t factor;
  Index high;
  Index low;
};

std::optional<Digits> FindDigits(const Index& index, int64_t divisor) {
  int64_t common = divisor;
  for (const Term& term : index.terms()) common = std::gcd(common, term.coefficient);
  for (const Term& term : index.terms()) {
    for (const int64_t factor : {std::gcd(divisor, term.coefficient), common}) {
      if (factor == 1) continue;
      const Range low = RangeOfRest(index, factor);
      if (FloorDiv(low.min, factor) != FloorDiv(low.max, factor)) continue;
      Division parts = TakeOutMultiples(index, factor);
      return Digits{factor, std::move(parts.quotient), std::move(parts.rest)};
    }
  }
  return std::nullopt;
}

// The atom of an index that is that one atom plus a constant.
const Atom* SoleAtom(const Index& index, Kind kind) {
  if (index.terms().size() != 1) return nullptr;
  const Term& term = index.terms().front();
  return term.coefficient == 1 && term.atom->kind == kind ? term.atom.get() : nullptr;
}

// `index` is the rest of a Division.
Index DivideRest(const Index& index, int64_t divisor) {
  const Range range = index.range();
  if (range.max < divisor) return 0;
  // (f*high + low) / (f*c) => high / c
  if (const auto digits = FindDigits(index, divisor)) {
    return digits->high / (divisor / digits->factor);
  }
  // (a/b + k) / c => (a + k*b) / (b*c)
  if (const Atom* inner = SoleAtom(index, Kind::kFloorDiv)) {
    return inner->operand.PlusTerms(index.constant() * inner->bound) / (inner->bound * divisor);
  }
  // (a % (b*c)) / c => (a / c) % b
  const Atom* inner = SoleAtom(index, Kind::kMod);
  if (inner != nullptr && index.constant() == 0 && inner->bound % divisor == 0) {
    return inner->operand / divisor % (inner->bound / divisor);
  }
  return MakeAtom(Kind::kFloorDiv, index, divisor, {0, range.max / divisor});
}

// k*(a % c) + k*c*(a / c) => k*a. `sum` holds the term `remainder`.
std::optional<Index> JoinWithQuotient(const Index& sum, const Term& remainder) {
  const Atom& mod = *remainder.atom;
  const Index expanded = mod.operand.PlusTerms(mod.operand / mod.bound * -mod.bound);
  Index joined = sum.PlusTerms(Index(remainder) * -1).PlusTerms(expanded * remainder.coefficient);
  if (joined.size() < sum.size()) return joined;
  return std::nullopt;
}

// k*(a % c) + k*c*(b % d) => k*((c*b + a % c) % (c*d)), where c*b + a % c itself joins up.
std::optional<Index> JoinWithNextDigit(const Index& sum, const Term& low) {
  const int64_t base = low.atom->bound;
  for (const Term& high : sum.terms()) {
    if (high.atom->kind != Kind::kMod || high.coefficient != low.coefficient * base) continue;
    const Term unit{low.atom, 1};
    const auto whole = JoinWithQuotient((high.atom->operand * base).PlusTerms(Index(unit)), unit);
    if (!whole) continue;
    Index joined = sum.PlusTerms(Index(low).PlusTerms(Index(high)) * -1)
                       .PlusTerms(*whole % (base * high.atom->bound) * low.coefficient);
    if (joined.size() < sum.size()) return joined;
  }
  return std::nullopt;
}

std::optional<Index> JoinDigits(const Index& sum) {
  if (sum.terms().size() < 2) return std::nullopt;
  for (const Term& term : sum.terms()) {
    if (term.atom->kind != Kind::kMod) continue;
    if (auto joined = JoinWithQuotient(sum, term)) return joined;
    if (auto joined = JoinWithNextDigit(sum, term)) return joined;
  }
  return std::nullopt;
}

}  // namespace

Index operator+(const Index& a, const Index& b) {
  Index sum = a.PlusTerms(b);
  while (auto joined = JoinDigits(sum)) sum = std::move(*joined);
  return sum;
}

Index operator-(const Index& a, const Index& b) { return a + b * -1; }

Index operator/(const Index& index, int64_t divisor) {
  if (divisor == 1) return index;
  // (c*a + b) / c => a + b / c
  const Division parts = TakeOutMultiples(index, divisor);
  return parts.quotient.PlusTerms(DivideRest(parts.rest, divisor));
}

Index operator%(const Index& index, int64_t divisor) {
  // (c*a + b) % c => b % c
  Index rest = TakeOutMultiples(index, divisor).rest;
  if (rest.range().max < divisor) return rest;
  // (f*high + low) % (f*c) => f*(high % c) + low
  if (const auto digits = FindDigits(rest, divisor)) {
    return (digits->high % (divisor / digits->factor) * digits->factor).PlusTerms(digits->low);
  }
  // (k*(a % (b*c)) + d) % c => (k*a + d) % c
  for (const Term& term : rest.terms()) {
    if (term.atom->kind != Kind::kMod || term.atom->bound % divisor != 0) continue;
    return rest.PlusTerms(Index(term) * -1).PlusTerms(term.atom->operand * term.coefficient) %
           divisor;
  }
  return MakeAtom(Kind::kMod, rest, divisor, {0, divisor - 1});
}

Index Min(const Index& index, int64_t bound) {
  const Range range = index.range();
  if (range.max <= bound) return index;
  if (range.min >= bound) return bound;
  return MakeAtom(Kind::kMin, index, bound, {range.min, bound});
}

}  // namespace cinn
