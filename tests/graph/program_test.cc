#include "cinn/graph/program.h"

#include "cinn/common/text.h"
#include "cinn/frontend/net_builder.h"
#include "tests/support/matchers.h"

namespace cinn::test {
namespace {

using testing::ElementsAre;

class ProgramTest : public testing::Test {
 protected:
  ProgramTest() { ResetNameId(); }

  NetBuilder net_{"net"};
  Variable x_ = net_.CreateInput(kFloat32, {2, 3}, "x");
};

TEST_F(ProgramTest, PrintsOneLineForEachCall) {
  net_.ReduceSum(net_.Relu(x_), {-1});
  net_.Constant(Tensor::FromScalars({kInt8, {9}}, {1, 2, 3, 4, 5, 6, 7, 8, 9}), "c");
  EXPECT_EQ(Cat(net_.Build()),
            "x: float32[2, 3] = input\n"
            "var_0: float32[2, 3] = relu(x)\n"
            "var_1: float32[2] = reduce_sum(var_0, axis=[-1], keepdim=false)\n"
            "c: int8[9] = constant(value=[1, 2, 3, 4, 5, 6, 7, 8, ...])\n");
}

TEST_F(ProgramTest, GeneratedIdsAvoidTheUsersNames) {
  net_.CreateInput(kFloat32, {}, "var_0");
  EXPECT_NE(net_.Relu(x_).id(), "var_0");
}

TEST_F(ProgramTest, NeedsAnInstruction) {
  EXPECT_THAT([&] { net_.Build(); }, Refuses("no instruction"));
  net_.Relu(x_);
  EXPECT_THAT([&] { net_.Build()[1]; }, Refuses("no instruction 1"));
}

TEST_F(ProgramTest, ATypeIsFixedOnceRecorded) {
  Variable free("free");
  free.set_type({kInt8, {4}});
  EXPECT_THAT([&] { free.set_type({kInt8, {-4}}); }, Refuses("'free'", "negative"));
  EXPECT_EQ(net_.CreateInput(free), free);
  EXPECT_EQ(net_.Abs(free).type(), (TensorType{kInt8, {4}}));
  EXPECT_THAT([&] { free.set_type({kInt8, {5}}); }, Refuses("'free'", "int8[4]", "int8[5]"));
}

TEST_F(ProgramTest, AttributesChangeOnlyWithinTheTypeRule) {
  net_.ReduceSum(x_, {0});
  const Program program = net_.Build();
  program[0].SetAttr("axis", Axes{-2});
  EXPECT_THAT([&] { program[0].SetAttr("axis", Axes{1}); }, Refuses("float32[3]", "float32[2]"));
  EXPECT_THAT([&] { program[0].SetAttr("axis", "rows"); }, Refuses("'axis'", "list of integers"));
  EXPECT_THAT([&] { program[0].GetAttr("dim"); }, Refuses("'dim'", "axis, keepdim"));
  EXPECT_EQ(ToString(program[0].GetAttr("axis")), "[-2]");
  EXPECT_EQ(ToString(net_.Build()[0].GetAttr("axis")), "[0]");
}

TEST_F(ProgramTest, InstructionsMayBeAppendedLastToFirst) {
  const Variable first = net_.Relu(x_);
  const Variable second = net_.Exp(x_);
  net_.Add(first, second);
  const Program original = net_.Build();

  NetBuilder other;
  for (size_t i = original.size(); i-- > 0;) other.AppendInstruction(original[i]);
  EXPECT_THAT([&] { other.Build(true); }, Refuses("relu", "'x'", "neither an input"));
  EXPECT_THAT([&] { other.AppendInstruction(original[0]); }, Refuses("already defines"));
  other.CreateInput(x_);
  EXPECT_EQ(Cat(other.Build(true)), Cat(original));
  EXPECT_EQ(Cat(other.Build(false)), Cat(original));
}

TEST_F(ProgramTest, RefusesASecondDefinition) {
  const Variable y = net_.Relu(x_);
  EXPECT_THAT([&] { Program({x_, y}, net_.Build().instructions()); }, Refuses("defined twice"));
}

TEST(LongProgramTest, IsOrderedAndFreedWithoutRecursion) {
  NetBuilder net;
  Variable x = net.CreateInput(kFloat32, {2});
  for (int i = 0; i < 100000; ++i) x = net.Relu(x);
  EXPECT_THAT(net.Build(/*in_reverse=*/true).instructions().back().outputs(), ElementsAre(x));
}

}  // namespace
}  // namespace cinn::test
