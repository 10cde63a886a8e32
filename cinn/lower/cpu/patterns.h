// The loop nest of each StageSchedule::Pattern, within the task at `task`.
#pragma once

#include "cinn/lower/cpu/stage_emitter.h"

namespace cinn::lower {

// By the pattern of the emitter's schedule.
void LowerStage(const StageEmitter& emitter, const Point& task);

void LowerPointwise(const StageEmitter& emitter, const Point& task);
void LowerInnerReduction(const StageEmitter& emitter, const Point& task);
void LowerOuterReduction(const StageEmitter& emitter, const Point& task);
void LowerOuterReductionByRows(const StageEmitter& emitter, const Point& task);
void LowerTranspose(const StageEmitter& emitter, const Point& task);
void LowerContraction(const StageEmitter& emitter, const Point& task);
void LowerFilter(const StageEmitter& emitter, const Point& task);

}  // namespace cinn::lower
