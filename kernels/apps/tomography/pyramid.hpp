// Makes the chunks of an OME-Zarr image, in a round of packs for each level.
//
// A pack takes a box of its level that is one chunk deep, and works through it in bands that are one chunk
// high. It writes each band as chunks, and once more at half the size, for the next round to read. So the
// chunks do not depend on how the slabs were cut, and only an eighth of each level travels again.
#pragma once

#include <string>
#include <vector>

#include "kernels/apps/tomography/stored_values.hpp"
#include "kernels/formats/ome_zarr.hpp"

namespace traygrid::fbp {

class PyramidRound {
 public:
  // `encoding` must outlive this.
  explicit PyramidRound(const Encoding& encoding);

  int packs() const { return static_cast<int>(boxes_.size()); }
  bool is_last() const { return encoding_.level + 1 == std::ssize(levels_); }
  std::uint64_t memory_bytes() const;
  // The files of the round before that a pack reads.
  std::vector<std::string> sources_of(int pack) const;

  // The tally is empty for any level but the first.
  Tally compute(int pack, const Files& made, Outputs& outputs, int threads) const;

  // All chunks of the level, as they are named within the image's folder.
  std::vector<std::string> chunks() const;
  // The working file that holds one.
  static std::string file_of(const std::string& chunk);
  static bool makes(const std::string& file);

 private:
  // Whole lines of a level. Its floats are in [z][y][x] order.
  struct Box {
    Range z;
    Range y;
  };
  struct StoredBox {
    Box box;
    std::string file;
    std::uint64_t offset_bytes = 0;
  };

  static std::vector<Box> boxes_of(const ZarrLevel& level);
  std::vector<StoredBox> stored_boxes() const;
  std::vector<StoredBox> stored_boxes_in(Box box) const;
  void read_band(Box band, const Files& made, std::span<float> voxels, int threads) const;
  void write_chunks(Box band, std::span<const float> voxels, Outputs& outputs, int threads) const;

  const Encoding& encoding_;
  std::vector<ZarrLevel> levels_;
  ZarrLevel level_;
  std::vector<Box> boxes_;  // There is one for each pack.
  std::vector<StoredBox> stored_;
};

}  // namespace traygrid::fbp
