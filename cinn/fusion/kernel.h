// A kernel is shared outer axes plus ordered stages:
//
//   for each point of `outer`:          (independent of each other)
//     for each stage, in order:
//       for each point of `inner`, and within it each point of `reduced`:
//         compute `values`; store each result, or combine it over `reduced` and store that
//
// A stage reads only what earlier stages wrote at the same outer point, or earlier kernels wrote.
#pragma once

#include <functional>
#include <iosfwd>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "cinn/common/scalar_op.h"
#include "cinn/index/index.h"

namespace cinn::fusion {

using BufferId = int;

// A loop. Indices refer to it as the variable `id`.
struct Axis {
  int id;
  int64_t extent;
  // The trip count. It is `extent`, except in the last piece of an axis that was cut unevenly.
  Index count = extent;
  // If so, the count may be any from 1 up, and the loop must go one point at a time.
  bool is_ragged = false;

  Index variable() const { return Index::Variable(id, extent); }
};

// The elements of `buffer` at a row-major offset.
struct Access {
  BufferId buffer;
  Index offset;

  bool operator==(const Access&) const = default;
};

struct TypedAccess : Access {
  DType dtype;
  bool is_store;
  bool is_gathered = false;  // If so, the offset lacks the part that comes from data.
};

// `op` on earlier values of the same stage.
struct Map {
  ScalarOp op;
  std::vector<int> operands;

  bool operator==(const Map&) const = default;
};

// Whether `index` is negative. Lowering may cut loops where that changes.
struct Condition {
  Index index;

  bool operator==(const Condition&) const = default;
};

// The int64 value `index` as a position in [0, extent). If it is none, it is stored to `fault` and
// the result is 0.
struct CheckedIndex {
  int index;
  int64_t extent;
  bool counts_from_end;
  Access fault;

  bool operator==(const CheckedIndex&) const = default;
};

// The element that lies `stride` times the int64 value `index` past `start`. No stage of the same
// kernel writes the buffer.
struct Gather {
  Access start;
  int index;
  int64_t stride;

  bool operator==(const Gather&) const = default;
};

// A constant, an index as int64, a load or a computation.
struct Value {
  std::variant<Scalar, Index, Access, Map, Condition, CheckedIndex, Gather> kind;
  DType dtype;

  // The positions of the earlier values that it uses.
  std::span<const int> operands() const;
  std::span<int> operands();

  bool operator==(const Value&) const = default;
};

struct Result {
  int value;
  // Linear in the axes, and different for every point that stores.
  Access destination;
  // The destination's. It differs from the value's only in partial sums, which are wider.
  DType dtype;
  std::optional<ScalarOp> combiner;
  // The terms at which this is not negative may be left out, but for the first term.
  std::optional<Index> cutoff;
};

struct Stage {
  std::vector<Axis> inner;
  std::vector<Axis> reduced;
  std::vector<Value> values;
  std::vector<Result> results;
  // If so, its one result sums the products of two values, each of which serves several sums. A
  // product need not be rounded before it is added.
  bool is_contraction = false;
  // If so, its one result sums the products of overlapping windows of cells with weights, which are
  // the second factor. Here too a product need not be rounded.
  bool is_filter = false;
  // A contraction's term is zero unless all of these are negative, and may then be left out.
  std::vector<Index> term_conditions;
  // The value that has the keys, if it gives the scores of a long attention. The axes that only the
  // queries have must then stay outer ones.
  std::optional<int> keys;
  // If so, terms are combined one by one in the order of `reduced`, and in their own dtype.
  bool is_ordered = false;
  // If so, it is the first stage, and fills the same tile at every outer point. The scheduler
  // narrows it to what the next stage reads.
  bool is_on_demand = false;

  bool fuses_products() const { return is_contraction || is_filter; }
  // The inner axes, then the reduced ones.
  std::vector<Axis> loops() const;
  // With the starts of gathers.
  std::vector<Access> loads() const;
  // The stores, then the loads.
  std::vector<TypedAccess> accesses() const;
  const Result* ResultIn(BufferId buffer) const;
  // Whether the value at position `value` changes along `axis`.
  bool Varies(int value, int axis) const;
  // The same for every value.
  std::vector<bool> VaryingValues(int axis) const;
  // If so, `axis` must stay outside the loop that has that count.
  bool HasCountThatDependsOn(int axis) const;
  int num_conditions() const;
  // About how many instructions one point takes.
  int cost() const;

  // Returns the position of `value`, which is appended unless the stage has it already.
  int Intern(Value value);
  // The same for all the values of another stage. A load from one of this stage's results becomes
  // the value that is stored there.
  std::vector<int> InternAll(std::vector<Value> others);

  // Also visits the faults of index checks.
  void ForEachAccess(const std::function<void(Access&)>& visit);
  void ForEachIndex(const std::function<void(Index&)>& visit);
};

// Axes are listed outermost first.
struct Kernel {
  std::vector<Axis> outer;
  std::vector<Stage> stages;
  int next_axis = 0;  // Greater than every id in use.

  Axis NewAxis(int64_t extent) { return {next_axis++, extent}; }
  int cost() const;
  // The cost at all points together.
  double work() const;
  bool has_contraction() const;
  bool Loads(BufferId buffer) const;
  const Result* ResultIn(BufferId buffer) const;
};

// Bounds a kernel's cost, and with it the compile time and the pressure on registers.
inline constexpr int kMaxKernelCost = 512;
// Bounds a stage's conditions, each of which adds copies of its code.
inline constexpr int kMaxConditions = 16;
// What a load or a store counts for. Many streams at once defeat the prefetchers.
inline constexpr int kAccessCost = 4;

// The dtype in which a long reduction keeps its running result, so that it does not drift.
DType WideAccumulatorType(ScalarOp combiner, DType dtype);

int64_t NumPoints(std::span<const Axis> axes);
// The number of points of those `axes` that move `offset`.
int64_t PointsTouched(const Index& offset, std::span<const Axis> axes);
// The same, but a gather may move with any axis.
int64_t PointsTouched(const TypedAccess& access, std::span<const Axis> axes);
// Counts the points in row-major order.
Index PointNumber(std::span<const Axis> axes);
const Axis* FindAxis(std::span<const Axis> axes, int id);
std::vector<Axis> Joined(std::vector<Axis> axes, const std::vector<Axis>& more);
std::vector<Axis> Without(std::vector<Axis> axes, int id);

std::ostream& operator<<(std::ostream& out, const Kernel& kernel);

}  // namespace cinn::fusion
