// The device functions that generated source may call. It defines only those that it does.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace cinn::cuda_backend {

class Helpers {
 public:
  // Notes that the helper is needed, and returns its name.
  std::string_view Use(std::string_view name);

  std::string Definitions() const;

 private:
  std::set<std::string_view> used_;
};

}  // namespace cinn::cuda_backend
