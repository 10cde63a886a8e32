// Device memory. Its addresses are made up and never reused, so host code that follows one faults,
// and a stale one is recognised.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>

#include "tests/emulator/guarded_pages.h"

namespace cinn::emulator {

using Address = unsigned long long;

// A stream-ordered allocation. It has an address at once, but memory only from when its stream
// reaches the allocation until a stream reaches its release.
class Allocation {
 public:
  Allocation(int device, Address address, size_t bytes);
  ~Allocation();

  int device() const { return device_; }
  Address address() const { return address_; }
  size_t bytes() const { return bytes_; }

  // Fresh memory holds NaNs.
  void BeginLife();
  void EndLife();

  // These throw Failure outside the allocation's life.
  std::span<std::byte> Contents() const;
  // Throws Failure if something wrote just outside the contents. Further off, it would have
  // faulted.
  void CheckMargins() const;

 private:
  int device_;
  Address address_;
  size_t bytes_;
  std::optional<GuardedPages> pages_;
};

// An address, and the allocation that it lies in.
struct Location {
  std::shared_ptr<Allocation> allocation;
  size_t offset;

  std::byte* HostPointer() const { return allocation->Contents().data() + offset; }
};

// The allocations of all devices, as the caller of the driver sees them.
class AddressSpace {
 public:
  // Throws Failure if the device is full.
  std::shared_ptr<Allocation> Reserve(int device, size_t bytes);
  std::shared_ptr<Allocation> Release(Address address);
  // Throws Failure unless one allocation holds all of the bytes.
  Location Find(Address address, size_t bytes) const;

 private:
  std::map<Address, std::shared_ptr<Allocation>> allocations_;
  std::map<int, size_t> bytes_in_use_;
  Address next_address_ = 0x00f0'0000'0000'0000;  // Above all that a process can map.
};

}  // namespace cinn::emulator
