// The binary formats.
#pragma once

#include <algorithm>
#include <bit>

#include "kernels/formats/molecules/readers/frames.hpp"

namespace traygrid::md {

bool is_dcd(const Source& source);
Trajectory index_dcd(const Source& source, const std::string& name, std::size_t frames_wanted);
FrameReader open_dcd(std::shared_ptr<Source> source, const std::string& name);

bool is_xtc(const Source& source);
Trajectory index_xtc(const Source& source, const std::string& name, std::size_t frames_wanted);
FrameReader open_xtc(std::shared_ptr<Source> source, const std::string& name);

bool is_trr(const Source& source);
Trajectory index_trr(const Source& source, const std::string& name, std::size_t frames_wanted);
FrameReader open_trr(std::shared_ptr<Source> source, const std::string& name);

bool is_netcdf(const Source& source);
Trajectory index_netcdf(const Source& source, const std::string& name, std::size_t frames_wanted);
FrameReader open_netcdf(std::shared_ptr<Source> source, const std::string& name);

// Whether plain positions that reach to `end` were lost in a crash, given the file's `size_without_zeros`.
// One atom may well lie at the origin, but not several.
inline bool ends_in_zeros(std::uint64_t end, std::uint64_t written) {
  return end > written + 6 * sizeof(double);
}

// A stretch of a file, from which numbers are taken front to back. Past the file's end it holds zeros.
class Bytes {
 public:
  Bytes(const Source& source, std::uint64_t offset, std::size_t size, std::endian order)
      : bytes_(size), order_(order) {
    if (offset < source.size())
      source.read(offset, std::span(bytes_).first(std::min<std::uint64_t>(size, source.size() - offset)));
  }

  template <typename Number>
  Number take() {
    std::array<std::byte, sizeof(Number)> stored{};
    if (rest().size() >= stored.size()) std::copy_n(rest().begin(), stored.size(), stored.begin());
    skip(stored.size());
    if (order_ != std::endian::native) std::ranges::reverse(stored);
    return std::bit_cast<Number>(stored);
  }

  // This is several times as fast as taking them one by one.
  void take_all(std::span<float> numbers) {
    const std::span<std::byte> bytes = std::as_writable_bytes(numbers);
    if (order_ != std::endian::native || rest().size() < bytes.size()) {
      for (float& number : numbers) number = take<float>();
      return;
    }
    std::copy_n(rest().begin(), bytes.size(), bytes.begin());
    skip(bytes.size());
  }

  void skip(std::size_t size) { taken_ += std::min(size, bytes_.size() - taken_); }
  std::span<const std::byte> rest() const { return std::span(bytes_).subspan(taken_); }

 private:
  std::vector<std::byte> bytes_;
  std::endian order_;
  std::size_t taken_ = 0;
};

}  // namespace traygrid::md
