/// @file
/// The whole public API. Installed as <cinn/cinn.h>.
#pragma once

#include "cinn/common/error.h"
#include "cinn/frontend/compile.h"
#include "cinn/frontend/computation.h"
#include "cinn/frontend/devices.h"
#include "cinn/frontend/net_builder.h"
#include "cinn/frontend/operators.h"
#include "cinn/frontend/passes.h"
#include "cinn/frontend/saving.h"
#include "cinn/runtime/random_seed.h"
#include "cinn/runtime/threads.h"
