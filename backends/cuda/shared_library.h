// A library opened at run time. It is never closed, since its threads and handles outlive any use.
#pragma once

#include <string>

namespace cinn::cuda_backend {

class SharedLibrary {
 public:
  // `name` is a path, or a file name for the loader to search for.
  explicit SharedLibrary(std::string name);

  bool is_open() const { return handle_ != nullptr; }
  // The loader's reason, if it is not open.
  const std::string& problem() const { return problem_; }

  // Sets `function` to null if the library lacks it.
  template <typename Function>
  void Find(const char* symbol, Function*& function) const {
    function = reinterpret_cast<Function*>(AddressOf(symbol));
  }

  // Throws TargetUnavailable if the library lacks it.
  template <typename Function>
  void Require(const char* symbol, Function*& function) const {
    Find(symbol, function);
    if (function == nullptr) ThrowMissing(symbol);
  }

  // Where the loader found it.
  std::string Folder() const;

 private:
  void* AddressOf(const char* symbol) const;
  [[noreturn]] void ThrowMissing(const char* symbol) const;

  std::string name_;
  void* handle_;
  std::string problem_;
};

}  // namespace cinn::cuda_backend
