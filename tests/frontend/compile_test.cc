#include "cinn/frontend/compile.h"

#include "cinn/compile/driver.h"
#include "cinn/frontend/operators.h"
#include "tests/support/evaluation.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"

namespace cinn::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Tensor Pair(double first, double second) {
  return Tensor::FromScalars({kFloat32, {2}}, {first, second});
}

class FrontendTest : public testing::Test {
 protected:
  NetBuilder net_;
  Variable x_ = net_.CreateInput(kFloat32, {2}, "x");
  Variable y_ = net_.CreateInput(kFloat32, {2}, "y");
  Variable difference_ = x_ - y_;
};

TEST_F(FrontendTest, TakesInputsAndGivesOutputsInTheOrderAsked) {
  const Executable exe = Compile(net_.Build(), {y_, x_}, {difference_, x_, difference_});
  EXPECT_THAT(exe.input_names(), ElementsAre("y", "x"));
  EXPECT_THAT(
      exe.Run({Pair(1, 2), Pair(10, 20)}),
      ElementsAre(IsIdentical(Pair(9, 18)), IsIdentical(Pair(10, 20)), IsIdentical(Pair(9, 18))));
}

TEST_F(FrontendTest, OperatorsTakeNumbersOnEitherSide) {
  const Variable z = -(1 - x_ * 2) / 4 + 6 / y_ + (3 + x_) * (2 * y_ - 1) + 1;
  EXPECT_THAT(Compile(net_.Build(), {z}).Run({Pair(1, 2), Pair(2, 3)})[0],
              IsIdentical(Pair(16.25, 28.75)));
}

TEST_F(FrontendTest, AWrongArgumentIsNamed) {
  const Executable exe = Compile(net_.Build(), {difference_});
  EXPECT_THAT([&] { exe.Run({Pair(1, 2)}); }, Refuses("2 inputs (x, y)", "got 1"));
  EXPECT_THAT([&] { exe.Run({Pair(1, 2), Iota({3})}); },
              Refuses("'y'", "float32[2]", "float32[3]"));
  EXPECT_THAT([&] { exe.Run({Iota({2}, kInt32), Pair(1, 2)}); }, Refuses("'x'", "int32[2]"));
}

TEST_F(FrontendTest, RefusesTargetsThatCannotRun) {
  EXPECT_THROW(Compile(net_.Build(), {difference_}, CudaTarget(999)), TargetUnavailable);
  EXPECT_THAT([&] { Compile(net_.Build(), {difference_}, Target()); }, Refuses("target"));
}

TEST_F(FrontendTest, TheCacheIgnoresNamesButNotAttributes) {
  const auto run = [](const std::string& name, double bias) {
    NetBuilder net;
    const Variable x = net.CreateInput(kFloat32, {2}, name);
    const Variable y = net.Scale(x, 3, bias);
    const Executable exe = CompileCached(net.Build(), {x}, {y});
    EXPECT_THAT(exe.input_names(), ElementsAre(name));
    return exe.Run({Pair(1, 2)})[0];
  };
  run("first", 1);
  const int64_t compilations = CompilationCount();
  EXPECT_THAT(run("second", 1), IsIdentical(Pair(4, 7)));
  EXPECT_EQ(CompilationCount(), compilations);
  EXPECT_THAT(run("second", 2), IsIdentical(Pair(5, 8)));
}

TEST_F(FrontendTest, ExplainsEveryStageWithoutTheUsersNames) {
  const Variable odd = net_.CreateInput(kFloat32, {2}, "\"; label");
  const Variable z = net_.Relu(odd);
  for (const char* stage : {"primitives", "kernels", "ir", "llvm", "asm"}) {
    const std::string text = Explain(net_.Build(), {odd}, {z}, HostTarget(), stage);
    EXPECT_NE(text, "") << stage;
    EXPECT_THAT(text, Not(HasSubstr(odd.id()))) << stage;
  }
  EXPECT_THAT([&] { Explain(net_.Build(), {odd}, {z}, HostTarget(), "ptx"); },
              Refuses("ptx", "kernels"));
}

}  // namespace
}  // namespace cinn::test
