#include <malloc.h>

#include <cstdint>

#include "common/os/api_windows.hpp"
#include "common/os/footprint.hpp"

namespace traygrid {

void shrink_footprint() {
  ::_heapmin();
  ::SetProcessWorkingSetSize(::GetCurrentProcess(), SIZE_MAX, SIZE_MAX);  // These sizes mean "empty it".
}

void share_one_heap() {}  // Windows has only one.

}  // namespace traygrid
