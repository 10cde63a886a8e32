#include "cinn/fusion/fuse.h"

#include <gmock/gmock.h>

#include "cinn/common/text.h"
#include "cinn/prim/builder.h"
#include "cinn/prim/rewrites.h"

namespace cinn::fusion {
namespace {

using prim::Value;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using enum ScalarOp;

class FuseTest : public testing::Test {
 protected:
  Value Input(const Shape& shape) { return b_.Input({kFloat32, shape}); }
  Value Exp(Value x) { return b_.Map(kExp, {x}); }
  Value Transpose(Value x) {
    const Shape shape = {x.shape()[1], x.shape()[0]};
    const std::vector<Index> axes = prim::AxisVariables(shape);
    return b_.View(x, shape, {axes[1], axes[0]});
  }

  KernelGraph FuseInto(const std::vector<Value>& outputs) {
    prim::Graph graph = std::move(b_).Finish(outputs);
    prim::Simplify(graph);
    return Fuse(std::move(graph), advice_);
  }

  static std::vector<int64_t> Extents(const std::vector<Axis>& axes) {
    std::vector<int64_t> extents;
    extents.reserve(axes.size());
    for (const Axis& axis : axes) extents.push_back(axis.extent);
    return extents;
  }

  static std::vector<int64_t> SizesOf(const KernelGraph& graph, Buffer::Role role) {
    std::vector<int64_t> sizes;
    for (const Buffer& buffer : graph.buffers) {
      if (buffer.role == role) sizes.push_back(buffer.type.num_elements());
    }
    return sizes;
  }

