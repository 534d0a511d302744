#pragma once

#include <algorithm>
#include <cstddef>
#include <thread>

namespace traygrid::cli {

// How many blobs are on their way at once. Four keep a network busy; a faster link takes more cores.
inline std::size_t parallel_transfers() {
  return std::clamp(std::thread::hardware_concurrency() / 2, 4U, 8U);
}

}  // namespace traygrid::cli
