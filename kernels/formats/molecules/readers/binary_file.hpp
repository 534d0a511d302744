// The binary formats.
#pragma once

#include <algorithm>
#include <bit>

#include "kernels/devices/raw_vector.hpp"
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
    const std::size_t stored =
        offset < source.size() ? std::min<std::uint64_t>(size, source.size() - offset) : 0;
    if (stored > 0) source.read(offset, std::span(bytes_).first(stored));
    std::ranges::fill(std::span(bytes_).subspan(stored), std::byte{});
  }

  template <typename Number>
  Number take() {
    std::array<std::byte, sizeof(Number)> stored{};
    if (rest().size() >= stored.size()) std::copy_n(rest().begin(), stored.size(), stored.begin());
    skip(stored.size());
    if (order_ != std::endian::native) std::ranges::reverse(stored);
    return std::bit_cast<Number>(stored);
  }

  // This is many times as fast as taking them one by one, since they stay where they are. Only a multiple of
  // four bytes may have been taken before. It gives fewer if the stretch ends.
  std::span<const float> take_floats(std::size_t count) {
    const std::span bytes = std::span(bytes_).subspan(taken_, std::min(count, rest().size() / 4) * 4);
    if (order_ != std::endian::native) {
      for (std::size_t at = 0; at < bytes.size(); at += 4) std::ranges::reverse(bytes.subspan(at, 4));
    }
    skip(bytes.size());
    return {reinterpret_cast<const float*>(bytes.data()), bytes.size() / 4};
  }

  void skip(std::size_t size) { taken_ += std::min(size, bytes_.size() - taken_); }
  std::span<const std::byte> rest() const { return std::span(bytes_).subspan(taken_); }

 private:
  RawVector<std::byte> bytes_;
  std::endian order_;
  std::size_t taken_ = 0;
};

}  // namespace traygrid::md
