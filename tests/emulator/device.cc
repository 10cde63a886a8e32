#include "tests/emulator/device.h"

#include <elf.h>

#include <cstring>
#include <utility>

#include "backends/cuda/driver.h"
#include "tests/emulator/grid.h"
#include "tests/emulator/settings.h"

namespace cinn::emulator {

int Device::Attribute(int attribute) {
  namespace cu = cuda_backend;
  const Settings& settings = GetSettings();
  switch (attribute) {
    case cu::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return kMaxBlockSize;
    case cu::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return settings.max_grid_size;
    case cu::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return 48 << 10;
    case cu::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return 132;
    case cu::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 2048;
    case cu::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return settings.compute_capability / 10;
    case cu::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return settings.compute_capability % 10;
    case cu::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return 1;
    default: throw Failure(Status::kInvalidValue, "the emulator lacks attribute ", attribute);
  }
}

void Device::CheckCubin(const void* image) {
  Require(image != nullptr && std::strncmp(static_cast<const char*>(image), ELFMAG, SELFMAG) == 0,
          Status::kInvalidImage, "the image is not a cubin");
  Elf64_Ehdr header;
  std::memcpy(&header, image, sizeof(header));
  const int shift = header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0;
  const int built_for = header.e_flags >> shift & 0xff;
  const int own = GetSettings().compute_capability;
  Require(built_for / 10 == own / 10 && built_for <= own, Status::kNoBinaryForGpu,
          "a cubin for sm_", built_for, " cannot run on sm_", own);
}

Stream& Device::StreamOfThisThread() {
  Stream*& stream = thread_streams_[std::this_thread::get_id()];
  if (stream == nullptr) stream = &CreateStream(/*is_blocking=*/true);
  return *stream;
}

Stream& Device::CreateStream(bool is_blocking) {
  return other_streams_.emplace_front(ordinal_, is_blocking);
}

Stream::Mark Device::Submit(Stream& stream, std::function<void()> work, Stream::Mark prerequisite) {
  std::vector<Stream::Mark> prerequisites = {prerequisite};
  if (&stream == &legacy_stream_) {
    for (Stream& other : other_streams_) {
      if (other.is_blocking()) prerequisites.push_back(other.End());
    }
  } else if (stream.is_blocking()) {
    prerequisites.push_back(legacy_stream_.End());
  }
  stream.Enqueue(std::move(prerequisites), [this, work = std::move(work)] {
    try {
      work();
    } catch (const Failure& failure) {
      if (!fault_) fault_ = failure;
    }
  });
  return stream.End();
}

void Device::WaitFor(Stream::Mark mark) {
  mark.Reach();
  if (fault_) throw Failure(*std::exchange(fault_, std::nullopt));
}

void Device::WaitForAll() {
  for (Stream& stream : other_streams_) stream.End().Reach();
  WaitFor(legacy_stream_.End());
}

}  // namespace cinn::emulator
