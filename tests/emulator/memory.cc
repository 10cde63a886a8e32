#include "tests/emulator/memory.h"

#include <algorithm>
#include <array>
#include <ios>

#include "cinn/common/arithmetic.h"
#include "tests/emulator/address_sanitizer.h"
#include "tests/emulator/failure.h"
#include "tests/emulator/settings.h"

namespace cinn::emulator {
namespace {

constexpr size_t kAlignment = 256;  // All that the real driver promises.
constexpr size_t kGapBytes = size_t{1} << 20;
constexpr std::byte kFresh{0xff};
constexpr std::byte kMargin{0xfb};

// The parts of the pages before and after the contents.
std::array<std::span<std::byte>, 2> Margins(const GuardedPages& pages,
                                            std::span<std::byte> contents) {
  return {std::span(pages.begin(), contents.data()),
          std::span(contents.data() + contents.size(), pages.end())};
}

}  // namespace

Allocation::Allocation(int device, Address address, size_t bytes)
    : device_(device), address_(address), bytes_(bytes) {}

Allocation::~Allocation() { EndLife(); }

void Allocation::BeginLife() {
  pages_.emplace(bytes_);
  std::ranges::fill(Contents(), kFresh);
  for (const std::span<std::byte> margin : Margins(*pages_, Contents())) {
    std::ranges::fill(margin, kMargin);
    ForbidAccess(margin);
  }
}

void Allocation::EndLife() {
  if (pages_) AllowAccess({pages_->begin(), pages_->end()});
  pages_.reset();
}

std::span<std::byte> Allocation::Contents() const {
  Require(pages_.has_value(), Status::kIllegalAddress, "an allocation of ", bytes_,
          " bytes is used before its stream has made it, or after a stream has freed it");
  // At the end of its pages, because most overruns go that way.
  return {pages_->end() - RoundUp(bytes_, kAlignment), bytes_};
}

void Allocation::CheckMargins() const {
  for (const std::span<std::byte> margin : Margins(*pages_, Contents())) {
    Require(std::ranges::count(margin, kMargin) == margin.size(), Status::kIllegalAddress,
            "wrote outside an allocation of ", bytes_, " bytes");
  }
}

std::shared_ptr<Allocation> AddressSpace::Reserve(int device, size_t bytes) {
  const size_t free_bytes = GetSettings().memory_bytes - bytes_in_use_[device];
  Require(bytes <= free_bytes, Status::kOutOfMemory, "out of memory");
  auto allocation = std::make_shared<Allocation>(device, next_address_, bytes);
  allocations_[next_address_] = allocation;
  bytes_in_use_[device] += bytes;
  next_address_ += RoundUp(bytes, kAlignment) + kGapBytes;
  return allocation;
}

std::shared_ptr<Allocation> AddressSpace::Release(Address address) {
  const auto entry = allocations_.extract(address);
  Require(!entry.empty(), Status::kInvalidValue, "no allocation starts at 0x", std::hex, address);
  bytes_in_use_[entry.mapped()->device()] -= entry.mapped()->bytes();
  return entry.mapped();
}

Location AddressSpace::Find(Address address, size_t bytes) const {
  if (const auto after = allocations_.upper_bound(address); after != allocations_.begin()) {
    const auto& [start, allocation] = *std::prev(after);
    const size_t offset = address - start;
    if (offset <= allocation->bytes() && bytes <= allocation->bytes() - offset) {
      return {allocation, offset};
    }
  }
  throw Failure(Status::kInvalidValue, "no allocation holds the ", bytes, " bytes at 0x", std::hex,
                address);
}

}  // namespace cinn::emulator
