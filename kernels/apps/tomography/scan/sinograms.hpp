// Turns a scan's images into line integrals: -ln((projection - dark) / (flat - dark)), with the mean of the
// flats and of the darks. If the beam drifts, each view's flat is interpolated between the sets around it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernels/apps/tomography/scan/scan.hpp"

namespace traygrid::fbp {

// Reads some rows of the detector, as it is after turning.
class SinogramReader {
 public:
  // Averages the flats and darks. The scan's files must outlive the reader.
  SinogramReader(const Scan& scan, Range rows, int threads);

  // How many pixels of the flats and darks were left out of their means.
  std::uint64_t outliers() const { return outliers_; }

  // [row][view][column], with NaN where a pixel has no usable value.
  std::vector<float> read(Range views) const;
  void read(Range views, std::span<float> sinograms) const;

 private:
  using Image = std::vector<float>;  // [row][column] of the rows that are read.

  struct Beam {
    int place = 0;  // How many views came before it.
    Image pixels;   // Flat less dark.
  };

  // Outliers among darks are judged by the `light` of a flat.
  Image mean_image(const ImageStack& stack, Range images, std::span<const float> light);
  void correct(std::span<const float> measured, int view, int row, std::span<float> integrals) const;
  void read_and_turn(Range views, std::span<float> sinograms) const;

  std::shared_ptr<const ImageStack> projections_;
  std::optional<Turning> turning_;
  Range rows_;
  Range source_rows_;  // Those that are read; the same, unless the images are turned.
  int threads_;
  bool despeckles_;
  std::uint64_t outliers_ = 0;
  Image dark_;
  std::vector<Beam> beams_;  // Several if the beam drifts, and none for a scan of line integrals.
};

// Replaces each NaN by interpolating along its line of `columns`, or by 0 if all are NaN. Returns how many.
std::uint64_t repair(std::span<float> sinograms, int columns);

}  // namespace traygrid::fbp
