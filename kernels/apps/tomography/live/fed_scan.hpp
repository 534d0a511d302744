// A scan that comes through the job's feed. Each piece of it has, in this order,
//
//   a PieceHeader
//   lines of the journal
//   three rows of each of its frames, as [frame][row][column]. The live slices need no more.
//   its frames, as [band][frame][row][column]. A worker fetches only the bands of its slabs.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernels/apps/tomography/live/contents.hpp"
#include "kernels/formats/samples.hpp"

namespace traygrid::fbp {

// The option `scan` is this, followed by any name.
inline constexpr std::string_view fed_scan_prefix = "feed:";
inline bool is_fed_scan(const std::string& name) { return name.starts_with(fed_scan_prefix); }

inline constexpr int live_slice_count = 3;
inline constexpr const char* live_picture_name = "live.png";

struct PieceHeader {
  std::array<char, 8> format{'F', 'B', 'P', 'F', 'E', 'E', 'D', '1'};
  std::uint32_t journal_bytes = 0;
  std::uint32_t frames = 0;  // If there are none, the rest is 0 too.
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  std::uint32_t sample_kind = 0;  // A SampleType::Kind.
  std::uint32_t sample_bytes = 0;
  std::uint32_t band_rows = 0;  // The last band may have fewer.
  std::array<std::uint32_t, live_slice_count> live_rows{};
};

// The pieces that a step can see. `files` must outlive this and its stacks.
class FedScan {
 public:
  // Throws bad_input if a piece is malformed.
  explicit FedScan(const Files& files);

  const Contents& contents() const { return contents_; }
  // The contents with only those views that have an angle, and only their angles.
  Contents contents_so_far() const;

  // These two give null for no frames, and throw bad_input unless the frames are of one size.
  std::shared_ptr<const ImageStack> images(const std::vector<int>& frames) const;
  std::shared_ptr<const ImageStack> live_rows_of(const std::vector<int>& frames) const;
  // Which rows of this frame those are.
  std::array<std::uint32_t, live_slice_count> live_rows(int frame) const;

  // Each piece, up to the end of its live rows.
  std::vector<FileExtent> live_extents() const;

  struct Piece {
    std::string name;
    PieceHeader header;

    std::uint64_t row_bytes() const { return std::uint64_t{header.columns} * header.sample_bytes; }
    std::uint64_t live_offset() const { return sizeof header + header.journal_bytes; }
    std::uint64_t frames_offset() const {
      return live_offset() + row_bytes() * header.frames * live_slice_count;
    }
  };
  struct Place {
    std::shared_ptr<const Piece> piece;
    int index = 0;  // Among the piece's frames.
  };

 private:
  std::vector<Place> places_of(const std::vector<int>& frames) const;

  const Files& files_;
  std::vector<std::shared_ptr<const Piece>> pieces_;
  std::vector<Place> frames_;
  Contents contents_;
};

// A scan that is not complete is taken as far as it has come.
Recording read_fed_recording(const Files& files, const std::string& name);

}  // namespace traygrid::fbp
