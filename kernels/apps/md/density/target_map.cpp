#include "kernels/apps/md/density/target_map.hpp"

#include <fmt/format.h>

#include "common/base/error.hpp"
#include "kernels/apps/md/fields/grid.hpp"
#include "kernels/formats/gzip.hpp"
#include "kernels/formats/mrc.hpp"
#include "kernels/formats/mrc_placement.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::md::density {
namespace {

constexpr std::uint64_t most_voxels = std::uint64_t{1} << 30;

// The EMDB gives out its maps compressed with gzip. This holds one map, which it unpacks only once.
class UnpackedMap final : public Files {
 public:
  UnpackedMap(const Files& inputs, const std::string& name) : contents_(open_unpacked(inputs, name)) {}

  bool is_file(const std::string& /*name*/) const override { return true; }
  bool is_folder(const std::string& /*name*/) const override { return false; }
  std::vector<std::string> list(const std::string& /*folder*/) const override { return {}; }
  std::unique_ptr<Source> open(const std::string& /*name*/) const override {
    return std::make_unique<Reader>(contents_);
  }

 private:
  class Reader final : public Source {
   public:
    explicit Reader(std::shared_ptr<const Source> contents) : contents_(std::move(contents)) {}
    std::uint64_t size() const override { return contents_->size(); }
    void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
      contents_->read(offset, bytes);
    }

   private:
    std::shared_ptr<const Source> contents_;
  };

  std::shared_ptr<const Source> contents_;
};

Vector voxel_of(const Params& params, const std::string& name, const MrcPlacement& placement) {
  const auto is_slanted = [](double degrees) { return degrees != 0 && std::abs(degrees - 90) > 0.01; };
  if (std::ranges::any_of(placement.degrees, is_slanted)) {
    throw bad_input("the axes of {} meet at {:g} degrees: resample it on a rectangular grid", name,
                    fmt::join(placement.degrees, ", "));
  }
  const std::optional<double> spacing = find_param<double>(params, "spacing");
  const bool is_stated =
      std::ranges::min(placement.voxel) >= 1e-3 && std::ranges::max(placement.voxel) <= 1e4;
  if (!is_stated && !spacing)
    throw bad_input("{} does not give the size of its voxels: give that as --spacing", name);
  if (is_stated && spacing) {
    throw bad_input(
        "--correlate works on the map's own grid, and {} has voxels of {:g} Å: leave out --spacing", name,
        fmt::join(placement.voxel, " x "));
  }
  return is_stated ? placement.voxel : Vector{*spacing, *spacing, *spacing};
}

// VMD and ChimeraX also go by ORIGIN unless that is zero.
Vector origin_of(const Params& params, const TargetMap& map, const MrcPlacement& placement,
                 std::vector<std::string>& warnings) {
  if (const std::optional<Vector> given = fields::read_grid_request(params, 1, 0).origin) {
    warnings.push_back(fmt::format("--origin replaces the place that {} gives its first voxel", map.name));
    return *given;
  }
  Vector start{};
  for (int axis = 0; axis < 3; ++axis) start[axis] = placement.start[axis] * map.voxel[axis];
  if (placement.origin == Vector{}) return start;
  if (start != Vector{} && length(minus(start, placement.origin)) > 0.01) {
    warnings.push_back(
        fmt::format("{} puts its first voxel at {:g} Å by ORIGIN, which was used, but at {:g} Å by NXSTART; "
                    "--origin overrides both",
                    map.name, fmt::join(placement.origin, ","), fmt::join(start, ",")));
  }
  return placement.origin;
}

// A map whose planes are stored along another axis is read whole for each piece, so the pieces are few.
std::vector<Range> pieces_of(const Shape& shape) {
  constexpr std::uint64_t voxels_at_once = 1 << 25;
  return split({0, shape.images},
               static_cast<int>(std::max<std::uint64_t>(voxels_at_once / shape.image_pixels(), 1)));
}

}  // namespace

Bounds TargetMap::bounds() const {
  Bounds box;
  for (int axis = 0; axis < 3; ++axis) {
    box.low[axis] = origin[axis] - voxel[axis] / 2;
    box.high[axis] = box.low[axis] + size[axis] * voxel[axis];
  }
  return box;
}

std::vector<float> TargetMap::read_standardised(const Files& inputs) const {
  constexpr std::size_t vector_floats = 16;
  std::vector<float> values(points() + vector_floats);
  const std::span voxels = std::span(values).first(points());
  open_mrc(UnpackedMap(inputs, name), name).stack->read({0, size[2]}, {0, size[1]}, voxels);
  const double scale = 1 / deviation;
  for (float& value : voxels) value = static_cast<float>((value - mean) * scale);
  return values;
}

std::vector<double> TargetMap::excess_at(const Files& inputs, std::span<const Vector> places,
                                         std::span<const Vector> shifts) const {
  const auto stack = open_mrc(UnpackedMap(inputs, name), name).stack;
  const Bounds inside = bounds();
  std::vector<double> sums(shifts.size());
  for (const Range planes : pieces_of(stack->shape())) {
    const std::vector<float> values = stack->read_pixels(planes, {0, size[1]});
    const auto excess = [&](const Vector& place) {
      const auto step = [&](int axis) {
        return std::min(static_cast<int>((place[axis] - inside.low[axis]) / voxel[axis]), size[axis] - 1);
      };
      if (!inside.holds(place) || !planes.contains(step(2))) return 0.0;
      return values[((step(2) - planes.first) * size[1] + step(1)) * size[0] + step(0)] - mean;
    };
    for (std::size_t i = 0; i < shifts.size(); ++i) {
      for (const Vector& place : places) sums[i] += excess(plus(place, shifts[i]));
    }
  }
  return sums;
}

TargetMap survey_map(const Params& params, const Files& inputs, std::vector<std::string>& warnings) try {
  TargetMap map{.name = text_param(params, "correlate")};
  const UnpackedMap unpacked(inputs, map.name);
  const auto contents = unpacked.open(map.name);
  if (is_gzip(*inputs.open(map.name)))
    map.unpacking_bytes = 2 * contents->size();  // It is copied as it grows.
  const MrcFile file = open_mrc(unpacked, map.name);
  const Shape shape = file.stack->shape();
  if (shape.pixels() > most_voxels)
    throw bad_input("{} has {} voxels, but the limit is {}: crop or bin it", map.name, shape.pixels(),
                    most_voxels);
  const MrcPlacement placement = read_mrc_placement(*contents);
  map.size = {shape.columns, shape.rows, shape.images};
  map.voxel = voxel_of(params, map.name, placement);
  map.origin = origin_of(params, map, placement, warnings);

  Statistics statistics;
  for (const Range planes : pieces_of(shape))
    statistics.merge(Statistics::of(file.stack->read_pixels(planes, {0, shape.rows})));
  map.mean = statistics.mean;
  map.deviation = statistics.standard_deviation();
  if (!std::isfinite(map.mean + map.deviation))
    throw bad_input("{} holds values that are not finite: replace them with zeros", map.name);
  if (statistics.minimum == statistics.maximum)
    throw bad_input("{} is flat, with {:g} in every voxel, so nothing correlates with it", map.name,
                    statistics.minimum);
  return map;
} catch (const Error& error) {
  throw error.in_field("params.correlate");
}

}  // namespace traygrid::md::density
