// Makes one kernel of two.
#pragma once

#include "cinn/fusion/kernel.h"

namespace cinn::fusion {

// A kernel that does the work of `first` and then of `second`, which may read its results. It keeps
// as outer axes those along which both work on the same elements; at worst there are none. `shared`
// is a buffer that `second` reads and `first` writes or reads, by which the axes are paired.
Kernel Merge(Kernel first, Kernel second, BufferId shared);

}  // namespace cinn::fusion
