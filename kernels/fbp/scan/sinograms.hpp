// Turns a scan's images into line integrals: -ln((projection - dark) / (flat - dark)), with the mean of the
// flats and of the darks.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/fbp/scan/scan.hpp"

namespace traygrid::fbp {

// Reads some rows of the detector.
class SinogramReader {
 public:
  // Averages the flats and darks. `scan` must outlive the reader.
  SinogramReader(const Scan& scan, Range rows, int threads);

  Range rows() const { return rows_; }

  // [row][view][column], with NaN where a pixel has no usable value.
  std::vector<float> read(Range views) const;
  void read(Range views, std::span<float> sinograms) const;

 private:
  std::vector<float> mean_image(const ImageStack& stack) const;
  void correct(std::span<const float> measured, int row, std::span<float> integrals) const;

  const Scan& scan_;
  Range rows_;
  int threads_;
  std::vector<float> dark_;  // [row][column]
  std::vector<float> beam_;  // Flat less dark; empty for a scan of line integrals.
};

// Replaces each NaN by interpolating along its line of `columns`, or by 0 if all are NaN. Returns how many.
std::uint64_t repair(std::span<float> sinograms, int columns);

}  // namespace traygrid::fbp
