// CINN's pass names, and what each of them does here.
#pragma once

#include <string>
#include <vector>

#include "cinn/passes/passes.h"

namespace cinn::passes {

// The three parts of what an empty list of names stands for. The second ends with the third.
std::vector<std::string> DefaultProgramPassNames();
std::vector<std::string> DefaultGraphPassNames();
std::vector<std::string> FusionPassNames();

class Pipeline {
 public:
  // An empty list selects the default passes. Throws InvalidArgument for an unknown name.
  explicit Pipeline(const std::vector<std::string>& names);

  // Runs the passes that rewrite a program, in the order of their names.
  Program Rewrite(Program program, const Fetched& fetched) const;

  bool fuses() const { return fuses_; }

 private:
  std::vector<Program (*)(const Program&, const Fetched&)> rewrites_;
  bool fuses_ = false;
};

}  // namespace cinn::passes