  prim::Builder b_;
  // By default every legal merge stands, and nothing is split.
  Advice advice_{.estimate = [](const ClosedKernel&) { return Estimate(); },
                 .choose_split = [](const ClosedKernel&) { return std::optional<Split>(); }};
};

TEST_F(FuseTest, ElementwiseChainThroughReshapeIsOneFlatLoop) {
  const KernelGraph graph = FuseInto({Exp(b_.Reshape(Input({6, 10}) * 2, {4, 15})) + 1});

  ASSERT_THAT(graph.nodes, SizeIs(1));
  EXPECT_THAT(Extents(graph.nodes[0].kernel.outer), ElementsAre(60));
  EXPECT_THAT(graph.nodes[0].kernel.stages, SizeIs(1));
}

TEST_F(FuseTest, SharedValueIsForwardedAndNeverStored) {
  const Value shared = Exp(Input({100}));
  const KernelGraph graph = FuseInto({shared + 1, shared * 3});

  ASSERT_THAT(graph.nodes, SizeIs(1));
  ASSERT_THAT(graph.nodes[0].kernel.stages, SizeIs(1));
  EXPECT_THAT(graph.nodes[0].kernel.stages[0].results, SizeIs(2));
  EXPECT_THAT(SizesOf(graph, Buffer::Role::kTile), IsEmpty());
}

TEST_F(FuseTest, SiblingReductionsShareOneLoad) {
  const Value x = Input({4, 5, 6});
  const KernelGraph graph = FuseInto({b_.Reduce(kAdd, x, {0, 2}), b_.Reduce(kMax, x, {0, 2})});

  ASSERT_THAT(graph.nodes, SizeIs(1));
  ASSERT_THAT(graph.nodes[0].kernel.stages, SizeIs(1));
  EXPECT_THAT(graph.nodes[0].kernel.stages[0].loads(), SizeIs(1));
}

TEST_F(FuseTest, RowNormalisationKeepsOneRowInTiles) {
  const Value e = Exp(Input({7, 50}));
  const KernelGraph graph = FuseInto({e / b_.ReduceKeepingDims(kAdd, e, {1})});

  ASSERT_THAT(graph.nodes, SizeIs(1));
  EXPECT_THAT(Extents(graph.nodes[0].kernel.outer), ElementsAre(7));
  EXPECT_THAT(SizesOf(graph, Buffer::Role::kTile), ElementsAre(50, 1));
  EXPECT_THAT(SizesOf(graph, Buffer::Role::kTemporary), IsEmpty());
}

TEST_F(FuseTest, AxesReadInAnotherOrderAreNotShared) {
  const Value e = Exp(Input({8, 8}));
  const KernelGraph graph = FuseInto({e + Transpose(e)});

  ASSERT_THAT(graph.nodes, SizeIs(1));
  EXPECT_THAT(graph.nodes[0].kernel.outer, IsEmpty());
  EXPECT_THAT(SizesOf(graph, Buffer::Role::kTile), ElementsAre(64));
}

TEST_F(FuseTest, CostlyWorkUnderABroadcastIsDoneOnce) {
  const KernelGraph graph = FuseInto({Input({100, 9}) * Exp(Input({9}))});

  EXPECT_THAT(SizesOf(graph, Buffer::Role::kTile), ElementsAre(1));
  EXPECT_THAT(Extents(graph.nodes[0].kernel.outer), ElementsAre(9));
}

TEST_F(FuseTest, ReshapedOutputIsWrittenInPlace) {
  const KernelGraph graph = FuseInto({b_.ReduceKeepingDims(kAdd, Input({3, 40}), {1})});

  EXPECT_THAT(graph.nodes[0].kernel.stages, SizeIs(1));
  EXPECT_THAT(graph.buffers, SizeIs(2));
}

TEST_F(FuseTest, LongChainIsCutIntoBoundedKernels) {
  Value x = Input({4});
  for (int i = 0; i < 5000; ++i) x = x + 1;
  const KernelGraph graph = FuseInto({x});

  EXPECT_LT(graph.nodes.size(), 20);
  for (const KernelNode& node : graph.nodes) EXPECT_LE(node.kernel.cost(), kMaxKernelCost);
  EXPECT_THAT(Cat(graph), HasSubstr("too large"));
}

TEST_F(FuseTest, TargetsRefusalIsPrinted) {
  advice_.estimate = [](const ClosedKernel& kernel) {
    return Estimate{kernel.stages.size() > 1 ? 1e9 : 1e3, "melt"};
  };
  const Value x = Input({5, 6});
  const KernelGraph graph = FuseInto({x - b_.ReduceKeepingDims(kMax, x, {1})});

  EXPECT_THAT(graph.nodes, SizeIs(2));
  EXPECT_THAT(Cat(graph), HasSubstr("not fused with kernel 0: the fused kernel would melt"));
}

TEST_F(FuseTest, NoMergeJumpsOverAKernelInBetween) {
  // Keeps the sum apart from both its producer and its consumer.
  advice_.estimate = [](const ClosedKernel& kernel) {
    size_t results = 0;
    bool reduces = false;
    for (const Stage& stage : kernel.stages) {
      results += stage.results.size();
      reduces = reduces || !stage.reduced.empty();
    }
    return Estimate{reduces && results > 1 ? 1e9 : 0, "melt"};
  };
  const Value e = Exp(Input({30}));
  const KernelGraph graph = FuseInto({e / b_.Reduce(kAdd, e, {0})});

  EXPECT_THAT(graph.nodes, SizeIs(3));
  EXPECT_THAT(Cat(graph), HasSubstr("other kernels must run between them"));
}

TEST_F(FuseTest, SplitSumHasWidePartialsAndAShortLastPiece) {
  advice_.choose_split = [](const ClosedKernel& kernel) {
    return Split{kernel.stages[0].reduced[0].id, 32};
  };
  const KernelGraph graph = FuseInto({b_.Reduce(kAdd, Input({3, 100}), {1})});

  ASSERT_THAT(graph.nodes, SizeIs(2));
  const Kernel& partial = graph.nodes[0].kernel;
  EXPECT_THAT(Extents(partial.outer), ElementsAre(4, 3));
  EXPECT_EQ(partial.stages[0].reduced[0].count.range().min, 4);
  EXPECT_EQ(graph.buffers.back().type, (TensorType{kFloat64, {12}}));
}

TEST_F(FuseTest, EqualKernelsCloseToEqualText) {
  const KernelGraph graph = FuseInto({Exp(Input({2, 6})), Exp(Input({12})), Exp(Input({13}))});
  const auto text = [&](int node) { return Cat(Close(graph.nodes[node].kernel, graph.buffers)); };

  EXPECT_EQ(text(0), text(1));
  EXPECT_NE(text(0), text(2));
}

}  // namespace
}  // namespace cinn::fusion
