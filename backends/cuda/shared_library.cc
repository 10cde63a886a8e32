#include "backends/cuda/shared_library.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "cinn/common/check.h"

namespace cinn::cuda_backend {

SharedLibrary::SharedLibrary(std::string name)
    : name_(std::move(name)), handle_(dlopen(name_.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) problem_ = dlerror();
}

std::string SharedLibrary::Folder() const {
  link_map* map = nullptr;
  Check(dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0, "cannot locate ", name_);
  return std::filesystem::path(map->l_name).parent_path();
}

void* SharedLibrary::AddressOf(const char* symbol) const { return dlsym(handle_, symbol); }

void SharedLibrary::ThrowMissing(const char* symbol) const {
  throw TargetUnavailable(
      Cat(name_, " has no function ", symbol, "; cinn needs the libraries of CUDA 12 or later"));
}

}  // namespace cinn::cuda_backend
