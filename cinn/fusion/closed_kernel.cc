#include "cinn/fusion/closed_kernel.h"

#include <map>
#include <ostream>

namespace cinn::fusion {

ClosedKernel Close(const Kernel& kernel, const std::vector<Buffer>& buffers) {
  using enum KernelBuffer::Role;
  ClosedKernel closed{kernel, {}};
  std::map<BufferId, BufferId> numbers;
  const auto number_of = [&](const Access& access) {
    const auto [entry, is_new] = numbers.try_emplace(access.buffer, numbers.size());
    if (is_new) {
      const Buffer& buffer = buffers[access.buffer];
      const bool is_written =
          buffer.role == Buffer::Role::kIndexFault || kernel.ResultIn(access.buffer) != nullptr;
      const auto role = is_written ? kOutput : kInput;
      closed.buffers.push_back({buffer.role == Buffer::Role::kTile ? kTile : role,
                                buffer.type.dtype, buffer.type.num_elements(), access.buffer,
                                buffer.role == Buffer::Role::kConstant});
    }
    return entry->second;
  };
  for (const Stage& stage : kernel.stages) {
    for (const Value& value : stage.values) {
      if (const auto* gather = std::get_if<Gather>(&value.kind)) number_of(gather->start);
      if (const auto* check = std::get_if<CheckedIndex>(&value.kind)) number_of(check->fault);
    }
  }
  for (Stage& stage : closed.stages) {
    stage.ForEachAccess([&](Access& access) { access.buffer = number_of(access); });
  }
  return closed;
}

std::ostream& operator<<(std::ostream& out, const ClosedKernel& kernel) {
  for (BufferId id = 0; id < kernel.buffers.size(); ++id) {
    const KernelBuffer& buffer = kernel.buffers[id];
    out << "  b" << id << ": " << buffer.dtype << "[" << buffer.size << "]"
        << (buffer.is_constant ? ", constant" : "") << (kernel.IsTile(id) ? ", tile\n" : "\n");
  }
  return out << static_cast<const Kernel&>(kernel);
}

}  // namespace cinn::fusion
