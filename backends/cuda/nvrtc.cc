#include "backends/cuda/nvrtc.h"

#include <cstdlib>

#include "backends/cuda/shared_library.h"
#include "cinn/common/check.h"
#include "cinn/runtime/fork_safe_mutex.h"

namespace cinn::cuda_backend {
namespace {

constexpr int kOldestMajor = 12;
constexpr int kNewestMajor = 13;

std::vector<std::string>& FirstFolders() {
  static auto* const folders = new std::vector<std::string>;
  return *folders;
}

// What to put before the file's name. The empty one leaves the search to the loader.
std::vector<std::string> Prefixes() {
  std::vector<std::string> prefixes;
  const std::scoped_lock lock(ForkSafeMutex<Nvrtc>());
  for (const std::string& folder : FirstFolders()) prefixes.push_back(folder + "/");
  prefixes.emplace_back();
  if (const char* home = std::getenv("CUDA_HOME"); home != nullptr && *home != '\0') {
    prefixes.push_back(Cat(home, "/lib64/"));
  }
  prefixes.emplace_back("/usr/local/cuda/lib64/");
  return prefixes;
}

SharedLibrary FindLibrary(int newest_major) {
  if (const char* chosen = std::getenv("CINN_NVRTC"); chosen != nullptr && *chosen != '\0') {
    SharedLibrary library(chosen);
    if (library.is_open()) return library;
    throw TargetUnavailable(Cat("no NVRTC was found at CINN_NVRTC (", library.problem(), ")"));
  }
  for (int major = newest_major; major >= kOldestMajor; --major) {
    for (const std::string& prefix : Prefixes()) {
      SharedLibrary library(Cat(prefix, "libnvrtc.so.", major));
      if (library.is_open()) return library;
    }
  }
  throw TargetUnavailable(
      newest_major == kOldestMajor
          ? "no NVRTC was found that suits this driver, which needs libnvrtc.so.12; run `pip "
            "install nvidia-cuda-nvrtc-cu12`, or install the CUDA 12 toolkit"
          : "no NVRTC was found (libnvrtc.so.13 or .12), which compiles CUDA kernels; run `pip "
            "install 'cinn[cuda]'`, or install the CUDA toolkit");
}

Nvrtc Open(int newest_major) {
  const SharedLibrary library = FindLibrary(newest_major);
  Nvrtc nvrtc{};
#define CINN_REQUIRE_FUNCTION(symbol, ...) library.Require(#symbol, nvrtc.symbol);
  CINN_NVRTC_FUNCTIONS(CINN_REQUIRE_FUNCTION)
#undef CINN_REQUIRE_FUNCTION
  library.Require("nvrtcGetErrorString", nvrtc.nvrtcGetErrorString);
  Check(nvrtc.nvrtcVersion(&nvrtc.major, &nvrtc.minor) == NVRTC_SUCCESS, "NVRTC has no version");

  // NVRTC asks the loader for its builtins by name, which finds them off the loader's path only if
  // they are already open. If they are nowhere, compiling says so.
  const SharedLibrary builtins(
      Cat(library.Folder(), "/libnvrtc-builtins.so.", nvrtc.major, ".", nvrtc.minor));
  return nvrtc;
}

}  // namespace

const Nvrtc& GetNvrtc(int driver_major) {
  if (driver_major < kNewestMajor) {
    static const Nvrtc oldest = Open(kOldestMajor);
    return oldest;
  }
  static const Nvrtc newest = Open(kNewestMajor);
  return newest;
}

void SetNvrtcFolders(std::vector<std::string> folders) {
  const std::scoped_lock lock(ForkSafeMutex<Nvrtc>());
  FirstFolders() = std::move(folders);
}

}  // namespace cinn::cuda_backend
