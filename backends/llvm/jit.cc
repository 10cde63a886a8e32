#include "backends/llvm/jit.h"

#include <dlfcn.h>
#include <llvm/ExecutionEngine/JITLink/JITLink.h>
#include <unistd.h>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/runtime/headroom.h"

namespace cinn::llvm_backend {
namespace {

namespace jitlink = llvm::jitlink;
namespace orc = llvm::orc;

// LLVM cannot recover from a failed allocation, so it links only with this much room.
constexpr int64_t kFixedBytes = int64_t{4} << 20;
constexpr int64_t kBytesPerObjectByte = 16;

// libgcc converts float16 on processors that cannot.
constexpr const char* kLibraries[] = {
    "libm.so.6",
    "libgcc_s.so.1",
#if defined(__x86_64__)
    "libmvec.so.1",
#endif
};

// Null if no library has it. A library is opened only when those before it fail, and stays open.
void* FindInLibraries(const std::string& symbol) {
  for (const char* name : kLibraries) {
    void* library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (void* address = library != nullptr ? dlsym(library, symbol.c_str()) : nullptr) {
      return address;
    }
  }
  return nullptr;
}

// One object file in memory. It shares no state with another, so unloading takes no lock.
struct Image {
  Image() = default;
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image() {
    // A destructor has nobody to tell, and the worst outcome is that the code stays mapped.
    if (pages) llvm::consumeError(memory.deallocate(std::move(pages)));
  }

  jitlink::InProcessMemoryManager memory{static_cast<uint64_t>(getpagesize())};
  jitlink::JITLinkMemoryManager::FinalizedAlloc pages;
  void* address = nullptr;
  std::string problem = "the object lacks its entry point";
};

// Answers the linker at once, so that linking has ended when jitlink::link returns.
class LinkContext final : public jitlink::JITLinkContext {
 public:
  LinkContext(Image& image, std::string_view symbol)
      : JITLinkContext(nullptr), image_(image), symbol_(symbol) {}

  jitlink::JITLinkMemoryManager& getMemoryManager() override { return image_.memory; }

  llvm::Error modifyPassConfig(jitlink::LinkGraph& /*graph*/,
                               jitlink::PassConfiguration& passes) override {
    passes.PostPrunePasses.emplace_back(PlaceConstantsWithCode);
    return llvm::Error::success();
  }

  void lookup(const LookupMap& symbols,
              std::unique_ptr<jitlink::JITLinkAsyncLookupContinuation> then) override {
    jitlink::AsyncLookupResult found;
    for (const auto& [name, flags] : symbols) {
      void* address = FindInLibraries(name.str());
      if (address == nullptr) {
        then->run(llvm::make_error<jitlink::JITLinkError>("no system library defines " + name));
        return;
      }
      found[name] = {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
    }
    then->run(std::move(found));
  }

  llvm::Error notifyResolved(jitlink::LinkGraph& graph) override {
    for (const jitlink::Symbol* symbol : graph.defined_symbols()) {
      if (symbol->getName() == symbol_) image_.address = symbol->getAddress().toPtr<void*>();
    }
    return llvm::Error::success();
  }

  void notifyFinalized(jitlink::JITLinkMemoryManager::FinalizedAlloc pages) override {
    image_.pages = std::move(pages);
  }

  void notifyFailed(llvm::Error error) override { image_.problem = toString(std::move(error)); }

 private:
  // A small kernel then takes one page, and neighbours count as one of the process's mappings.
  static llvm::Error PlaceConstantsWithCode(jitlink::LinkGraph& graph) {
    using llvm::BitmaskEnumDetail::operator|;
    for (jitlink::Section& section : graph.sections()) {
      if (section.getMemProt() == orc::MemProt::Read) {
        section.setMemProt(orc::MemProt::Read | orc::MemProt::Exec);
      }
    }
    return llvm::Error::success();
  }

  Image& image_;
  llvm::StringRef symbol_;
};

}  // namespace

std::shared_ptr<void> LoadObject(std::string_view object, std::string_view symbol) {
  const HeadroomClaim room(kFixedBytes + std::ssize(object) * kBytesPerObjectByte,
                           "loading machine code");
  // The copy is aligned, as the reader needs.
  const auto buffer = llvm::MemoryBuffer::getMemBufferCopy(object);
  auto graph = jitlink::createLinkGraphFromObject(*buffer);
  if (!graph) throw Error(Cat("cannot load compiled code: ", toString(graph.takeError())));
  const auto image = std::make_shared<Image>();
  jitlink::link(std::move(*graph), std::make_unique<LinkContext>(*image, symbol));
  if (!image->pages || image->address == nullptr) {
    throw Error(Cat("cannot load compiled code: ", image->problem));
  }
  return {image, image->address};
}

}  // namespace cinn::llvm_backend
