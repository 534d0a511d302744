// Transfers that run beside the kernels. Each takes a stream and page-locked memory of its own: with ordinary
// memory the driver would do the copying itself, and keep other threads from launching meanwhile.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "kernels/devices/cuda/api.hpp"

namespace traygrid::cuda {

// The context must be current in every call.
class Ferries {
 public:
  Ferries();
  ~Ferries();

  // Any thread may call. Returns when the bytes have arrived.
  void send(CUdeviceptr address, std::span<const std::byte> bytes);
  void clear();

 private:
  class Ferry;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Ferry>> idle_;
};

}  // namespace traygrid::cuda
