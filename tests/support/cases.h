// Parameters for sweeps, and names for their cases.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <tuple>
#include <vector>

#include "cinn/common/dtype.h"

namespace cinn::test {

using DTypes = std::vector<DType>;

inline const DTypes kFloatDTypes = {kFloat16, kBFloat16, kFloat32, kFloat64};
inline const DTypes kIntegerDTypes = {kInt8,  kInt16,  kInt32,  kInt64,
                                      kUInt8, kUInt16, kUInt32, kUInt64};

inline DTypes Both(DTypes first, const DTypes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline const DTypes kNumberDTypes = Both(kIntegerDTypes, kFloatDTypes);
inline const DTypes kAllDTypes = Both({kBool}, kNumberDTypes);

// Names a test after its parameter: a struct with a `name`, a dtype, a count, or a tuple of those.
struct CaseName {
  template <typename Param>
  std::string operator()(const testing::TestParamInfo<Param>& info) const {
    return Of(info.param);
  }

 private:
  static std::string Of(DType dtype) { return std::string(Name(dtype)); }
  static std::string Of(int64_t count) { return std::to_string(count); }

  template <typename Case>
    requires requires(Case c) { c.name; }
  static std::string Of(const Case& c) {
    return c.name;
  }

  template <typename... Parts>
  static std::string Of(const std::tuple<Parts...>& parts) {
    return std::apply([](const Parts&... part) { return (("_" + Of(part)) + ...); }, parts)
        .substr(1);
  }
};

// Pairs each case with each of its own `dtypes`.
template <typename Case>
std::vector<std::tuple<Case, DType>> WithEachDType(const std::vector<Case>& cases) {
  std::vector<std::tuple<Case, DType>> pairs;
  for (const Case& c : cases) {
    for (const DType dtype : c.dtypes) pairs.emplace_back(c, dtype);
  }
  return pairs;
}

}  // namespace cinn::test
