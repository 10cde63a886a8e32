/// @file
/// The exceptions that cinn throws. Nothing in the library aborts.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace cinn {

/// Base of every exception thrown by cinn. RuntimeError in Python.
class Error : public std::runtime_error {
 public:
  explicit Error(std::string_view what);
};

/// The caller passed something that cannot work: a bad shape, dtype, attribute or count.
/// ValueError in Python.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// An element of an index tensor lies outside the axis that it indexes. IndexError in Python.
class IndexOutOfRange : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

/// The target cannot be used in this build or on this machine.
class TargetUnavailable : public Error {
 public:
  using Error::Error;
};

/// An allocation failed. MemoryError in Python.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// A bug in cinn, never the caller's mistake.
class InternalError : public Error {
 public:
  explicit InternalError(const std::string& what)
      : Error("internal error, please report it: " + what) {}
};

}  // namespace cinn
