#include "kernels/formats/agreement.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace traygrid {
namespace {

// In a large file the norm would hide a wrong pixel. So no value may be off by more than this many times the
// tolerance, as a share of the largest value.
constexpr double outlier_factor = 10;
constexpr std::uint64_t block_bytes = 1 << 20;

class Difference {
 public:
  void add(double one, double other) {
    squared_errors_ += (one - other) * (one - other);
    squares_ += (one * one + other * other) / 2;
    largest_error_ = std::max(largest_error_, std::abs(one - other));
    largest_ = std::max({largest_, std::abs(one), std::abs(other)});
  }

  bool is_within(Tolerance tolerance) const {
    return std::isfinite(squares_) && std::sqrt(squared_errors_) <= tolerance.norm * std::sqrt(squares_) &&
           largest_error_ <= outlier_factor * tolerance.norm * largest_;
  }

 private:
  double squared_errors_ = 0;
  double squares_ = 0;
  double largest_error_ = 0;
  double largest_ = 0;
};

template <typename Value>
std::vector<Value> read_block(const Source& source, std::uint64_t offset) {
  std::vector<Value> values(std::min(block_bytes, source.size() - offset) / sizeof(Value));
  source.read(offset, std::as_writable_bytes(std::span(values)));
  return values;
}

template <typename Value>
bool values_agree(const Source& one, const Source& other, Tolerance tolerance) {
  if (one.size() != other.size() || one.size() % sizeof(Value) != 0) return false;
  Difference difference;
  for (std::uint64_t offset = 0; offset < one.size(); offset += block_bytes) {
    const std::vector<Value> ones = read_block<Value>(one, offset);
    const std::vector<Value> others = read_block<Value>(other, offset);
    for (std::size_t i = 0; i < ones.size(); ++i) {
      const bool is_gap = tolerance.allows_gaps && std::isnan(ones[i]) && std::isnan(others[i]);
      if (!is_gap) difference.add(ones[i], others[i]);
    }
  }
  return difference.is_within(tolerance);
}

}  // namespace

bool floats_agree(const Source& one, const Source& other, Tolerance tolerance) {
  return values_agree<float>(one, other, tolerance);
}

bool doubles_agree(const Source& one, const Source& other, Tolerance tolerance) {
  return values_agree<double>(one, other, tolerance);
}

bool statistics_agree(const Statistics& one, const Statistics& other, Tolerance tolerance) {
  Difference difference;
  difference.add(one.minimum, other.minimum);
  difference.add(one.maximum, other.maximum);
  difference.add(one.mean, other.mean);
  difference.add(one.standard_deviation(), other.standard_deviation());
  return one.count == other.count && difference.is_within(tolerance);
}

}  // namespace traygrid
