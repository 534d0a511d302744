#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace traygrid {

// Calls `work(i)` for each i below `count`, on up to `threads` threads, this one among them. The first
// exception stops the rest from starting, and is thrown when those under way have ended.
inline void for_each_parallel(std::size_t count, std::size_t threads,
                              const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::once_flag failed;
  std::exception_ptr failure;
  const auto drain = [&] {
    try {
      for (std::size_t i = next++; i < count; i = next++) work(i);
    } catch (...) {
      next = count;
      std::call_once(failed, [&] { failure = std::current_exception(); });
    }
  };
  std::vector<std::jthread> helpers;
  try {
    for (std::size_t i = 1; i < std::min(threads, count); ++i) helpers.emplace_back(drain);
  } catch (const std::system_error&) {
    drain();  // The account may start no more threads, so fewer do the work.
  }
  drain();
  helpers.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace traygrid
