#include "kernels/apps/tomography/pyramid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/text.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::fbp {
namespace {

constexpr int most_chunks_in_pack = 256;  // A pack's files all stay open until it ends.
constexpr const char* chunk_prefix = "chunk-";
constexpr const char* halved_prefix = "halved-";

std::string halved_name(int level, std::size_t pack) {
  return fmt::format("{}{}-{}", halved_prefix, level, pack);
}

Range halved(Range range) { return {range.first / 2, (range.end + 1) / 2}; }

// Where in the voxels of this shape a line begins.
std::size_t line_start(Shape shape, int z, int y) {
  return (static_cast<std::size_t>(z) * shape.rows + y) * shape.columns;
}

// Takes the mean of each 2 x 2 x 2 voxels. At an odd edge the last voxel stands in for its missing neighbour,
// which gives the mean of those that are there.
void halve(std::span<const float> voxels, Shape shape, std::vector<float>& means, int threads) {
  const Shape half{(shape.images + 1) / 2, (shape.rows + 1) / 2, (shape.columns + 1) / 2};
  const auto line = [&](int z, int y) {
    return &voxels[line_start(shape, std::min(z, shape.images - 1), std::min(y, shape.rows - 1))];
  };
  means.resize(half.pixels());
  parallel_for(threads, half.images * half.rows, [&](int item, int /*thread*/) {
    const int z = 2 * (item / half.rows);
    const int y = 2 * (item % half.rows);
    const std::array lines{line(z, y), line(z, y + 1), line(z + 1, y), line(z + 1, y + 1)};
    const auto sum_at = [&](int x) { return (lines[0][x] + lines[1][x]) + (lines[2][x] + lines[3][x]); };
    float* mean = &means[line_start(half, z / 2, y / 2)];
    for (int x = 0; x < shape.columns; x += 2)
      *mean++ = (sum_at(x) + sum_at(std::min(x + 1, shape.columns - 1))) / 8;
  });
}

}  // namespace

PyramidRound::PyramidRound(const Encoding& encoding)
    : encoding_(encoding),
      levels_(zarr_levels(encoding.layout.shape())),
      level_(levels_.at(encoding.level)),
      boxes_(boxes_of(level_)),
      stored_(stored_boxes()) {}

std::uint64_t PyramidRound::memory_bytes() const {
  const std::uint64_t band = Shape{level_.chunk.images, level_.chunk.rows, level_.shape.columns}.pixels();
  return (band + band / 2 + 2 * level_.chunk.pixels()) * sizeof(float);
}

std::vector<std::string> PyramidRound::sources_of(int pack) const {
  std::vector<std::string> files;
  for (const StoredBox& stored : stored_boxes_in(boxes_.at(pack))) {
    if (files.empty() || files.back() != stored.file) files.push_back(stored.file);
  }
  return files;
}

Tally PyramidRound::compute(int pack, const Files& made, Outputs& outputs, int threads) const {
  const Box box = boxes_.at(pack);
  Tally tally;
  std::vector<float> voxels;
  std::vector<float> means;
  for (const Range y : split(box.y, level_.chunk.rows)) {
    const Shape shape{box.z.size(), y.size(), level_.shape.columns};
    voxels.resize(shape.pixels());
    read_band({box.z, y}, made, voxels, threads);
    if (encoding_.level == 0) tally.merge(quantise(voxels, encoding_.layout.facts, threads));
    write_chunks({box.z, y}, voxels, outputs, threads);
    if (is_last()) continue;
    halve(voxels, shape, means, threads);
    write_values(outputs, halved_name(encoding_.level, pack), means);
  }
  return tally;
}

std::vector<std::string> PyramidRound::chunks() const {
  const Shape count = level_.chunks();
  std::vector<std::string> names;
  for (int z = 0; z < count.images; ++z) {
    for (int y = 0; y < count.rows; ++y) {
      for (int x = 0; x < count.columns; ++x) names.push_back(zarr_chunk_name(encoding_.level, z, y, x));
    }
  }
  return names;
}

std::string PyramidRound::file_of(const std::string& chunk) {
  return chunk_prefix + replace_all(chunk, "/", "-");
}

