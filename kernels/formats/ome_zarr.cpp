#include "kernels/formats/ome_zarr.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace traygrid {
namespace {

// A viewer reads whole chunks, so small ones suit it. They grow only to keep the files few.
constexpr std::array chunk_limits{Shape{64, 128, 128}, Shape{128, 128, 128}, Shape{128, 256, 256}};
constexpr std::uint64_t most_wanted_chunks = 4096;
constexpr int smallest_level_side = 64;

// The length is shared out evenly, so that the last chunk needs little filling.
int fitted_chunk_side(int length, int limit) {
  if (length <= limit) return length;
  return 2 * divide_up(length, 2 * divide_up(length, limit));
}

ZarrLevel level_of(Shape shape, Shape limit, Shape step = {}) {
  return {shape,
          {fitted_chunk_side(shape.images, limit.images), fitted_chunk_side(shape.rows, limit.rows),
           fitted_chunk_side(shape.columns, limit.columns)},
          step};
}

// An axis of one voxel stays as it is.
ZarrLevel level_after(const ZarrLevel& level, Shape limit) {
  Shape shape = level.shape;
  Shape step = level.step;
  for (const auto axis : {&Shape::images, &Shape::rows, &Shape::columns}) {
    if (shape.*axis > 1) step.*axis *= 2;
    shape.*axis = divide_up(shape.*axis, 2);
  }
  return level_of(shape, limit, step);
}

std::array<int, 3> sides_of(Shape shape) { return {shape.images, shape.rows, shape.columns}; }

std::string zarr_array_json(const ZarrLevel& level, const VolumeFacts& facts) {
  return fmt::format(R"({{
  "zarr_format": 2,
  "shape": [{}],
  "chunks": [{}],
  "dtype": "{}",
  "order": "C",
  "compressor": null,
  "filters": null,
  "fill_value": 0,
  "dimension_separator": "/"
}}
)",
                     fmt::join(sides_of(level.shape), ", "), fmt::join(sides_of(level.chunk), ", "),
                     facts.scale ? "<u2" : "<f4");
}

// A translation says where the middle of the level's first voxel lies.
std::string zarr_dataset_json(std::size_t index, const ZarrLevel& level, const VolumeFacts& facts) {
  const double voxel = facts.voxel_angstroms > 0 ? facts.voxel_um() : 1;
  const std::array<int, 3> step = sides_of(level.step);
  std::array<double, 3> scale{};
  std::array<double, 3> translation{};
  for (std::size_t axis = 0; axis < step.size(); ++axis) {
    scale[axis] = voxel * step[axis];
    translation[axis] = voxel * (facts.origin[axis] + (step[axis] - 1) / 2.0);
  }
  return fmt::format(R"(
      {{"path": "{}", "coordinateTransformations": [
        {{"type": "scale", "scale": [{:.12g}]}},
        {{"type": "translation", "translation": [{:.12g}]}}]}})",
                     index, fmt::join(scale, ", "), fmt::join(translation, ", "));
}

std::string zarr_multiscales_json(const std::vector<ZarrLevel>& levels, const VolumeFacts& facts) {
  std::vector<std::string> datasets;
  datasets.reserve(levels.size());
  for (const ZarrLevel& level : levels) datasets.push_back(zarr_dataset_json(datasets.size(), level, facts));
  return fmt::format(R"("multiscales": [{{
    "version": "0.4",
    "name": "volume",
    "type": "mean",
    "metadata": {{"description": "Each voxel is the mean of those that it covers in the level before."}},
    "axes": [
      {{"name": "z", "type": "space"{0}}},
      {{"name": "y", "type": "space"{0}}},
      {{"name": "x", "type": "space"{0}}}],
    "datasets": [{1}]
  }}])",
                     facts.voxel_angstroms > 0 ? R"(, "unit": "micrometer")" : "", fmt::join(datasets, ","));
}

// It gives a viewer its first contrast, which a few extreme voxels should not spoil.
std::string zarr_display_json(Shape volume, const Statistics& statistics) {
  constexpr double shown_deviations = 6;
  const double reach = shown_deviations * statistics.standard_deviation();
  const double maximum = reach > 0 ? statistics.maximum : statistics.minimum + 1;
  return fmt::format(R"("omero": {{
    "version": "0.4",
    "channels": [{{"label": "volume", "active": true, "color": "FFFFFF",
      "window": {{"min": {:.9g}, "max": {:.9g}, "start": {:.9g}, "end": {:.9g}}}}}],
    "rdefs": {{"model": "greyscale", "defaultZ": {}}}
  }})",
                     statistics.minimum, maximum, std::max(statistics.minimum, statistics.mean - reach),
                     reach > 0 ? std::min(maximum, statistics.mean + reach) : maximum, volume.images / 2);
}

std::string zarr_attributes_json(std::vector<std::string> members, const VolumeFacts& facts) {
  for (const auto& [name, value] : facts.numbers())
    members.push_back(fmt::format("{:?}: {:.9g}", name, value));
  if (!facts.notes.empty())
    members.push_back(fmt::format(R"("notes": [{:?}])", fmt::join(facts.notes, ", ")));
  return fmt::format("{{\n  {}\n}}\n", fmt::join(members, ",\n  "));
}

}  // namespace

Shape ZarrLevel::chunks() const {
  return {divide_up(shape.images, chunk.images), divide_up(shape.rows, chunk.rows),
          divide_up(shape.columns, chunk.columns)};
}

std::vector<ZarrLevel> zarr_levels(Shape volume) {
  // If none gives few enough, the search ends at the last.
  const Shape limit = *std::find_if(chunk_limits.begin(), chunk_limits.end() - 1, [&](Shape each) {
    return level_of(volume, each).chunks().pixels() <= most_wanted_chunks;
  });
  std::vector<ZarrLevel> levels{level_of(volume, limit)};
  do {
    levels.push_back(level_after(levels.back(), limit));
  } while (std::ranges::max(sides_of(levels.back().shape)) > smallest_level_side);
  return levels;
}

std::string zarr_chunk_name(int level, int section, int row, int column) {
  return fmt::format("{}/{}/{}/{}", level, section, row, column);
}

std::map<std::string, std::string> zarr_metadata(Shape volume, const VolumeFacts& facts,
                                                 const Statistics& statistics) {
  const std::vector<ZarrLevel> levels = zarr_levels(volume);
  std::map<std::string, std::string> files{
      {".zgroup", "{\"zarr_format\": 2}\n"},
      {".zattrs", zarr_attributes_json(
                      {zarr_multiscales_json(levels, facts), zarr_display_json(volume, statistics)}, facts)}};
  for (std::size_t index = 0; index < levels.size(); ++index)
    files[fmt::format("{}/.zarray", index)] = zarr_array_json(levels[index], facts);
  return files;
}

}  // namespace traygrid
