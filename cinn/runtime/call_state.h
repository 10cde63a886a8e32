// The few words through which one call's kernels and the host talk to each other.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace cinn {

struct ExecutionPlan;

// A place in a program where indices come from a tensor. Its texts are static.
struct IndexCheck {
  std::string_view op;
  std::string_view argument;
  int64_t extent;  // Of the axis that they index; at least 1.
};

// The first word is the key of the call's unseeded random ops. Each of the plan's index checks has
// a word after it, which is 0 until a kernel stores there an index that is out of range.
class CallState {
 public:
  static constexpr int kRandomKeyWord = 0;
  static constexpr int kFirstCheckWord = 1;

  // Has no words if the plan needs none.
  explicit CallState(const ExecutionPlan& plan);

  void* data() { return words_.data(); }
  int64_t bytes() const { return static_cast<int64_t>(words_.size() * sizeof(int64_t)); }

  // Throws IndexOutOfRange for the first check that failed.
  void CheckIndices() const;

 private:
  const ExecutionPlan& plan_;
  std::vector<int64_t> words_;
};

// Follows from the global seed if there is one.
uint64_t NextRandomKey();

}  // namespace cinn
