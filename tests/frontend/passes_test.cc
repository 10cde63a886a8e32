#include "cinn/frontend/passes.h"

#include "cinn/common/error.h"
#include "cinn/frontend/compile.h"
#include "cinn/frontend/computation.h"
#include "cinn/frontend/net_builder.h"
#include "tests/support/matchers.h"

namespace cinn::test {
namespace {

using testing::ElementsAre;

Tensor Pair(double first, double second) {
  return Tensor::FromScalars({kFloat32, {2}}, {first, second});
}

class PassesTest : public testing::Test {
 protected:
  NetBuilder net_;
  Variable x_ = net_.CreateInput(kFloat32, {2}, "x");
  Variable result_ = net_.Identity(net_.Abs(net_.Scale(x_, 2)));
};

TEST_F(PassesTest, RewrittenProgramTakesTheOriginalVariables) {
  Program program = net_.Build();
  EXPECT_EQ(ApplyPasses(program, {result_}, HostTarget(), {"RemoveIdentity"}), 2);
  EXPECT_EQ(ApplyPasses(program, {result_}, HostTarget()), 1);
  EXPECT_THAT(Compile(program, {x_}, {result_}).Run({Pair(1, -2)})[0], IsIdentical(Pair(2, 4)));
}

TEST_F(PassesTest, RefusalLeavesTheProgramAsItWas) {
  Program program = net_.Build();
  EXPECT_THROW(ApplyPasses(program, {Variable("stranger")}, HostTarget()), InvalidArgument);
  EXPECT_THROW(ApplyPasses(program, {result_}, HostTarget(), {"RemoveIdentity", "Absent"}),
               InvalidArgument);
  EXPECT_EQ(program.size(), 3);
}

TEST_F(PassesTest, ComputationReadsAndWritesItsOwnTensors) {
  const Computation computation = Computation::BuildAndCompile(HostTarget(), net_);
  EXPECT_THAT(computation.GetAllTensorNames(), ElementsAre(result_.id(), "x"));
  const Tensor result = computation.GetTensor(result_.id());
  computation.GetTensor("x").Set(1, -3);
  computation.Execute();
  EXPECT_THAT(result, IsIdentical(Pair(0, 6)));
}

}  // namespace
}  // namespace cinn::test
