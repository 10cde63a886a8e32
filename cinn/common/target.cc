#include "cinn/common/target.h"

#include "cinn/common/text.h"

namespace cinn {

std::string ToString(const Target& target) {
  return target.is_cuda() ? Cat("cuda:", target.device) : "host";
}

}  // namespace cinn
