#include "kernels/devices/cuda/ferries.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/devices/cuda/streams.hpp"

namespace traygrid::cuda {

class Ferries::Ferry {
 public:
  Ferry() {
    void* memory = nullptr;
    CUDA_CALL(cuMemAllocHost, &memory, capacity);
    memory_.reset(memory);
  }

  void send(CUdeviceptr address, std::span<const std::byte> bytes) {
    if (is_pinned(bytes.data())) return carry(address, bytes.data(), bytes.size());
    for (std::size_t sent = 0; sent < bytes.size(); sent += capacity) {
      const std::size_t count = std::min(capacity, bytes.size() - sent);
      std::memcpy(memory_.get(), &bytes[sent], count);
      carry(address + sent, memory_.get(), count);
    }
  }

 private:
  static constexpr std::size_t capacity = 4 << 20;

  struct Free {
    void operator()(void* memory) const { CUDA_TRY(cuMemFreeHost, memory); }
  };

  static bool is_pinned(const void* memory) {
    unsigned type = 0;
    return CUDA_TRY(cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                    reinterpret_cast<CUdeviceptr>(memory)) == CUDA_SUCCESS;
  }

  void carry(CUdeviceptr address, const void* pinned, std::size_t bytes) {
    CUDA_CALL(cuMemcpyHtoDAsync, address, pinned, bytes, stream_.get());
    stream_.finish();
  }

  std::unique_ptr<void, Free> memory_;
  Stream stream_;
};

Ferries::Ferries() = default;
Ferries::~Ferries() = default;

void Ferries::send(CUdeviceptr address, std::span<const std::byte> bytes) {
  std::unique_ptr<Ferry> ferry;
  std::unique_lock lock(mutex_);
  if (!idle_.empty()) {
    ferry = std::move(idle_.back());
    idle_.pop_back();
  }
  lock.unlock();
  if (!ferry) ferry = std::make_unique<Ferry>();
  ferry->send(address, bytes);
  lock.lock();
  idle_.push_back(std::move(ferry));
}

void Ferries::clear() { idle_.clear(); }

}  // namespace traygrid::cuda
