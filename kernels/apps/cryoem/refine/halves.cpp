#include "kernels/apps/cryoem/refine/halves.hpp"

#include <algorithm>

#include "kernels/apps/cryoem/maps/map_file.hpp"
#include "kernels/apps/cryoem/maps/spectrum.hpp"
#include "kernels/apps/cryoem/options.hpp"
#include "kernels/apps/cryoem/search/climber.hpp"
#include "kernels/apps/cryoem/search/matcher.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int views_climbed = 3;
constexpr double mask_edge_pixels = 3;
constexpr int spread_shells = 4;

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

Map read_placed(const tg::Pack& pack, const Setting& setting, const std::string& option) {
  const Map map =
      read_map(pack.inputs(), pack.option(option), setting.box, read_reference_pixel(pack.params()));
  return setting.placement ? place(map, setting.box.size, *setting.placement) : map;
}

Map masked(const tg::Pack& pack, const Setting& setting, Map map) {
  const Box& box = setting.box;
  const double radius = RefineOptions(pack.params(), box).particle_radius_pixels + mask_edge_pixels;
  keep_sphere(map, box.size, std::min<double>(radius, box.nyquist()));
  if (pack.has_option("mask")) {
    std::ranges::transform(map, read_placed(pack, setting, "mask"), map.begin(),
                           [](float voxel, float mask) { return voxel * std::clamp(mask, 0.0F, 1.0F); });
  }
  return map;
}

Map first_reference(tg::Pack& pack, const Setting& setting, const Preparation& preparation) {
  Engine& engine = Workshop::of(pack, setting.box).engine();
  Map start = read_placed(pack, setting, "reference");
  whiten(start, preparation);
  auto spectrum = Spectrum::of_map(engine, start, setting.box.size);
  const Shells gains = low_pass(setting.box.size, setting.schedule.low_pass_radius - 1);
  spectrum.filter([&](int /*image*/, int shell) { return gains[shell]; });
  return masked(pack, setting, spectrum.pixels(engine));
}

// `particles` are those of one half, and `reference` is its map.
Sums search_half(tg::Pack& pack, const Search& stage, std::span<Particle> particles, const Map& reference) {
  const Setting& setting = stage.setting;
  const Box& box = setting.box;
  const Schedule& schedule = setting.schedule;
  const RefineOptions options(pack.params(), box);
  Workshop& shop = Workshop::of(pack, box);
  Engine& engine = shop.engine();
  const int search_radius = schedule.searched_shells + 1;
  Shells weights = pack.load(stage.weights);
  std::fill(weights.begin() + search_radius, weights.end(), 0.0F);
  const bool global = schedule.angle_step_degrees > 0;
  const SearchGrid grid =
      global ? SearchGrid::of(box.size, schedule.angle_step_degrees, schedule.max_shift_pixels)
             : SearchGrid{};
  const Spectra model = model_of_map(engine, reference, box.size, std::max(search_radius, grid.rings + 1));
  Climber climber(engine, model, weights, search_radius);
  std::optional<Matcher> matcher;
  if (global)
    matcher.emplace(engine, grid, model,
                    poses_of(spread_views(schedule.angle_step_degrees, options.symmetry)), weights,
                    read_precision(pack.params()));

  const auto find_poses = [&](std::span<Particle> chunk, const Array& pixels, const Spectra& images) {
    std::vector<Pose> starts =
        global ? matcher->match(chunk, pixels, views_climbed + 1) : climber.look_around(images, chunk);
    if (global && schedule.iteration > 1) {
      // The last pose takes the last place, so that no search loses what was found.
      const std::size_t each = starts.size() / chunk.size();
      for (std::size_t i = 0; i < chunk.size() && each > 1; ++i) starts[(i + 1) * each - 1] = chunk[i].pose;
    }
    climber.climb(images, chunk, std::move(starts), global ? grid.rings : search_radius);
  };
  const Points points = disc_points(schedule.map_radius, Shells(schedule.map_radius + 1, 1));
  const Spectra sums = sum_volume(engine, setting.lattice(), [&](Spectra& slab) {
    shop.for_each_chunk(stage.share.dataset, particles, schedule.map_radius,
                        [&](std::span<Particle> chunk, const Array& pixels, const Spectra& images) {
                          if (slab.first_layer == 0) find_poses(chunk, pixels, images);
                          engine.back_project(nullptr, images,
                                              shots_of(chunk, slab.lattice, options.symmetry), points, slab);
                        });
  });
  return Sums(sums, engine.appetite().searchers);
}

}  // namespace

