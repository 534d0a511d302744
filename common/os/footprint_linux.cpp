#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <span>

#include "common/os/footprint.hpp"

namespace traygrid {
namespace {

// A segment that was never writable holds only what its file does.
int release_code(dl_phdr_info* library, std::size_t /*size*/, void* /*nothing*/) {
  const auto page_bytes = static_cast<std::uintptr_t>(::getpagesize());
  for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    const std::uintptr_t start = library->dlpi_addr + segment.p_vaddr;
    const std::uintptr_t first = (start + page_bytes - 1) / page_bytes * page_bytes;
    const std::uintptr_t end = (start + segment.p_memsz) / page_bytes * page_bytes;
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0 || first >= end) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
    ::madvise(reinterpret_cast<void*>(first), end - first, MADV_DONTNEED);
  }
  return 0;
}

}  // namespace

void shrink_footprint() {
  ::malloc_trim(0);
  ::dl_iterate_phdr(release_code, nullptr);
}

void share_one_heap() { ::mallopt(M_ARENA_MAX, 1); }

}  // namespace traygrid
