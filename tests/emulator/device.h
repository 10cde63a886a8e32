// A device with its primary context: its properties and its streams.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <thread>

#include "tests/emulator/failure.h"
#include "tests/emulator/stream.h"

namespace cinn::emulator {

class Device {
 public:
  explicit Device(int ordinal) : ordinal_(ordinal), legacy_stream_(ordinal, /*is_blocking=*/true) {}

  int ordinal() const { return ordinal_; }
  // Those of an H100, but for what the settings change.
  static int Attribute(int attribute);
  // Throws Failure unless `image` is a cubin that the device could run.
  static void CheckCubin(const void* image);

  Stream& legacy_stream() { return legacy_stream_; }
  Stream& StreamOfThisThread();
  Stream& CreateStream(bool is_blocking);

  // Queues `work`, which may throw Failure, after `prerequisite`. Returns the mark that follows it.
  Stream::Mark Submit(Stream& stream, std::function<void()> work, Stream::Mark prerequisite = {});

  // These wait, and then throw the first Failure of any work since they last did. A real context
  // would go on failing, but then one bad kernel would fail all later tests.
  void WaitFor(Stream::Mark mark);
  void WaitForAll();

 private:
  int ordinal_;
  Stream legacy_stream_;
  std::list<Stream> other_streams_;
  std::map<std::thread::id, Stream*> thread_streams_;
  std::optional<Failure> fault_;
};

}  // namespace cinn::emulator
