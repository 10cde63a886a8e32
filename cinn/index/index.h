// Index expressions: exact integers that never wrap, always held in a normal form.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace cinn {

struct Atom;

// Both ends are included.
struct Range {
  int64_t min = 0;
  int64_t max = 0;
};

// A constant plus a sum of distinct atoms with non-zero coefficients, in a fixed order. Every
// operation simplifies its result, using the ranges of the variables.
class Index {
 public:
  struct Term {
    std::shared_ptr<const Atom> atom;
    int64_t coefficient;
  };
  // Maps a variable to its replacement.
  using Substitution = std::function<Index(const Atom& variable)>;

  Index(int64_t constant = 0) : constant_(constant) {}  // NOLINT(google-explicit-constructor)
  explicit Index(const Term& term) : terms_{term} {}

  // Takes the values 0 to extent - 1.
  static Index Variable(int id, int64_t extent);

  int64_t constant() const { return constant_; }
  const std::vector<Term>& terms() const { return terms_; }
  bool is_constant() const { return terms_.empty(); }

  // Holds every value that the expression takes.
  Range range() const;
  // The number of atoms, nested ones included.
  int64_t size() const;

  bool DependsOn(int variable) const;
  // False when the variable appears inside a division, a remainder or a minimum.
  bool IsLinearIn(int variable) const;
  // The coefficient of the variable's own term; 0 if it has none.
  int64_t Stride(int variable) const;
  bool IsMultipleOf(int64_t divisor) const;

  // Replaces all variables at once.
  Index Substitute(const Substitution& replacement) const;
  Index Substitute(int variable, const Index& replacement) const;
  int64_t Evaluate(const std::function<int64_t(int variable)>& value_of) const;

  // Adds like terms and looks for nothing else. The simplifier builds on it.
  Index PlusTerms(const Index& other) const;

  friend Index operator*(Index index, int64_t factor);
  friend std::strong_ordering operator<=>(const Index& a, const Index& b);
  friend bool operator==(const Index& a, const Index& b) { return (a <=> b) == 0; }

 private:
  int64_t constant_ = 0;
  std::vector<Term> terms_;
};

struct Atom {
  enum class Kind : uint8_t { kVariable, kFloorDiv, kMod, kMin };

  Kind kind = Kind::kVariable;
  int variable = -1;  // kVariable only.
  Index operand;      // All other kinds. Never negative under kFloorDiv and kMod.
  int64_t bound = 0;  // The variable's extent, the divisor, or the minimum's other operand.
  Range range;
  int64_t size = 1;

  bool is_variable() const { return kind == Kind::kVariable; }
};

Index operator+(const Index& a, const Index& b);
Index operator-(const Index& a, const Index& b);
// Rounds toward negative infinity. The divisor is positive.
Index operator/(const Index& index, int64_t divisor);
// Between 0 and divisor - 1.
Index operator%(const Index& index, int64_t divisor);
Index Min(const Index& index, int64_t bound);
inline Index Max(const Index& index, int64_t bound) { return Min(index * -1, -bound) * -1; }

// The row-major offset of `coordinates` in a tensor of `extents`, and the reverse.
Index Flatten(std::span<const Index> coordinates, std::span<const int64_t> extents);
std::vector<Index> Unflatten(const Index& offset, std::span<const int64_t> extents);

std::string ToString(const Index& index, const std::function<std::string(int variable)>& name_of);

// Variable 3 prints as "i3".
std::ostream& operator<<(std::ostream& out, const Index& index);

}  // namespace cinn
