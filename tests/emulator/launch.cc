#include "tests/emulator/launch.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "tests/emulator/failure.h"
#include "tests/emulator/grid.h"
#include "tests/emulator/settings.h"

namespace cinn::emulator {
namespace {

void RunInOneOrder(const Launch& launch, bool reversed) {
  std::vector<std::vector<std::byte>> values = launch.values;
  std::vector<void*> pointers(values.size());
  for (size_t i = 0; i < pointers.size(); ++i) {
    if (launch.arguments[i]) pointers[i] = launch.arguments[i]->HostPointer();
    if (!values[i].empty()) pointers[i] = values[i].data();
  }
  const Kernel& kernel = launch.kernel;
  RunGrid({kernel.module, kernel.entry, pointers.data(), launch.num_blocks, launch.block_size},
          reversed);
  for (const auto& argument : launch.arguments) {
    if (argument) argument->allocation->CheckMargins();
  }
}

void RunInBothOrders(const Launch& launch) {
  // What each writable allocation held at first, and later what the forward run left in it.
  std::map<const Allocation*, std::vector<std::byte>> copies;
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    if (!launch.arguments[i] || !launch.kernel.parameters[i].may_write()) continue;
    const Allocation& allocation = *launch.arguments[i]->allocation;
    copies[&allocation].assign(allocation.Contents().begin(), allocation.Contents().end());
  }
  RunInOneOrder(launch, /*reversed=*/false);
  for (auto& [allocation, copy] : copies) std::ranges::swap_ranges(copy, allocation->Contents());
  RunInOneOrder(launch, /*reversed=*/true);
  for (const auto& [allocation, copy] : copies) {
    Require(std::memcmp(copy.data(), allocation->Contents().data(), copy.size()) == 0,
            Status::kLaunchFailed, "a race: the result depends on the order of the threads");
  }
}

}  // namespace

void RunLaunch(const Launch& launch) {
  const ThreadOrder order = GetSettings().order;
  try {
    if (order == ThreadOrder::kBoth) {
      RunInBothOrders(launch);
    } else {
      RunInOneOrder(launch, order == ThreadOrder::kReverse);
    }
  } catch (const Failure& failure) {
    throw Failure(failure.status(), launch.kernel.name, ": ", failure.what());
  }
}

}  // namespace cinn::emulator
