// A thread's loads and stores, in global memory, shared memory or its own registers, and the
// barriers that they need.
#pragma once

#include <map>
#include <set>

#include "cinn/lower/gpu/thread.h"

namespace cinn::lower::gpu {

class Memory {
 public:
  // Declares the kernel's buffers.
  explicit Memory(const Thread& thread);

  // Waits for the block if the stage reads what other threads wrote since the last barrier.
  void BeginStage(const fusion::Stage& stage);
  // Waits for the block if it uses shared memory, which its next task will overwrite.
  void EndTask() const;

  // A scalar if all lanes read one element.
  ir::Value Load(const fusion::Access& access, const Piece& piece);
  void Store(const fusion::Access& access, const Piece& piece, ir::Value value);
  // For a result that all members have, and one stores.
  void StoreOnce(const fusion::Access& access, const Point& point, ir::Value value);

  // Combines a value of all members of the group, in a fixed order. Each gets the result.
  ir::Value CombineMembers(ScalarOp combiner, ir::Value value);

 private:
  ir::Address AddressOf(const fusion::Access& access, const Point& point) const;
  std::pair<int, Index> KeyOf(const fusion::Access& access, const Piece& piece) const;
  ir::Value CombineWarps(ScalarOp combiner, ir::Value value);

  const Thread& thread_;
  ir::Builder& builder_;
  const schedule::gpu::Schedule& schedule_;
  std::vector<int> buffers_;  // The IR's for each of the kernel's.
  std::map<std::pair<int, Index>, ir::Value> held_;
  std::set<fusion::BufferId> unsynchronized_;
  std::map<DType, int> warp_results_;
  bool has_shared_tiles_ = false;
};

}  // namespace cinn::lower::gpu