bool PyramidRound::makes(const std::string& file) {
  return file.starts_with(chunk_prefix) || file.starts_with(halved_prefix);
}

std::vector<PyramidRound::Box> PyramidRound::boxes_of(const ZarrLevel& level) {
  const int bands = std::max(1, most_chunks_in_pack / level.chunks().columns);
  std::vector<Box> boxes;
  for (const Range z : split({0, level.shape.images}, level.chunk.images)) {
    for (const Range y : split({0, level.shape.rows}, bands * level.chunk.rows)) boxes.push_back({z, y});
  }
  return boxes;
}

// The first level lies in the slabs, and any other in the halved bands of the level before.
std::vector<PyramidRound::StoredBox> PyramidRound::stored_boxes() const {
  std::vector<StoredBox> stored;
  if (encoding_.level == 0) {
    const Range rows = encoding_.layout.rows;
    for (const Range slab : split(rows, encoding_.slab_rows))
      stored.push_back(
          {{{slab.first - rows.first, slab.end - rows.first}, {0, level_.shape.rows}}, slices_name(slab)});
    return stored;
  }
  const ZarrLevel& before = levels_[encoding_.level - 1];
  const std::vector<Box> boxes = boxes_of(before);
  for (std::size_t pack = 0; pack < boxes.size(); ++pack) {
    std::uint64_t offset_bytes = 0;
    for (const Range y : split(boxes[pack].y, before.chunk.rows)) {
      const Box band{halved(boxes[pack].z), halved(y)};
      stored.push_back({band, halved_name(encoding_.level - 1, pack), offset_bytes});
      offset_bytes += Shape{band.z.size(), band.y.size(), level_.shape.columns}.pixels() * sizeof(float);
    }
  }
  return stored;
}

std::vector<PyramidRound::StoredBox> PyramidRound::stored_boxes_in(Box box) const {
  std::vector<StoredBox> found;
  std::ranges::copy_if(stored_, std::back_inserter(found), [&](const StoredBox& stored) {
    return overlap(stored.box.z, box.z).size() > 0 && overlap(stored.box.y, box.y).size() > 0;
  });
  return found;
}

void PyramidRound::read_band(Box band, const Files& made, std::span<float> voxels, int threads) const {
  const Shape shape{band.z.size(), band.y.size(), level_.shape.columns};
  for (const StoredBox& stored : stored_boxes_in(band)) {
    const std::unique_ptr<Source> source = made.open(stored.file);
    const Shape stored_shape{stored.box.z.size(), stored.box.y.size(), shape.columns};
    const Box common{overlap(stored.box.z, band.z), overlap(stored.box.y, band.y)};
    parallel_for(threads, common.z.size(), [&](int item, int /*thread*/) {
      const int z = common.z.first + item;
      const std::size_t from =
          line_start(stored_shape, z - stored.box.z.first, common.y.first - stored.box.y.first);
      const std::span<float> lines =
          voxels.subspan(line_start(shape, z - band.z.first, common.y.first - band.y.first),
                         Shape{1, common.y.size(), shape.columns}.pixels());
      source->read(stored.offset_bytes + from * sizeof(float), std::as_writable_bytes(lines));
    });
  }
}

void PyramidRound::write_chunks(Box band, std::span<const float> voxels, Outputs& outputs,
                                int threads) const {
  const Shape shape{band.z.size(), band.y.size(), level_.shape.columns};
  const Shape chunk = level_.chunk;
  std::vector<float> numbers(chunk.pixels());
  for (const Range x : split({0, shape.columns}, chunk.columns)) {
    if (x.size() < chunk.columns) std::ranges::fill(numbers, 0.0F);
    parallel_for(threads, shape.images, [&](int z, int /*thread*/) {
      for (int y = 0; y < shape.rows; ++y)
        std::copy_n(&voxels[line_start(shape, z, y) + x.first], x.size(), &numbers[line_start(chunk, z, y)]);
    });
    const std::string name = zarr_chunk_name(encoding_.level, band.z.first / chunk.images,
                                             band.y.first / chunk.rows, x.first / chunk.columns);
    append_stored(outputs, file_of(name), numbers, encoding_.layout.facts, threads);
  }
}

}  // namespace traygrid::fbp
