// From a program to the bytes of its file.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cinn/graph/program.h"

namespace cinn::saving {

// Takes the next bytes.
using Sink = std::function<void(std::string_view)>;

// A program as it was when this was made. It shares the program's constants, and copies none.
class Encoding {
 public:
  // Throws InvalidArgument for a program that could not be read back, which only C++ can make: one
  // with a name that is not UTF-8, or with two inputs of one name.
  explicit Encoding(const Program& program);

  // The number of bytes.
  int64_t size() const;

  void WriteTo(const Sink& sink) const;

 private:
  // In the order in which they are written.
  std::string tensor_types_;
  std::vector<Tensor> tensors_;
  std::string graph_;
};

}  // namespace cinn::saving
