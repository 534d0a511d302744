#include "kernels/apps/tomography/live/fed_scan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/kit/feed.hpp"

namespace traygrid::fbp {
namespace {

// Either whole frames, or their live rows alone, which are like one band.
class FedStack final : public ImageStack {
 public:
  FedStack(const Files& files, std::vector<FedScan::Place> places, bool is_live)
      : files_(files), places_(std::move(places)), is_live_(is_live) {}

  Shape shape() const override {
    const PieceHeader& header = places_.front().piece->header;
    return {static_cast<int>(places_.size()), is_live_ ? live_slice_count : static_cast<int>(header.rows),
            static_cast<int>(header.columns)};
  }
  Block block() const override { return {}; }

  void read(Range images, Range rows, std::span<float> pixels) const override {
    const FedScan::Piece* opened = nullptr;
    std::unique_ptr<Source> source;
    for_each_run(images, rows, [&](const FedScan::Piece& piece, std::uint64_t offset, int run_rows) {
      if (std::exchange(opened, &piece) != &piece) source = files_.open(piece.name);
      const std::size_t count = std::size_t{piece.header.columns} * run_rows;
      read_samples({static_cast<SampleType::Kind>(piece.header.sample_kind), piece.header.sample_bytes},
                   *source, offset, pixels.first(count));
      pixels = pixels.subspan(count);
    });
  }

  bool locate(Range images, Range rows, std::vector<FileExtent>& extents) const override {
    for_each_run(images, rows, [&](const FedScan::Piece& piece, std::uint64_t offset, int run_rows) {
      add_extent(extents, piece.name, offset, piece.row_bytes() * run_rows);
    });
    return true;
  }

 private:
  // Calls `visit(piece, offset, rows)` for the rows that each image has in each band.
  void for_each_run(Range images, Range rows, const auto& visit) const {
    const int all_rows = shape().rows;
    for (const auto& [piece, index] : std::span(places_).subspan(images.first, images.size())) {
      const int band_rows = is_live_ ? live_slice_count : static_cast<int>(piece->header.band_rows);
      const std::uint64_t start = is_live_ ? piece->live_offset() : piece->frames_offset();
      for (int top = rows.first - rows.first % band_rows; top < rows.end; top += band_rows) {
        const Range band = overlap({top, top + band_rows}, {0, all_rows});
        const Range run = overlap(band, rows);
        const std::uint64_t rows_before = std::uint64_t{piece->header.frames} * top +
                                          static_cast<std::uint64_t>(index) * band.size() + (run.first - top);
        visit(*piece, start + rows_before * piece->row_bytes(), run.size());
      }
    }
  }

