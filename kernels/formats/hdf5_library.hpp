// What every use of the HDF5 C library needs.
#pragma once

#include <hdf5.h>

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <string>
#include <utility>

namespace traygrid {

// Hold this around calls into the library, which not every system builds thread-safe. It also keeps the
// library from printing its errors.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock_hdf5();

// The innermost cause of the library's last failure on this thread.
std::string hdf5_complaint();

// Owns an identifier of any kind. It is false if the call that should have made it failed.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id) : id_(id) {}
  Hdf5Id(Hdf5Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  ~Hdf5Id();

  hid_t get() const { return id_; }
  explicit operator bool() const { return id_ >= 0; }

 private:
  hid_t id_;
};

// The text that `fetch(buffer, size)` gives, where a first call without a buffer returns its length.
template <typename Fetch>
std::string fetch_hdf5_text(Fetch fetch) {
  std::string text(std::max<std::int64_t>(fetch(nullptr, 0), 0), '\0');
  fetch(text.data(), text.size() + 1);
  return text;
}

}  // namespace traygrid
