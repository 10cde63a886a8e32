// Each case lists, for each element of the result, the offset in x that it must come from.
#include "tests/support/cases.h"
#include "tests/support/evaluation.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"

namespace cinn::test {
namespace {

using Net = NetBuilder;
using Var = const Variable&;

struct ViewCase {
  const char* name;
  Shape input;
  Variable (*record)(Net&, Var);
  Shape result;
  std::vector<int64_t> sources;
};
using ViewTest = testing::TestWithParam<std::tuple<ViewCase, DType>>;

TEST_P(ViewTest, CopiesTheRightElements) {
  const ViewCase& c = std::get<0>(GetParam());
  const Tensor x = Random({std::get<1>(GetParam()), c.input});
  ASSERT_EQ(c.sources.size(), NumElements(c.result));
  const Tensor expected =
      Generate({x.dtype(), c.result}, [&](int64_t i) { return x.At(c.sources[i]); });
  Evaluation net;
  EXPECT_THAT(net.Run(c.record(net, net.Feed(x))), IsIdentical(expected));
}

const ViewCase kViews[] = {
    {"ReshapeCopiesAndInfers",
     {2, 1, 3},
     [](Net& n, Var x) { return n.Reshape(x, {0, -1}); },
     {2, 3},
     {0, 1, 2, 3, 4, 5}},
    {"ReshapeToZeroD", {1}, [](Net& n, Var x) { return n.Reshape(x, {}); }, {}, {0}},
    {"ReshapeEmpty", {2, 0}, [](Net& n, Var x) { return n.Reshape(x, {-1, 5}); }, {0, 5}, {}},
    {"Transpose",
     {2, 3, 2},
     [](Net& n, Var x) { return n.Transpose(x, {-1, 0, 1}); },
     {2, 2, 3},
     {0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11}},
    {"TransposeThenReshape",
     {2, 3},
     [](Net& n, Var x) { return n.Reshape(n.Transpose(x, {1, 0}), {2, 3}); },
     {2, 3},
     {0, 3, 1, 4, 2, 5}},
    {"SqueezeAll", {1, 2, 1}, [](Net& n, Var x) { return n.Squeeze(x); }, {2}, {0, 1}},
    {"SqueezeListed", {1, 2, 1}, [](Net& n, Var x) { return n.Squeeze(x, {-1}); }, {1, 2}, {0, 1}},
    {"ExpandAtResultPositions",
     {2, 2},
     [](Net& n, Var x) { return n.ExpandDims(x, {-2, 0}); },
     {1, 2, 1, 2},
     {0, 1, 2, 3}},
    {"BroadcastZeroD", {}, [](Net& n, Var x) { return n.BroadcastTo(x, {3}); }, {3}, {0, 0, 0}},
    {"BroadcastTrailing",
     {2, 1},
     [](Net& n, Var x) { return n.BroadcastTo(x, {2, -1, 2}); },
     {2, 2, 2},
     {0, 0, 1, 1, 0, 0, 1, 1}},
    {"BroadcastVectorToFirstMatch",
     {2},
     [](Net& n, Var x) { return n.BroadcastTo(x, {2, 2}); },
     {2, 2},
     {0, 0, 1, 1}},
    {"BroadcastOutOfOrder",
     {2, 2},
     [](Net& n, Var x) { return n.BroadcastTo(x, {2, 2, 2}, {2, 0}); },
     {2, 2, 2},
     {0, 2, 0, 2, 1, 3, 1, 3}},
    {"BroadcastToEmpty", {1}, [](Net& n, Var x) { return n.BroadcastTo(x, {0}); }, {0}, {}},
    {"SliceDefaultAxes",
     {3, 4},
     [](Net& n, Var x) { return n.Slice(x, {}, {1, -3}, {99, -1}); },
     {2, 2},
     {5, 6, 9, 10}},
    {"SliceStrided",
     {2, 5},
     [](Net& n, Var x) { return n.Slice(x, {-1}, {-99}, {5}, {}, {2}); },
     {2, 3},
     {0, 2, 4, 5, 7, 9}},
    {"SliceBackToTheFirst",
     {7},
     [](Net& n, Var x) { return n.Slice(x, {0}, {-1}, {-8}, {}, {-3}); },
     {3},
     {6, 3, 0}},
    {"SliceExtremes",
     {7},
     [](Net& n, Var x) { return n.Slice(x, {0}, {INT64_MAX}, {INT64_MIN}, {}, {INT64_MIN}); },
     {1},
     {6}},
    {"SliceEmpty",
     {7},
     [](Net& n, Var x) { return n.Slice(x, {0}, {3}, {-1}, {}, {-1}); },
     {0},
     {}},
    {"SliceDropsAnyUnitAxis",
     {1, 3, 2},
     [](Net& n, Var x) { return n.Slice(x, {1}, {2}, {3}, {}, {}, {0, 1}); },
     {2},
     {4, 5}},
    {"ReverseTwiceCancels",
     {2, 3},
     [](Net& n, Var x) { return n.Reverse(x, {0, 1, -2}); },
     {2, 3},
     {2, 1, 0, 5, 4, 3}},
    {"ReverseNothing", {2}, [](Net& n, Var x) { return n.Reverse(x, {}); }, {2}, {0, 1}},
    {"Flip", {2, 2}, [](Net& n, Var x) { return n.Flip(x, {0}); }, {2, 2}, {2, 3, 0, 1}},
};
INSTANTIATE_TEST_SUITE_P(Ops, ViewTest,
                         testing::Combine(testing::ValuesIn(kViews),
                                          testing::Values(kBool, kInt8, kBFloat16, kFloat32,
                                                          kUInt64)),
                         CaseName());

}  // namespace
}  // namespace cinn::test
