#include "cinn/fusion/parts.h"

#include "cinn/common/arithmetic.h"
#include "cinn/runtime/memory_pool.h"

namespace cinn::fusion {

void AddressParts(KernelGraph& graph) {
  for (KernelNode& node : graph.nodes) {
    if (!node.writes_a_part) continue;
    Result& result = node.kernel.stages.front().results.front();
    auto& [buffer, offset] = result.destination;
    const int64_t start = RoundDown(offset.range().min, kBufferAlignment / SizeOf(result.dtype));
    offset = offset - start;
    const TensorType span{result.dtype, {offset.range().max + 1}};
    buffer = graph.Add({Buffer::Role::kPart, span, buffer, start * SizeOf(result.dtype)});
  }
}

}  // namespace cinn::fusion
