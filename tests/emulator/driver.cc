// A stand-in for the CUDA driver, for tests only: the entry points of backends/cuda/driver.h.
// It runs each module's source on the host, and refuses what the driver's documentation forbids.

#include "backends/cuda/driver.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "tests/emulator/address_sanitizer.h"
#include "tests/emulator/device.h"
#include "tests/emulator/handles.h"
#include "tests/emulator/launch.h"
#include "tests/emulator/settings.h"

namespace cinn::cuda_backend {

// Declared from the backend's list, so that a definition with other parameters does not compile.
#define CINN_EXPORT extern "C" __attribute__((visibility("default")))
#define CINN_DECLARE_ENTRY_POINT(symbol, ...) CINN_EXPORT CUresult symbol(__VA_ARGS__);
CINN_CUDA_DRIVER_FUNCTIONS(CINN_DECLARE_ENTRY_POINT)

namespace {

using emulator::Device;
using emulator::Failure;
using emulator::GetSettings;
using emulator::Handles;
using emulator::Kernel;
using emulator::Location;
using emulator::Require;
using emulator::Status;
using emulator::Stream;

constexpr int kDriverVersion = 13000;
// Work runs only when waited for, but a caller that polls must also see it finish.
constexpr int kQueriesBeforeProgress = 100;

struct Module {
  Device* device;
  std::vector<Kernel> kernels;
};

struct Function {
  CUmodule module;
  size_t index;
};

using Clock = std::chrono::steady_clock;

struct Event {
  Device* device;
  // When the mark was reached. Null if the event keeps no time.
  std::shared_ptr<Clock::time_point> time;
  Stream::Mark mark;
  int num_queries = 0;
};

struct State {
  std::mutex mutex;
  std::deque<Device> devices;  // Empty until cuInit succeeds.
  emulator::AddressSpace memory;
  std::map<CUdevice, CUcontext> primary_contexts;
  Handles<CUcontext, Device*> contexts{"context"};
  Handles<CUmodule, Module> modules{"module"};
  Handles<CUfunction, Function> functions{"function"};
  Handles<CUmemoryPool, Device*> pools{"pool"};
  Handles<CUstream, Stream*> streams{"stream"};
  Handles<CUevent, Event> events{"event"};
};

// Nothing here has a destructor, because cinn may call the driver while a thread or process exits.
State& state = *new State;
thread_local std::array<CUcontext, 32> context_stack;
thread_local size_t context_depth = 0;
thread_local const char* next_source = nullptr;
thread_local std::array<char, 4096> last_message;
thread_local CUresult last_error = CUDA_SUCCESS;

CUresult Report(Status status, const char* message) {
  std::strncpy(last_message.data(), message, last_message.size() - 1);
  return last_error = static_cast<CUresult>(status);
}

template <typename Body>
CUresult CallUninitialized(const Body& body) {
  try {
    const std::scoped_lock lock(state.mutex);
    body();
    return CUDA_SUCCESS;
  } catch (const Failure& failure) {
    return Report(failure.status(), failure.what());
  } catch (const std::exception& error) {
    return Report(Status::kUnknown, error.what());
  }
}

// Runs an entry point's body, one at a time.
template <typename Body>
CUresult Call(const Body& body) {
  return CallUninitialized([&] {
    Require(!state.devices.empty(), Status::kNotInitialized, "cuInit has not succeeded");
    body();
  });
}

Device& DeviceAt(int ordinal) {
  Require(0 <= ordinal && ordinal < state.devices.size(), Status::kInvalidDevice,
          "invalid device ordinal");
  return state.devices[ordinal];
}

Device& CurrentDevice() {
  Require(context_depth > 0, Status::kInvalidContext, "the thread has no current context");
  return *state.contexts[context_stack[context_depth - 1]];
}

Stream& StreamOf(CUstream handle) {
  switch (reinterpret_cast<uintptr_t>(handle)) {
    case 0:
    case 1: return CurrentDevice().legacy_stream();
    case 2: return CurrentDevice().StreamOfThisThread();
    default: return *state.streams[handle];
  }
}

Stream::Mark Submit(CUstream handle, std::function<void()> work, Stream::Mark prerequisite = {}) {
  Stream& stream = StreamOf(handle);
  Require(stream.device() == CurrentDevice().ordinal(), Status::kInvalidHandle,
          "the stream belongs to another context");
  return CurrentDevice().Submit(stream, std::move(work), prerequisite);
}

Stream::Mark MarkEndOf(CUstream handle, Stream::Mark prerequisite = {}) {
  return Submit(handle, [] {}, prerequisite);
}

Module& CurrentModule(CUmodule handle) {
  Module& module = state.modules[handle];
  Require(module.device == &CurrentDevice(), Status::kInvalidHandle,
          "the module belongs to another context");
  return module;
}

std::optional<Location> ArgumentAt(const void* parameter) {
  CUdeviceptr address = 0;
  std::memcpy(&address, parameter, sizeof(address));
  if (address == 0) return std::nullopt;
  Location location = state.memory.Find(address, 0);
  Require(location.allocation->device() == CurrentDevice().ordinal(), Status::kIllegalAddress,
          "an argument points to the memory of another device");
  return location;
}

const char* NameOf(Status status) {
  switch (status) {
    case Status::kSuccess: return "CUDA_SUCCESS";
    case Status::kInvalidValue: return "CUDA_ERROR_INVALID_VALUE";
    case Status::kOutOfMemory: return "CUDA_ERROR_OUT_OF_MEMORY";
    case Status::kNotInitialized: return "CUDA_ERROR_NOT_INITIALIZED";
    case Status::kNoDevice: return "CUDA_ERROR_NO_DEVICE";
    case Status::kInvalidDevice: return "CUDA_ERROR_INVALID_DEVICE";
    case Status::kInvalidImage: return "CUDA_ERROR_INVALID_IMAGE";
    case Status::kInvalidContext: return "CUDA_ERROR_INVALID_CONTEXT";
    case Status::kNoBinaryForGpu: return "CUDA_ERROR_NO_BINARY_FOR_GPU";
    case Status::kInvalidHandle: return "CUDA_ERROR_INVALID_HANDLE";
    case Status::kNotFound: return "CUDA_ERROR_NOT_FOUND";
    case Status::kNotReady: return "CUDA_ERROR_NOT_READY";
    case Status::kIllegalAddress: return "CUDA_ERROR_ILLEGAL_ADDRESS";
    case Status::kLaunchFailed: return "CUDA_ERROR_LAUNCH_FAILED";
    case Status::kUnknown: return "CUDA_ERROR_UNKNOWN";
  }
  return nullptr;
}

}  // namespace

// Errors and devices.

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = NameOf(static_cast<Status>(error));
  return *name != nullptr ? CUDA_SUCCESS : static_cast<CUresult>(Status::kInvalidValue);
}

