#include "kernels/apps/tomography/regrouping.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace traygrid::fbp {
namespace {

constexpr int most_bands = 64;  // Bounds the number of files; a band is one or more whole slabs.
constexpr const char* probe_band = "probes";
constexpr const char* piece_mark = ".views-";

std::string band_name(Range band) { return fmt::format("rows-{}", band.first); }

std::string piece_name(const std::string& band, Range views) {
  return fmt::format("{}{}{}", band, piece_mark, views.first);
}

void write_rows(const ViewBatch& batch, Range rows, const std::string& band, Outputs& outputs) {
  const std::size_t row_pixels = batch.sinograms.size() / batch.rows.size();
  const auto part =
      batch.sinograms.subspan((rows.first - batch.rows.first) * row_pixels, rows.size() * row_pixels);
  outputs.append(piece_name(band, batch.views), std::as_bytes(part));
}

}  // namespace

Regrouping::Regrouping(Shape scan, Range rows, int slab_rows, std::vector<int> probe_rows, int batch_views)
    : scan_(scan),
      rows_(rows),
      band_rows_(slab_rows * (1 + (rows.size() - 1) / (slab_rows * most_bands))),
      probe_rows_(std::move(probe_rows)),
      batch_views_(batch_views) {}

Range Regrouping::rows_to_read(Range rows, const std::vector<int>& probe_rows) {
  for (const int row : probe_rows) rows = {std::min(rows.first, row), std::max(rows.end, row + 1)};
  return rows;
}

bool Regrouping::is_piece(const std::string& name) { return name.find(piece_mark) != std::string::npos; }

std::vector<Range> Regrouping::batches() const { return split({0, scan_.images}, batch_views_); }

void Regrouping::write_bands(const ViewBatch& batch, Outputs& outputs) const {
  for (const Range band : split(rows_, band_rows_)) write_rows(batch, band, band_name(band), outputs);
}

void Regrouping::write_probes(const ViewBatch& batch, Outputs& outputs) const {
  for (const int row : probe_rows_) write_rows(batch, {row, row + 1}, probe_band, outputs);
}

std::vector<std::string> Regrouping::pieces_of(Range slab) const {
  std::vector<std::string> names;
  for (const Range views : batches()) names.push_back(piece_name(band_name(band_of(slab)), views));
  return names;
}

void Regrouping::read_slab(const Files& pieces, Range slab, std::span<float> sinograms) const {
  const Range band = band_of(slab);
  gather(pieces, band_name(band), {slab.first - band.first, slab.end - band.first}, sinograms);
}

std::vector<float> Regrouping::read_probes(const Files& pieces) const {
  const int count = static_cast<int>(probe_rows_.size());
  std::vector<float> probes(Shape{count, scan_.images, scan_.columns}.pixels());
  gather(pieces, probe_band, {0, count}, probes);
  return probes;
}

Range Regrouping::band_of(Range slab) const {
  const int first = slab.first - (slab.first - rows_.first) % band_rows_;
  return overlap(rows_, {first, first + band_rows_});
}

void Regrouping::gather(const Files& pieces, const std::string& band, Range rows_in_band,
                        std::span<float> sinograms) const {
  const std::size_t columns = scan_.columns;
  for (const Range views : batches()) {
    const std::unique_ptr<Source> piece = pieces.open(piece_name(band, views));
    for (int row = rows_in_band.first; row < rows_in_band.end; ++row) {
      const std::size_t line =
          static_cast<std::size_t>(row - rows_in_band.first) * scan_.images + views.first;
      const auto part = sinograms.subspan(line * columns, views.size() * columns);
      piece->read(row * part.size_bytes(), std::as_writable_bytes(part));
    }
  }
}

}  // namespace traygrid::fbp
