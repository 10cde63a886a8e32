// Builds, compiles and runs a small program in a few lines.
#pragma once

#include <vector>

#include "cinn/frontend/compile.h"
#include "cinn/frontend/net_builder.h"

namespace cinn::test {

// A NetBuilder whose inputs come with their data:
//   Evaluation net;
//   const Tensor y = net.Run(net.Relu(net.Feed(x)));
class Evaluation : public NetBuilder {
 public:
  Evaluation() : NetBuilder("test") {}

  // A run-time input, so that nothing is folded.
  Variable Feed(const Tensor& data) {
    feeds_.push_back(data);
    return CreateInput(data.dtype(), data.shape());
  }

  std::vector<Tensor> RunAll(const std::vector<Variable>& outputs) const {
    return Compile(Build(), outputs).Run(feeds_);
  }

  Tensor Run(const Variable& output) const { return RunAll({output}).front(); }

 private:
  std::vector<Tensor> feeds_;
};

}  // namespace cinn::test