  const Files& files_;
  std::vector<FedScan::Place> places_;
  bool is_live_;
};

bool has_known_samples(const PieceHeader& header) {
  constexpr auto real = static_cast<std::uint32_t>(SampleType::Kind::real);
  return header.sample_kind <= real && std::has_single_bit(header.sample_bytes) &&
         header.sample_bytes <= sizeof(double) && (header.sample_kind != real || header.sample_bytes > 1);
}

FedScan::Piece read_piece_header(const Source& source, const std::string& name) {
  FedScan::Piece piece{name};
  const PieceHeader& header = piece.header;
  if (source.size() >= sizeof header) source.read(0, std::as_writable_bytes(std::span(&piece.header, 1)));
  if (header.format != PieceHeader().format)
    throw bad_input("{} is not in the format that fbp takes: feed it with --follow, or from Python", name);
  if (header.frames > 0) checked_shape(header.frames, header.rows, header.columns, name);
  const bool has_bands = header.band_rows > 0 && header.band_rows <= header.rows;
  if ((header.frames > 0 && !(has_known_samples(header) && has_bands)) ||
      source.size() != piece.frames_offset() + piece.row_bytes() * header.frames * header.rows)
    throw bad_input("{} does not hold what its header says", name);
  return piece;
}

// The unit is settled from all the angles, since a few degrees would pass for radians.
void keep_first_angles(AngleList& angles, std::size_t count) {
  std::vector<double> radians = to_radians(angles);
  if (angles.unit.empty()) angles.unit = radians == angles.values ? "rad" : "deg";
  angles.values.resize(count);
  radians.resize(count);
  if (is_mislabelled(angles)) angles = {std::move(radians), "rad", angles.origin};
}

}  // namespace

FedScan::FedScan(const Files& files) : files_(files) {
  Journal journal;
  for (std::string name; files.is_file(name = tg::piece_name(std::ssize(pieces_)));) {
    const std::unique_ptr<Source> source = files.open(name);
    const auto& piece = pieces_.emplace_back(std::make_shared<Piece>(read_piece_header(*source, name)));
    journal.read(read_bytes(*source, sizeof(PieceHeader), piece->header.journal_bytes));
    for (int index = 0; std::cmp_less(index, piece->header.frames); ++index)
      frames_.push_back({piece, index});
  }
  contents_ = journal.contents();
}

// After a gap in the files' numbers, nobody knows which angle is whose.
Contents FedScan::contents_so_far() const {
  Contents contents = contents_;
  std::vector<double>& angles = contents.angles.values;
  angles.erase(std::ranges::find_if(angles, [](double angle) { return std::isnan(angle); }), angles.end());
  const std::size_t count = std::min(angles.size(), contents.views.size());
  if (count == 0 || !contents.numbering_gap.empty()) return contents;
  contents.views.resize(count);
  if (!contents.name_numbers.empty()) contents.name_numbers.resize(count);
  keep_first_angles(contents.angles, count);
  return contents;
}

std::vector<FedScan::Place> FedScan::places_of(const std::vector<int>& frames) const {
  std::vector<Place> places;
  for (const int frame : frames) {
    if (frame >= std::ssize(frames_))
      throw bad_input("the feed's journal names frame {}, but only {} have come", frame, frames_.size());
    const PieceHeader& own = places.emplace_back(frames_[frame]).piece->header;
    const PieceHeader& first = places.front().piece->header;
    if (own.rows != first.rows || own.columns != first.columns) {
      throw bad_input(
          "the scan has an image of {} x {} pixels among those of {} x {}: all must be of one size",
          own.columns, own.rows, first.columns, first.rows);
    }
  }
  return places;
}

std::shared_ptr<const ImageStack> FedScan::images(const std::vector<int>& frames) const {
  return frames.empty() ? nullptr : std::make_shared<FedStack>(files_, places_of(frames), false);
}

std::shared_ptr<const ImageStack> FedScan::live_rows_of(const std::vector<int>& frames) const {
  return frames.empty() ? nullptr : std::make_shared<FedStack>(files_, places_of(frames), true);
}

std::array<std::uint32_t, live_slice_count> FedScan::live_rows(int frame) const {
  return places_of({frame}).front().piece->header.live_rows;
}

std::vector<FileExtent> FedScan::live_extents() const {
  std::vector<FileExtent> extents;
  extents.reserve(pieces_.size());
  for (const auto& piece : pieces_) extents.push_back({piece->name, 0, piece->frames_offset()});
  return extents;
}

Recording read_fed_recording(const Files& files, const std::string& name) {
  const FedScan fed(files);
  if (fed.contents().views.size() < 2)
    throw bad_input("{} has brought {} views, but a slice needs many", name, fed.contents().views.size());
  const Contents contents = fed.contents().is_complete ? fed.contents() : fed.contents_so_far();
  std::vector<std::string> pieces;
  for (const FileExtent& extent : fed.live_extents()) pieces.push_back(extent.file);
  Recording recording;
  recording.projections.stack = fed.images(contents.views);
  recording.flats.stack = fed.images(contents.flats);
  recording.darks.stack = fed.images(contents.darks);
  recording.projections.files = recording.flats.files = recording.darks.files = pieces;
  recording.flats.places = contents.flat_places;
  if (!contents.angles.values.empty()) recording.angles = contents.angles;
  recording.setting = contents.setting;
  recording.name_numbers = contents.name_numbers;
  recording.numbering_gap = contents.numbering_gap;
  recording.is_fed = true;
  return recording;
}

}  // namespace traygrid::fbp
