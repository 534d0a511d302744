// A scan that is compressed image by image cannot be read row by row without decoding all of it for every
// slab. So a first round of packs decodes it once, a batch of views each, and writes the line integrals in
// pieces: one file for each batch and band of rows, holding [row][view][column] floats. Phase
// retrieval, which needs whole images, takes place in that round too.
#pragma once

#include <string>
#include <vector>

#include "kernels/apps/tomography/scan/sinograms.hpp"

namespace traygrid::fbp {

struct ViewBatch {
  std::span<const float> sinograms;  // [row][view][column]
  Range rows;
  Range views;
};

class Regrouping {
 public:
  // A pack will reconstruct `slab_rows` of `rows`. The `probe_rows`, which may lie outside, are kept too.
  Regrouping(Shape scan, Range rows, int slab_rows, std::vector<int> probe_rows, int batch_views);

  // The rows that each batch must read.
  static Range rows_to_read(Range rows, const std::vector<int>& probe_rows);
  static bool is_piece(const std::string& name);

  std::vector<Range> batches() const;
  void write_bands(const ViewBatch& batch, Outputs& outputs) const;
  void write_probes(const ViewBatch& batch, Outputs& outputs) const;

  std::vector<std::string> pieces_of(Range slab) const;
  // Both give [row][view][column], as SinogramReader does.
  void read_slab(const Files& pieces, Range slab, std::span<float> sinograms) const;
  std::vector<float> read_probes(const Files& pieces) const;

 private:
  Range band_of(Range slab) const;
  void gather(const Files& pieces, const std::string& band, Range rows_in_band,
              std::span<float> sinograms) const;

  Shape scan_;
  Range rows_;
  int band_rows_;
  std::vector<int> probe_rows_;
  int batch_views_;
};

}  // namespace traygrid::fbp
