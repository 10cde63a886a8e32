#include "backends/llvm/machine_code.h"

#include <gmock/gmock.h>

#include "cinn/common/error.h"
#include "cinn/compile/cpu_scheduler.h"
#include "cinn/fusion/fuse.h"
#include "cinn/prim/builder.h"

namespace cinn::llvm_backend {
namespace {

#ifdef __x86_64__

ir::Function LowerExp(const schedule::CpuInfo& info) {
  prim::Builder b;
  const prim::Value result = b.Map(ScalarOp::kExp, {b.Input({kFloat32, {64}})});
  const CpuScheduler scheduler(info);
  const fusion::KernelGraph fused =
      fusion::Fuse(std::move(b).Finish({result}),
                   {[&](const auto& kernel) { return scheduler.Estimate(kernel); },
                    [&](const auto& kernel) { return scheduler.ChooseSplit(kernel); }, 0});
  return LowerAndVerify(fusion::Close(fused.nodes.front().kernel, fused.buffers), scheduler);
}

TEST(MachineCodeTest, AnErrorThatIsFatalToLlvmIsThrownAndTheNextKernelCompiles) {
  // The scaling instruction is one of AVX-512, which LLVM is told that it does not have.
  const schedule::CpuInfo plain{.vector_bytes = 64};
  const schedule::CpuInfo scaling{.vector_bytes = 64, .has_scale_by_power_of_two = true};
  const CodeGenerator generator({"x86-64", {}, scaling});
  const std::string before = generator.Generate(LowerExp(plain), CodeForm::kObjectFile);

  for (const CodeForm form : {CodeForm::kObjectFile, CodeForm::kAssembly}) {
    EXPECT_THAT([&] { generator.Generate(LowerExp(scaling), form); },
                testing::ThrowsMessage<InternalError>(testing::HasSubstr("LLVM failed: ")));
    EXPECT_EQ(generator.Generate(LowerExp(plain), CodeForm::kObjectFile), before);
  }
}

#endif

}  // namespace
}  // namespace cinn::llvm_backend
