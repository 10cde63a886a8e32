#include "cinn/schedule/cpu/unrolling.h"

#include <algorithm>

namespace cinn::schedule {
namespace {

// Bounds the code of a body that handles several rows at once.
constexpr int kMaxCostOfRows = 160;

// A math function is a long chain of steps that wait for each other, and a core looks too little
// ahead to overlap iterations. With narrow vectors it takes more chains side by side to fill it.
int ChainsToOverlap(const fusion::Stage& stage, const CpuInfo& cpu) {
  if (cpu.vector_bytes >= kCacheLineBytes || !HasMathFunction(stage)) return 1;
  const int cost = stage.cost();
  return cost <= 96 ? 4 : cost <= 160 ? 2 : 1;
}

// Light bodies are unrolled to hide the loop's own work and the latency of a reduction.
int UnrollOfLightBody(const fusion::Stage& stage) {
  const int cost = stage.cost();
  if (stage.reduced.empty()) return cost <= 64 ? 2 : 1;
  return cost <= 48 ? 4 : cost <= 128 ? 2 : 1;
}

}  // namespace

bool HasMathFunction(const fusion::Stage& stage) {
  return std::ranges::any_of(stage.values, [](const fusion::Value& value) {
    const auto* map = std::get_if<fusion::Map>(&value.kind);
    return map != nullptr && IsFloat(value.dtype) && Cost(map->op) >= Cost(ScalarOp::kExp);
  });
}

int VectorUnroll(const fusion::Stage& stage, const CpuInfo& cpu) {
  return std::max(ChainsToOverlap(stage, cpu), UnrollOfLightBody(stage));
}

int MaxRowUnroll(const fusion::Stage& stage, const CpuInfo& cpu) {
  return std::max(ChainsToOverlap(stage, cpu), kMaxCostOfRows / stage.cost());
}

}  // namespace cinn::schedule
