// Loads and stores a vector whose lanes may lie anywhere, by the cheapest means that fits.
#pragma once

#include "cinn/lower/loops.h"
#include "cinn/schedule/cpu/cpu_info.h"

namespace cinn::lower {

// A scalar if all active lanes read one element.
ir::Value Load(ir::Builder& builder, const fusion::Access& access, const Point& point,
               const schedule::CpuInfo& cpu);

// `value` may be a scalar.
void Store(ir::Builder& builder, const fusion::Access& access, const Point& point, ir::Value value,
           const schedule::CpuInfo& cpu, bool may_stream = false);

}  // namespace cinn::lower
