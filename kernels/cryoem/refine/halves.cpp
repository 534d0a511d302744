#include "kernels/cryoem/refine/halves.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/binary_files.hpp"
#include "kernels/cryoem/maps/map_file.hpp"
#include "kernels/cryoem/maps/spectrum.hpp"
#include "kernels/cryoem/options.hpp"
#include "kernels/cryoem/reference_checks.hpp"
#include "kernels/cryoem/refine/evidence.hpp"
#include "kernels/cryoem/search/climber.hpp"
#include "kernels/cryoem/search/matcher.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int views_climbed = 3;
constexpr double mask_edge_pixels = 3;

// Up to this resolution, but never far into the spectrum, both references are the mean of the halves. That
// keeps them from drifting apart.
constexpr double joined_angstroms = 40;
constexpr int joined_share = 4;

// The share of a shell that is signal: in one half if `halves` is 1, and in their mean if it is 2. It is 0
// from where the correlation first fails, past the resolution.
Shells signal_shares(const Shells& fsc, float halves) {
  Shells shares(fsc.size());
  const double resolved = resolved_radius(fsc);
  float least = 1;
  for (int shell = 0; shell < std::ssize(fsc); ++shell) {
    const float own = shell == 0 ? 1 : std::max(fsc[shell], 0.0F);
    least = shell > resolved ? std::min(least, own) : own;
    shares[shell] = halves * least / (1 + (halves - 1) * least);
  }
  return shares;
}

}  // namespace

std::string of_half(std::string_view name, int half) { return fmt::format("{}{}", name, half + 1); }

Halves::Halves(Workshop& shop, const PackContext& context, const Dataset& share)
    : shop_(shop),
      context_(context),
      box_(share.box),
      preparation_(share.preparation),
      options_(context.params, box_),
      schedule_(read_value<Schedule>(context.made, "schedule")) {}

Sums Halves::search(const Dataset& share, std::span<Particle> particles, int half) {
  Engine& engine = shop_.engine();
  const int search_radius = schedule_.searched_shells + 1;
  Shells weights = read_values<float>(context_.made, "weights");
  std::fill(weights.begin() + search_radius, weights.end(), 0.0F);
  const bool global = schedule_.angle_step_degrees > 0;
  const SearchGrid grid =
      global ? SearchGrid::of(box_.size, schedule_.angle_step_degrees, schedule_.max_shift_pixels)
             : SearchGrid{};
  const Spectra model =
      model_of_map(engine, reference_of(half), box_.size, std::max(search_radius, grid.rings + 1));
  Climber climber(engine, model, weights, search_radius);
  std::optional<Matcher> matcher;
  if (global)
    matcher.emplace(engine, grid, model,
                    poses_of(spread_views(schedule_.angle_step_degrees, options_.symmetry)), weights,
                    read_precision(context_.params));

  const auto find_poses = [&](std::span<Particle> chunk, const Array& pixels, const Spectra& images) {
    std::vector<Pose> starts =
        global ? matcher->match(chunk, pixels, views_climbed + 1) : climber.look_around(images, chunk);
    if (global && schedule_.iteration > 1) {
      // The last pose takes the last place, so that no search loses what was found.
      const std::size_t each = starts.size() / chunk.size();
      for (std::size_t i = 0; i < chunk.size() && each > 1; ++i) starts[(i + 1) * each - 1] = chunk[i].pose;
    }
    climber.climb(images, chunk, std::move(starts), global ? grid.rings : search_radius);
  };
  const Points points = disc_points(schedule_.map_radius, Shells(schedule_.map_radius + 1, 1));
  const Spectra sums = sum_volume(engine, lattice(), [&](Spectra& slab) {
    shop_.for_each_chunk(share, particles, schedule_.map_radius,
                         [&](std::span<Particle> chunk, const Array& pixels, const Spectra& images) {
                           if (slab.first_layer == 0) find_poses(chunk, pixels, images);
                           engine.back_project(nullptr, images,
                                               shots_of(chunk, slab.lattice, options_.symmetry), points,
                                               slab);
                         });
  });
  return Sums(sums, engine.appetite().searchers);
}

Map Halves::free_map(Sums sums) {
  sums.clear_shells(schedule_.searched_shells);
  return sums.solve(shop_.engine());
}

void Halves::compare(const std::array<Map, 2>& halves, std::array<Map, 2> free_maps) {
  Engine& engine = shop_.engine();
  const std::array spectra{Spectrum::of_map(engine, halves[0], box_.size),
                           Spectrum::of_map(engine, halves[1], box_.size)};
  Shells fsc = shell_correlation(spectra[0], spectra[1]);
  std::fill(fsc.begin() + schedule_.map_radius + 1, fsc.end(), 0.0F);
  write_values(context_.outputs, "fsc", fsc);
  write_value(
      context_.outputs, "evidence",
      Evidence::of(engine, std::move(free_maps), spectra[0], fsc, schedule_, options_.symmetry.size()));

  const auto blend = [&](int half, const Shells& own, const Shells& other) {
    Spectrum spectrum = spectra[half];
    spectrum.add(spectra[1 - half], own, other);
    return spectrum.pixels(engine);
  };
  Shells each = signal_shares(fsc, 2);
  for (float& share : each) share /= 2;
  write_values(context_.outputs, "map", blend(0, each, each));

  const int joined =
      std::min(static_cast<int>(box_.angstroms() / joined_angstroms), box_.nyquist() / joined_share);
  Shells own = signal_shares(fsc, 1);
  Shells other(own.size());
  for (int shell = 0; shell <= joined; ++shell) own[shell] = other[shell] = each[shell];
  for (int half = 0; half < 2; ++half) {
    write_values(context_.outputs, of_half("half", half), halves[half]);
    if (schedule_.is_last == 0)
      write_values(context_.outputs, of_half("reference", half), masked(blend(half, own, other)));
  }
}

Map Halves::read_placed(const std::string& name) const {
  Map map = read_map(context_.inputs, name, box_, read_reference_pixel(context_.params));
  for (const Placement& placement : read_values<Placement>(context_.made, "placement"))
    map = place(map, box_.size, placement);
  return map;
}

Map Halves::reference_of(int half) {
  if (schedule_.iteration > 1) return read_values<float>(context_.made, of_half("reference", half));
  Map start = read_placed(read_text(context_.params, "reference"));
  whiten(start, preparation_);
  auto spectrum = Spectrum::of_map(shop_.engine(), start, box_.size);
  const Shells gains = low_pass(box_.size, schedule_.low_pass_radius - 1);
  spectrum.filter([&](int /*image*/, int shell) { return gains[shell]; });
  return masked(spectrum.pixels(shop_.engine()));
}

Map Halves::masked(Map map) {
  keep_sphere(map, box_.size,
              std::min<double>(options_.particle_radius_pixels + mask_edge_pixels, box_.nyquist()));
  if (const auto name = find_param<std::string>(context_.params, "mask")) {
    std::ranges::transform(map, read_placed(*name), map.begin(),
                           [](float voxel, float mask) { return voxel * std::clamp(mask, 0.0F, 1.0F); });
  }
  return map;
}

}  // namespace traygrid::cryoem
