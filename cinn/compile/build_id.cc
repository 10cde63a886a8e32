#include "cinn/compile/build_id.h"

#include <link.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "cinn/common/arithmetic.h"

namespace cinn {
namespace {

using Segment = ElfW(Phdr);

std::string BuildIdAmong(std::string_view notes, int64_t alignment) {
  using std::string_view_literals::operator""sv;
  constexpr std::string_view kOwner = "GNU\0"sv;
  while (notes.size() >= sizeof(ElfW(Nhdr))) {
    const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(notes.data());
    const size_t content = RoundUp(sizeof(note) + note.n_namesz, alignment);
    const size_t end = RoundUp(content + note.n_descsz, alignment);
    if (end > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof(note), note.n_namesz) == kOwner) {
      return std::string(notes.substr(content, note.n_descsz));
    }
    notes.remove_prefix(end);
  }
  return "";
}

struct Search {
  uintptr_t address;
  std::string id;
};

// Returns 1, which ends the search, at the library that holds the address.
int SearchLibrary(dl_phdr_info* library, size_t /*size*/, void* context) {
  Search& search = *static_cast<Search*>(context);
  const std::span segments(library->dlpi_phdr, library->dlpi_phnum);
  const auto holds_address = [&](const Segment& segment) {
    return segment.p_type == PT_LOAD &&
           search.address - library->dlpi_addr - segment.p_vaddr < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_address)) return 0;
  for (const Segment& segment : segments) {
    if (segment.p_type != PT_NOTE || !search.id.empty()) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* notes = reinterpret_cast<const char*>(library->dlpi_addr + segment.p_vaddr);
    search.id = BuildIdAmong({notes, segment.p_memsz}, segment.p_align == 8 ? 8 : 4);
  }
  return 1;
}

}  // namespace

std::string BuildIdAt(const void* address) {
  Search search{reinterpret_cast<uintptr_t>(address)};
  dl_iterate_phdr(SearchLibrary, &search);
  return search.id;
}

}  // namespace cinn
