#pragma once

#include <functional>

namespace traygrid {

// Calls `work(item, thread)` for each item in [0, items), on at most `threads` OpenMP threads numbered from
// 0. With one thread the items run in order, on the caller's. So they do in a call from within `work`. The
// first exception is rethrown here.
void parallel_for(int threads, int items, const std::function<void(int item, int thread)>& work);

}  // namespace traygrid