// Unlike the real one, it says what exactly went wrong in the thread's last failed call.
CUresult cuGetErrorString(CUresult error, const char** description) {
  if (error == CUDA_SUCCESS || error != last_error) return cuGetErrorName(error, description);
  *description = last_message.data();
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = kDriverVersion;
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
  return CallUninitialized([&] {
    Require(flags == 0, Status::kInvalidValue, "flags must be 0");
    const emulator::Settings& settings = GetSettings();
    Require(!settings.sanitize || emulator::HasAddressSanitizer(), Status::kInvalidValue,
            "CINN_EMULATOR_SANITIZE needs AddressSanitizer's library in LD_PRELOAD");
    Require(settings.device_count > 0, Status::kNoDevice, "no CUDA-capable device is detected");
    while (state.devices.size() < settings.device_count) {
      state.devices.emplace_back(state.devices.size());
    }
  });
}

CUresult cuDeviceGetCount(int* count) {
  return Call([&] { *count = state.devices.size(); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return Call([&] { *device = DeviceAt(ordinal).ordinal(); });
}

CUresult cuDeviceGetAttribute(int* value, int attribute, CUdevice device) {
  return Call([&] {
    DeviceAt(device);
    *value = Device::Attribute(attribute);
  });
}

// Contexts.

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return Call([&] {
    CUcontext& primary = state.primary_contexts[device];
    if (primary == nullptr) primary = state.contexts.Add(&DeviceAt(device));
    *context = primary;
  });
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  return Call([&] {
    state.contexts[context];
    Require(context_depth < context_stack.size(), Status::kInvalidContext,
            "contexts are pushed and never popped");
    context_stack[context_depth++] = context;
  });
}

CUresult cuCtxPopCurrent_v2(CUcontext* context) {
  return Call([&] {
    CurrentDevice();
    --context_depth;
    if (context != nullptr) *context = context_stack[context_depth];
  });
}

CUresult cuCtxSynchronize() {
  return Call([] { CurrentDevice().WaitForAll(); });
}

// Modules and launches.

CINN_EXPORT void cinnEmulatorSetNextSource(const char* source) { next_source = source; }

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return Call([&] {
    const char* source = std::exchange(next_source, nullptr);
    Require(source != nullptr, Status::kInvalidImage, "cinnEmulatorSetNextSource was not called");
    Device::CheckCubin(image);
    *module = state.modules.Add({&CurrentDevice(), emulator::LoadKernels(source)});
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return Call([&] {
    const std::vector<Kernel>& kernels = CurrentModule(module).kernels;
    const auto found = std::ranges::find(kernels, name, &Kernel::name);
    Require(found != kernels.end(), Status::kNotFound, "the module has no kernel ", name);
    *function = state.functions.Add({module, static_cast<size_t>(found - kernels.begin())});
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return Call([&] {
    CurrentModule(module);
    state.modules.Remove(module);
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z,
                        unsigned dynamic_shared_bytes, CUstream stream, void** parameters,
                        void** extra) {
  return Call([&] {
    const auto& [module, index] = state.functions[function];
    const Kernel& kernel = CurrentModule(module).kernels[index];
    Require(grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1, Status::kInvalidValue,
            "the emulator runs only one-dimensional launches");
    Require(dynamic_shared_bytes == 0 && extra == nullptr, Status::kInvalidValue,
            "the emulator has no dynamic shared memory and no extra options");
    Require(1 <= grid_x && grid_x <= GetSettings().max_grid_size, Status::kInvalidValue,
            "cannot launch ", grid_x, " blocks");
    Require(1 <= block_x && block_x <= kernel.max_block_size, Status::kInvalidValue,
            "cannot launch ", kernel.name, " with blocks of ", block_x, " threads");

    emulator::Launch launch{kernel, grid_x, block_x};
    for (size_t i = 0; i < kernel.parameters.size(); ++i) {
      const bool is_pointer = kernel.parameters[i].is_pointer();
      const auto* bytes = static_cast<const std::byte*>(parameters[i]);
      launch.arguments.push_back(is_pointer ? ArgumentAt(bytes) : std::nullopt);
      launch.values.emplace_back(bytes, bytes + (is_pointer ? 0 : kernel.parameters[i].bytes));
    }
    Submit(stream, [launch = std::move(launch)] { RunLaunch(launch); });
  });
}

// Memory.

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return Call([&] {
    Require(properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED &&
                properties->locationType == CU_MEM_LOCATION_TYPE_DEVICE &&
                properties->reserved == decltype(properties->reserved){},
            Status::kInvalidValue, "these are not the properties of a pool of device memory");
    *pool = state.pools.Add(&DeviceAt(properties->locationId));
  });
}

// Memory is never reused here, so how much of it a pool keeps has no effect.
CUresult cuMemPoolSetAttribute(CUmemoryPool pool, int attribute, void* value) {
  return Call([&] {
    state.pools[pool];
    Require(attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD && value != nullptr,
            Status::kInvalidValue, "cannot set attribute ", attribute, " of a pool");
  });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return Call([&] {
    Require(bytes > 0, Status::kInvalidValue, "cannot allocate 0 bytes");
    MarkEndOf(stream);  // Refuses a bad stream before memory is taken.
    const auto allocation = state.memory.Reserve(state.pools[pool]->ordinal(), bytes);
    Submit(stream, [allocation] { allocation->BeginLife(); });
    *address = allocation->address();
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return Call([&] {
    MarkEndOf(stream);
    Submit(stream, [allocation = state.memory.Release(address)] {
      allocation->CheckMargins();
      allocation->EndLife();
    });
  });
}

// As with pageable memory, the source is read before the call returns.
CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return Call([&] {
    const auto* first = static_cast<const std::byte*>(from);
    Submit(stream, [to = state.memory.Find(to, bytes), staged = std::vector(first, first + bytes)] {
      std::ranges::copy(staged, to.HostPointer());
    });
  });
}

CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return Call([&] {
    Submit(stream, [to, from = state.memory.Find(from, bytes), bytes] {
      std::memcpy(to, from.HostPointer(), bytes);
    });
  });
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return Call([&] {
    Require(to + bytes <= from || from + bytes <= to, Status::kInvalidValue, "the ranges overlap");
    Submit(stream, [to = state.memory.Find(to, bytes), from = state.memory.Find(from, bytes),
                    bytes] { std::memcpy(to.HostPointer(), from.HostPointer(), bytes); });
  });
}

// Streams and events.

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return Call([&] {
    Require(flags <= CU_STREAM_NON_BLOCKING, Status::kInvalidValue, "unknown flags");
    *stream = state.streams.Add(&CurrentDevice().CreateStream(flags != CU_STREAM_NON_BLOCKING));
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return Call([&] {
    Require(flags == 0, Status::kInvalidValue, "flags must be 0");
    MarkEndOf(stream, state.events[event].mark);
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return Call([&] { CurrentDevice().WaitFor(MarkEndOf(stream)); });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return Call([&] {
    Require(flags == CU_EVENT_DEFAULT || flags == CU_EVENT_DISABLE_TIMING, Status::kInvalidValue,
            "the emulator has no such flags");
    const auto time = flags == CU_EVENT_DEFAULT ? std::make_shared<Clock::time_point>() : nullptr;
    *event = state.events.Add({&CurrentDevice(), time});
  });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return Call([&] {
    Device* device = state.events[event].device;
    Require(device == &CurrentDevice(), Status::kInvalidHandle,
            "the event belongs to another context");
    const std::shared_ptr<Clock::time_point> time = state.events[event].time;
    const auto note_time = [time] {
      if (time != nullptr) *time = Clock::now();
    };
    state.events[event] = {device, time, Submit(stream, note_time)};
  });
}

CUresult cuEventQuery(CUevent event) {
  return Call([&] {
    Event& queried = state.events[event];
    if (++queried.num_queries > kQueriesBeforeProgress) queried.mark.Reach();
    Require(queried.mark.IsReached(), Status::kNotReady, "device not ready");
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return Call([&] { state.events[event].device->WaitFor(state.events[event].mark); });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return Call([&] {
    const auto time_of = [](const Event& event) {
      Require(event.time != nullptr && event.mark.stream != nullptr, Status::kInvalidHandle,
              "the event keeps no time, or was never recorded");
      Require(event.mark.IsReached(), Status::kNotReady, "device not ready");
      return *event.time;
    };
    const auto elapsed = time_of(state.events[end]) - time_of(state.events[start]);
    *milliseconds = std::chrono::duration<float, std::milli>(elapsed).count();
  });
}

CUresult cuEventDestroy_v2(CUevent event) {
  return Call([&] { state.events.Remove(event); });
}

}  // namespace cinn::cuda_backend
