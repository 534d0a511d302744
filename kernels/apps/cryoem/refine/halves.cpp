#include "kernels/apps/cryoem/refine/halves.hpp"

#include <algorithm>

#include "kernels/apps/cryoem/likelihood/half_maps.hpp"
#include "kernels/apps/cryoem/likelihood/weighted_sums.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int spread_shells = 4;

// Up to this resolution, but never far into the spectrum, both references are the mean of the halves. That
// keeps them from drifting apart.
constexpr double joined_angstroms = 40;
constexpr int joined_share = 4;

// The sums' lattice in the least box that holds its frequencies, if it has a whole period there.
Lattice solving_lattice(const Setting& setting) {
  const Lattice lattice = setting.lattice();
  const int size = least_box(lattice.box, setting.schedule.map_radius);
  return lattice.period * size % lattice.box == 0 ? lattice.in_box(size) : lattice;
}

}  // namespace

Search::Result Search::compute(tg::Pack& pack) const {
  Workshop& shop = Workshop::of(pack, setting.box);
  const Beliefs known = pack.load(beliefs);
  Result result{.posed = {share.dataset.particles}};
  std::vector<Particle>& particles = result.posed.particles;
  const auto second =
      std::ranges::stable_partition(particles, [](const Particle& each) { return each.half == 0; });
  const std::array<std::span<Particle>, 2> members{std::span(particles.begin(), second.begin()), second};
  for (int half = 0; half < 2; ++half) {
    if (members[half].empty()) continue;
    const std::array reference{references[half] ? pack.load(references[half]) : Reference()};
    const Weighing weighing{
        share.dataset,
        scope,
        known,
        setting.options.search,
        reference,
        setting.lattice(),
        setting.schedule.map_radius,
        [](const Particle& /*particle*/, const Guess& guess) { return guess.pose.reference; }};
    result.sum.halves[half] = std::move(weigh_and_sum(shop, weighing, members[half], result.tally)[0]);
  }
  result.repairs = shop.feed().repairs_of(particles);
  return result;
}

Compare::Result Compare::compute(tg::Pack& pack, HalfSums sums) const {
  const Box& box = setting.box;
  const Schedule& schedule = setting.schedule;
  const SearchOptions& options = setting.options.search;
  const Lattice lattice = solving_lattice(setting);
  Engine& engine = Workshop::of(pack, box).engine();
  // A free map has only the shells that no search has used. They cannot be taken from the whole map, whose
  // edge smears the searched shells into them.
  std::array<Map, 2> solved;
  std::array<Map, 2> free_maps;
  for (int half = 0; half < 2; ++half) {
    Sums own(lattice, std::move(sums.halves[half]));
    solved[half] = own.solve(engine);
    own.clear_shells(schedule.searched_shells);
    free_maps[half] = own.solve(engine);
  }
  const HalfMaps halves(engine, solved, lattice.box);
  const auto in_whole_box = [&](int half) {
    return lattice.box == box.size ? std::move(solved[half])
                                   : halves.whole(half).in_box(box.size).pixels(engine);
  };
  Result result{.half1 = in_whole_box(0),
                .half2 = in_whole_box(1),
                .map = halves.map().in_box(box.size).pixels(engine),
                .fsc = halves.whole_fsc()};
  result.fsc.resize(schedule.map_radius + 1);
  result.fsc.resize(box.nyquist() + 1);
  Schedule cleared = schedule;
  if (setting.has_tight_sums()) cleared.searched_shells += 1;
  result.evidence = Evidence::of(engine, std::move(free_maps), halves.whole(0), result.fsc, cleared,
                                 options.symmetry.size());
  if (schedule.is_last != 0) return result;

  const int joined =
      std::min(static_cast<int>(box.angstroms() / joined_angstroms), box.nyquist() / joined_share);
  // The next search stays within the resolution, and a mask spreads its frequencies a little further.
  const int resolved = std::max(schedule.searched_shells, static_cast<int>(result.evidence.radius));
  const int radius = std::min(resolved + spread_shells, lattice.box / 2);
  const Map within = mask ? pack.load(mask) : Map();
  const auto reference_of = [&](int half) {
    return confined_reference(engine, halves.reference(half, joined), radius, options.particle_radius,
                              within);
  };
  result.reference1 = reference_of(0);
  result.reference2 = reference_of(1);
  return result;
}

}  // namespace traygrid::cryoem
