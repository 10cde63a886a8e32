#include "cinn/ops/decompose.h"

#include <algorithm>

#include "cinn/frontend/net_builder.h"
#include "cinn/ops/table.h"
#include "tests/support/matchers.h"

namespace cinn::test {
namespace {

using testing::ElementsAre;

// The scalar ops that computing `output` takes, in alphabetical order.
std::vector<std::string_view> MapsFor(const NetBuilder& net, const Variable& output) {
  const Program program = net.Build();
  std::vector<std::string_view> names;
  for (const prim::Node& node : ops::Decompose(program, program.inputs(), {output}).nodes) {
    if (const auto* map = node.As<prim::Map>()) names.push_back(Name(map->op));
  }
  std::ranges::sort(names);
  return names;
}

TEST(DecomposeTest, LeavesOutWhatNoOutputNeeds) {
  NetBuilder net;
  const Variable x = net.CreateInput(kFloat32, {4});
  net.Log(x);
  EXPECT_THAT(MapsFor(net, net.Exp(x)), ElementsAre("exp"));
}

TEST(DecomposeTest, SkipsOnlyArithmeticThatKeepsEveryBit) {
  NetBuilder net;
  const Variable x = net.CreateInput(kFloat32, {4});
  EXPECT_THAT(MapsFor(net, net.DropoutInfer(x, 0.3, "upscale_in_train")), ElementsAre());
  EXPECT_THAT(MapsFor(net, net.DropoutInfer(x, 0.3)), ElementsAre("mul"));
  EXPECT_THAT(MapsFor(net, net.Scale(x, 1, 0)), ElementsAre("add"));
  EXPECT_THAT(MapsFor(net, net.Scale(net.CreateInput(kInt32, {4}), 1, 0)), ElementsAre());
}

TEST(DecomposeTest, HalvesWidenOnceForEachOpAndNotForViews) {
  NetBuilder net;
  const Variable x = net.CreateInput(kFloat16, {4});
  EXPECT_THAT(MapsFor(net, net.Scale(x, 2, 3)), ElementsAre("add", "cast", "cast", "mul"));
  EXPECT_THAT(MapsFor(net, net.Reverse(x, {0})), ElementsAre());
}

TEST(DecomposeTest, RefusesWrongInputsAndOutputs) {
  NetBuilder net;
  const Variable x = net.CreateInput(kFloat32, {4}, "x");
  const Variable y = net.Relu(x);
  const Program program = net.Build();
  const Variable later = net.Relu(y);
  EXPECT_THAT([&] { ops::Decompose(program, {}, {y}); }, Refuses("need input 'x'"));
  EXPECT_THAT([&] { ops::Decompose(program, {x, x}, {y}); }, Refuses("'x' is listed twice"));
  EXPECT_THAT([&] { ops::Decompose(program, {x, y}, {y}); }, Refuses(y.id(), "not an input"));
  EXPECT_THAT([&] { ops::Decompose(program, {x}, {later}); },
              Refuses(later.id(), "not a variable"));
}

TEST(OpTableTest, RefusesAnUnknownName) {
  EXPECT_THAT([] { ops::Find("rellu"); }, Refuses("unknown op 'rellu'"));
}

}  // namespace
}  // namespace cinn::test
