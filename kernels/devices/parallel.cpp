#include "kernels/devices/parallel.hpp"

#include <omp.h>

#include <exception>

namespace traygrid {

void parallel_for(int threads, int items, const std::function<void(int item, int thread)>& work) {
  std::exception_ptr failure;
  // Dynamic, because the machine's owner may take any core at any time.
#pragma omp parallel for num_threads(threads) \
    schedule(dynamic) if (threads > 1 && items > 1 && omp_in_parallel() == 0)
  for (int item = 0; item < items; ++item) {
    try {
      work(item, omp_get_thread_num());
    } catch (...) {
#pragma omp critical
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace traygrid