Search::Result Search::compute(tg::Pack& pack) const {
  Result result{.posed = {share.dataset.particles}};
  std::vector<Particle>& particles = result.posed.particles;
  const auto second =
      std::ranges::stable_partition(particles, [](const Particle& each) { return each.half == 0; });
  const std::array<std::span<Particle>, 2> members{std::span(particles.begin(), second.begin()), second};
  for (int half = 0; half < 2; ++half) {
    if (members[half].empty()) continue;
    const Map reference =
        references[half]
            ? pack.load(references[half]).map(Workshop::of(pack, setting.box).engine(), setting.box.size)
            : first_reference(pack, setting, share.dataset.preparation);
    result.sum.halves[half] = search_half(pack, *this, members[half], reference).layers();
  }
  result.repairs = Workshop::of(pack, setting.box).feed().repairs_of(particles);
  return result;
}

Compare::Result Compare::compute(tg::Pack& pack, HalfSums sums) const {
  const Box& box = setting.box;
  const Schedule& schedule = setting.schedule;
  Engine& engine = Workshop::of(pack, box).engine();
  // A free map has only the shells that no search has used. They cannot be taken from the whole map, whose
  // edge smears the searched shells into them.
  std::array<Map, 2> halves;
  std::array<Map, 2> free_maps;
  for (int half = 0; half < 2; ++half) {
    Sums own(setting.lattice(), std::move(sums.halves[half]));
    halves[half] = own.solve(engine);
    own.clear_shells(schedule.searched_shells);
    free_maps[half] = own.solve(engine);
  }
  const std::array spectra{Spectrum::of_map(engine, halves[0], box.size),
                           Spectrum::of_map(engine, halves[1], box.size)};
  Result result{.half1 = std::move(halves[0]),
                .half2 = std::move(halves[1]),
                .fsc = shell_correlation(spectra[0], spectra[1])};
  std::fill(result.fsc.begin() + schedule.map_radius + 1, result.fsc.end(), 0.0F);
  Schedule cleared = schedule;
  if (setting.has_tight_sums()) cleared.searched_shells += 1;
  result.evidence = Evidence::of(engine, std::move(free_maps), spectra[0], result.fsc, cleared,
                                 read_symmetry(pack.params()).size());

  const auto blend = [&](int half, const Shells& own, const Shells& other) {
    Spectrum spectrum = spectra[half];
    spectrum.add(spectra[1 - half], own, other);
    return spectrum.pixels(engine);
  };
  Shells each = signal_shares(result.fsc, 2);
  for (float& share : each) share /= 2;
  result.map = blend(0, each, each);
  if (schedule.is_last != 0) return result;

  const int joined =
      std::min(static_cast<int>(box.angstroms() / joined_angstroms), box.nyquist() / joined_share);
  Shells own = signal_shares(result.fsc, 1);
  Shells other(own.size());
  for (int shell = 0; shell <= joined; ++shell) own[shell] = other[shell] = each[shell];
  // The next search stays within the resolution, and a mask spreads its frequencies a little further.
  const int resolved = std::max(schedule.searched_shells, static_cast<int>(result.evidence.radius));
  const int radius = std::min(resolved + spread_shells, box.nyquist());
  result.reference1 = Reference::of(engine, masked(pack, setting, blend(0, own, other)), box.size, radius);
  result.reference2 = Reference::of(engine, masked(pack, setting, blend(1, own, other)), box.size, radius);
  return result;
}

}  // namespace traygrid::cryoem
