// The loop-nest IR: loops, and explicit vector operations on single-assignment values. Every
// decision has been made by now, so a backend only translates.
#pragma once

#include <iosfwd>
#include <optional>
#include <variant>
#include <vector>

#include "cinn/common/scalar_op.h"
#include "cinn/index/index.h"

namespace cinn::ir {

// The index variables that count a vector's lanes and a task's threads. Loops use those above.
inline constexpr int kLane = 0;
inline constexpr int kThread = 1;

inline constexpr int kMaxLanes = 64;
// Threads that can exchange values without going through memory.
inline constexpr int kWarpThreads = 32;

// Bit i is set if lane i takes part.
using LaneMask = uint64_t;
constexpr LaneMask FirstLanes(int count) { return ~LaneMask{0} >> (kMaxLanes - count); }

struct Type {
  DType dtype = kFloat32;
  int lanes = 1;

  bool operator==(const Type&) const = default;
};

// A position in Function::values.
using ValueId = int;

// The elements of a buffer at `offset`, which may depend on kLane. Other lanes than those of
// `mask` touch no memory, and load an unspecified value.
struct Address {
  int buffer;
  Index offset;
  LaneMask mask = 1;
};

// The same value in every lane.
struct Constant {
  Scalar value;
};

// An index expression as int64.
struct IndexValue {
  Index index;
};

// The operands have the result's lanes.
struct Map {
  ScalarOp op;
  std::vector<ValueId> operands;
};

// Picks lanes from `first` followed by `second`, which have one type. -1 leaves a lane unspecified.
struct Shuffle {
  ValueId first;
  ValueId second;
  std::vector<int> lanes;
};

// `stride` times an int64 value, which is a scalar or has the lanes of the load.
struct Displacement {
  ValueId value;
  int64_t stride;
};

struct Load {
  Address address;
  std::optional<Displacement> displacement;  // Added to the offset.
};

// The current content of one of Function::registers.
struct Read {
  int source;
};

// What `value` is in thread `source` of this one's warp. All threads of the task must take part.
struct Exchange {
  ValueId value;
  Index source;
};

using Expression = std::variant<Constant, IndexValue, Map, Shuffle, Load, Read, Exchange>;

struct Statement;
using Block = std::vector<Statement>;

// Defines `value` for the rest of the block.
struct Let {
  ValueId value;
  Expression expression;
};

// Defines an index variable for the rest of the block.
struct Bind {
  int variable;
  Index index;
};

struct Assign {
  int destination;  // One of Function::registers.
  ValueId value;
};

struct Store {
  Address address;
  ValueId value;
  // Bypasses the cache. The store is then of a whole vector, aligned to its size.
  bool is_streaming = false;
};

// If `condition` holds in any lane of `mask`, stores one such lane of `value` to the first element
// of `buffer`. Where several threads do so, any one of them wins.
struct Report {
  int buffer;
  ValueId condition;
  ValueId value;
  LaneMask mask;
};

// Asks for a cache line. The offset may lie outside the buffer.
struct Prefetch {
  int buffer;
  Index offset;
};

// Runs `body` with `variable` at 0 to count - 1.
struct For {
  int variable;
  Index count;
  Block body;
};

// Runs `body` if `index` is equal to, or less than, `bound`.
struct If {
  Index index;
  bool is_less;
  int64_t bound;
  Block body;
};

// Waits for all threads of the task, which then see each other's stores.
struct Barrier {};

struct Statement {
  std::variant<Let, Bind, Assign, Store, Report, Prefetch, For, If, Barrier> kind;
};

// No buffer overlaps one that is written.
struct Buffer {
  enum class Role : uint8_t {
    kInput,
    kOutput,   // May be read back.
    kScratch,  // Shared by the threads of one task, and undefined when it starts.
  };

  Role role;
  DType dtype;
  int64_t size;  // In elements.
};

// One kernel. The buffers that are not scratch are its arguments, in order.
struct Function {
  std::vector<Buffer> buffers;
  std::vector<Type> values;
  std::vector<Type> registers;
  // Its iterations are independent: they may run in any order, on any thread.
  For tasks;
  // How many threads run each task together, each with its own values and registers. 1 on a CPU.
  int threads = 1;
  // An estimate for all tasks together, from which the launcher decides how many threads to use.
  double cycles = 0;
};

std::ostream& operator<<(std::ostream& out, Type type);
std::ostream& operator<<(std::ostream& out, const Function& function);

// Throws InternalError if the function breaks a rule stated in this file.
void Verify(const Function& function);

}  // namespace cinn::ir
