#include <malloc.h>

#include <cstdint>

#include "common/os/api_windows.hpp"
#include "worker/agent/footprint.hpp"

namespace traygrid::agent {

void shrink_footprint() {
  ::_heapmin();
  ::SetProcessWorkingSetSize(::GetCurrentProcess(), SIZE_MAX, SIZE_MAX);  // These sizes mean "empty it".
}

}  // namespace traygrid::agent
