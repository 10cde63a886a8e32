/// @file
/// Programs in files.
#pragma once

#include <filesystem>
#include <string>
#include <system_error>

#include "cinn/common/error.h"
#include "cinn/graph/program.h"

namespace cinn {

/// The system refused to read or write a file. OSError in Python.
class FileError : public Error {
 public:
  FileError(std::filesystem::path path, std::error_code code, std::string reason);

  /// As the caller gave it.
  const std::filesystem::path& path() const { return path_; }
  std::error_code code() const { return code_; }
  /// Such as "No such file or directory".
  const std::string& reason() const { return reason_; }

 private:
  std::filesystem::path path_;
  std::error_code code_;
  std::string reason_;
};

/// Writes the program, with its constants and its outputs, to a file that this and every later
/// release can load. The file appears whole, or `path` stays as it was.
/// @throws FileError if it cannot be written.
/// @throws InvalidArgument if a name is not UTF-8.
void SaveProgram(const Program& program, const std::filesystem::path& path);

/// Reads what `SaveProgram` or Python's `Program.save` wrote. It runs no code, and checks each op
/// as `NetBuilder` does.
/// @throws FileError if the file cannot be read.
/// @throws InvalidArgument if it is truncated, damaged, invalid or of a newer format.
Program LoadProgram(const std::filesystem::path& path);

}  // namespace cinn
