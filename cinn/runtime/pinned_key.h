// Making several calls draw the same random numbers.
#pragma once

namespace cinn {

// Draws one key as a call does. This thread's calls then all use it, until UnpinRandomKey.
void PinRandomKey();
void UnpinRandomKey();

}  // namespace cinn
