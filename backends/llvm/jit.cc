#include "backends/llvm/jit.h"

#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/runtime/fork_safe_mutex.h"

namespace cinn::llvm_backend {
namespace {

namespace orc = llvm::orc;

// libgcc converts float16 on processors that cannot.
constexpr const char* kLibraries[] = {
#if defined(__x86_64__)
    "libmvec.so.1",
#endif
    "libm.so.6",
    "libgcc_s.so.1",
};

template <typename Result>
Result ValueOrThrow(llvm::Expected<Result> result) {
  if (!result) throw Error(Cat("cannot load compiled code: ", toString(result.takeError())));
  return std::move(*result);
}

class Jit {
 public:
  Jit()
      // Everything runs on the caller's thread, so a forked child misses none.
      : session_(ValueOrThrow(orc::SelfExecutorProcessControl::Create(
            nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))),
        linker_(session_),
        libraries_(session_.createBareJITDylib("libraries")) {
    session_.setErrorReporter([this](llvm::Error error) { cause_ = toString(std::move(error)); });
    for (const char* library : kLibraries) {
      libraries_.addGenerator(
          ValueOrThrow(orc::DynamicLibrarySearchGenerator::Load(library, '\0')));
    }
  }

  LoadedCode Load(const std::string& object, const std::vector<std::string>& symbols) {
    // Declared first, because its deleter takes the lock.
    LoadedCode code;
    const std::scoped_lock lock(ForkSafeMutex<Jit>());
    orc::JITDylib& dylib = session_.createBareJITDylib(Cat("program", next_dylib_++));
    code.owner = std::shared_ptr<orc::JITDylib>(&dylib, [this](auto* dead) { Unload(*dead); });
    dylib.addToLinkOrder(libraries_);
    Require(linker_.add(dylib, llvm::MemoryBuffer::getMemBufferCopy(object)));
    for (const std::string& symbol : symbols) {
      auto found = session_.lookup({&dylib}, symbol);
      Require(found.takeError());
      code.addresses.push_back(found->getAddress().toPtr<void*>());
    }
    return code;
  }

 private:
  void Require(llvm::Error error) {
    if (!error) return;
    throw Error(Cat("cannot load compiled code: ", toString(std::move(error)), "; ",
                    std::exchange(cause_, "")));
  }

  void Unload(orc::JITDylib& dylib) {
    const std::scoped_lock lock(ForkSafeMutex<Jit>());
    // A destructor has nobody to tell, and the worst outcome is that the code stays mapped.
    llvm::consumeError(session_.removeJITDylib(dylib));
  }

  orc::ExecutionSession session_;
  orc::ObjectLinkingLayer linker_;
  orc::JITDylib& libraries_;
  std::string cause_;  // ORC reports why linking failed apart from the failure itself.
  int64_t next_dylib_ = 0;
};

}  // namespace

LoadedCode LoadObject(const std::string& object, const std::vector<std::string>& symbols) {
  // Never destroyed, since executables may outlive static destructors.
  static auto* const jit = new Jit;
  return jit->Load(object, symbols);
}

}  // namespace cinn::llvm_backend
