#include <algorithm>

#include "cinn/common/text.h"
#include "cinn/prim/builder.h"
#include "cinn/prim/rewrites.h"
#include "tests/support/cases.h"
#include "tests/support/matchers.h"

namespace cinn::test {
namespace {

using prim::Builder;
using prim::Graph;
using prim::Value;

Graph Simplified(Builder& b, const std::vector<Value>& outputs) {
  Graph graph = std::move(b).Finish(outputs);
  Simplify(graph);
  return graph;
}

Value Transpose(Value x) {
  const Shape shape = {x.shape()[1], x.shape()[0]};
  return x.builder().View(x, shape, {Index::Variable(1, shape[1]), Index::Variable(0, shape[0])});
}

TEST(PrimBuilderTest, MakesBroadcastsAndConstantsExplicit) {
  Builder b;
  const Value x = b.Input({kFloat32, {2, 3}});
  const Value y = b.Input({kFloat32, {3}});
  EXPECT_EQ(Cat(Simplified(b, {b.Reduce(ScalarOp::kMax, (x + y) * 2, {1})})),
            "%0: float32[2, 3] = input 0\n"
            "%1: float32[3] = input 1\n"
            "%2: float32[2, 3] = view %1[i1]\n"
            "%3: float32[2, 3] = add %0, %2\n"
            "%4: float32[2, 3] = fill 2\n"
            "%5: float32[2, 3] = mul %3, %4\n"
            "%6: float32[2] = reduce %5 by max over [1]\n"
            "return %6\n");
}

TEST(PrimBuilderTest, ReducingNothingGivesTheIdentity) {
  Builder b;
  const Value product = b.Reduce(ScalarOp::kMul, b.Input({kInt32, {2, 0}}), {1});
  EXPECT_EQ(Cat(Simplified(b, {product})), "%0: int32[2] = fill 1\nreturn %0\n");
}

TEST(PrimBuilderTest, BuildsEveryCastFromValidSteps) {
  for (const DType from : kAllDTypes) {
    for (const DType to : kAllDTypes) {
      Builder b;
      const Graph graph = Simplified(b, {b.Cast(b.Input({from, {3}}), to)});
      EXPECT_EQ(graph.nodes[graph.outputs[0]].type.dtype, to);
    }
  }
}

TEST(PrimVerifierTest, CatchesBrokenGraphs) {
  const auto verify = [](DType dtype, Value (*make)(Value)) {
    Builder b;
    const Value output = make(b.Input({dtype, {4}}));
    Verify(std::move(b).Finish({output}));
  };
  const auto twice = [](Value x) { return x + x; };
  const auto overrun = [](Value x) {
    return x.builder().View(x, {4}, {Index::Variable(0, 4) + 1});
  };
  EXPECT_NO_THROW(verify(kFloat32, twice));
  EXPECT_THROW(verify(kFloat16, twice), InternalError);
  EXPECT_THROW(verify(kFloat32, overrun), InternalError);
}

TEST(RewritesTest, ViewsThatCancelDisappear) {
  Builder b;
  const Value x = b.Input({kFloat32, {4, 6}});
  const Value reshaped = b.Reshape(b.Reshape(b.Reshape(x, {3, 8}), {2, 2, 6}), {4, 6});
  EXPECT_EQ(Cat(Simplified(b, {Transpose(Transpose(reshaped))})),
            "%0: float32[4, 6] = input 0\nreturn %0\n");
}

TEST(RewritesTest, ComposedViewsStaySmall) {
  Builder b;
  Value x = b.Input({kFloat32, {7, 11}});
  for (int i = 0; i < 100; ++i) x = b.Reshape(Transpose(x), {7, 11});
  for (const prim::Node& node : Simplified(b, {x}).nodes) {
    const auto* view = node.As<prim::View>();
    EXPECT_FALSE(view != nullptr && prim::IsTooIntricate(view->coordinates));
  }
}

TEST(RewritesTest, MergesEqualNodesButNotSignedZeros) {
  Builder b;
  const Value x = b.Input({kFloat32, {3}});
  const Graph graph = Simplified(b, {x / 0.0, x / 0.0, x / -0.0});
  EXPECT_EQ(graph.outputs[0], graph.outputs[1]);
  EXPECT_NE(graph.outputs[0], graph.outputs[2]);
}

TEST(RewritesTest, LiteralsMergeByContent) {
  Builder b;
  const auto literal = [&](int last) {
    return b.Literal(Tensor::FromScalars({kInt8, {2}}, {1, last}));
  };
  const Graph graph = Simplified(b, {literal(2), literal(2), literal(3)});
  EXPECT_EQ(graph.outputs[0], graph.outputs[1]);
  EXPECT_NE(graph.outputs[0], graph.outputs[2]);
}

TEST(RewritesTest, AnUnusedInputKeepsItsPlaceInTheCall) {
  Builder b;
  b.Input({kInt8, {3}});
  const Graph graph = Simplified(b, {-b.Input({kFloat32, {3}})});
  EXPECT_EQ(graph.inputs.size(), 2);
  EXPECT_EQ(Cat(graph), "%0: float32[3] = input 1\n%1: float32[3] = neg %0\nreturn %1\n");
}

}  // namespace
}  // namespace cinn::test
