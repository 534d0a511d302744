#include "kernels/apps/cryoem/classify/stages.hpp"

#include <algorithm>

#include "kernels/apps/cryoem/likelihood/half_maps.hpp"
#include "kernels/apps/cryoem/likelihood/weighted_sums.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::cryoem {
namespace {

// The product of one class's first half and another's second, as a search would weigh it, in the shells from
// `first` on. Noise, which the halves do not share, adds nothing to it.
double product_of(const HalfMaps& one, const HalfMaps& other, const Noise& noise, int first) {
  const std::vector<double> means = one.flattened(0).cross_power(other.flattened(1));
  double sum = 0;
  for (int shell = first; shell < std::ssize(means); ++shell)
    sum += means[shell] * shell * noise.weights[shell] / (2 + noise.ice_at(shell));
  return sum;
}

}  // namespace

Lattice Sorting::lattice() const {
  Lattice lattice = solid ? Lattice::tight(box.size, map_radius, box.size / 4)
                          : Lattice::padded(box.size, map_radius, false);
  lattice.classes = 2 * regrouping.classes;
  return lattice;
}

// One image in another class changes much in a small one, so only the sizes are compared.
bool SumsByClass::agree(const SumsByClass& one, const SumsByClass& other) {
  return Census::agree({one.members}, {other.members});
}

bool ClassMaps::agree(const ClassMaps& one, const ClassMaps& other) {
  if (one.classes.size() != other.classes.size()) return false;
  Distance distance;
  for (std::size_t i = 0; i < one.classes.size(); ++i)
    distance.add(one.classes[i].spectrum, other.classes[i].spectrum);
  return distance.is_within(refinement_tolerance);
}

Sort::Result Sort::compute(tg::Pack& pack) const {
  Workshop& shop = Workshop::of(pack, sorting.box);
  const Regrouping& regrouping = sorting.regrouping;
  const Beliefs known = pack.load(beliefs);
  const ClassMaps maps = references ? pack.load(references) : ClassMaps();
  Result result{.sum = {.members = std::vector<double>(regrouping.classes)},
                .posed = {share.dataset.particles}};
  const auto destination = [&](const Particle& particle, const Guess& guess) {
    const int number = regrouping.heir_of(guess.pose.reference, particle.row);
    if (number == junk_class) return junk_class;
    result.sum.members[number] += guess.pose.probability;
    return 2 * number + particle.half;
  };
  std::vector<Particle>& particles = result.posed.particles;
  std::vector<Sums::Layers> sums = weigh_and_sum(shop,
                                                 {share.dataset, scope, known, sorting.options, maps.classes,
                                                  sorting.lattice(), sorting.map_radius, destination},
                                                 particles, result.tally);
  for (std::size_t i = 0; i < sums.size(); i += 2)
    result.sum.classes.push_back({{std::move(sums[i]), std::move(sums[i + 1])}});
  for (Particle& particle : particles)
    particle.pose.reference = regrouping.heir_of(particle.pose.reference, particle.row);
  result.repairs = shop.feed().repairs_of(particles);
  return result;
}

// The classes are small and many, so each thread takes some by itself.
SolveClasses::Result SolveClasses::compute(tg::Pack& pack, SumsByClass sums) const {
  const int box = sorting.box.size;
  const int count = sorting.regrouping.classes;
  const Map within = mask ? pack.load(mask) : Map();
  Result result{{std::vector<Reference>(count)}, {std::move(sums.members)}};
  std::vector<std::optional<HalfMaps>> halves(count);
  std::vector<std::unique_ptr<Engine>> engines(pack.threads());
  parallel_for(pack.threads(), count, [&](int number, int thread) {
    if (!engines[thread]) engines[thread] = make_cpu_engine(1);
    Engine& engine = *engines[thread];
    const auto solve = [&](int half) {
      return Sums(sorting.lattice(), std::move(sums.classes[number].halves.at(half))).solve(engine);
    };
    const HalfMaps& own = halves[number].emplace(engine, std::array{solve(0), solve(1)}, box);
    result.references.classes[number] =
        sorting.is_last ? Reference{sorting.map_radius, sorting.solid, own.map().rounded(sorting.map_radius)}
                        : confined_reference(engine, own.reference(), sorting.map_radius,
                                             sorting.options.particle_radius, within);
  });

  const Noise noise = pack.load(beliefs).noise;
  const int first_detail = std::min(lump_radius(sorting.options) * 3 / 2, sorting.box.nyquist() / 2);
  Census& census = result.census;
  for (const auto& own : halves) census.details.push_back(product_of(*own, *own, noise, first_detail));
  census.products.resize(sorting.solid ? count * count : 0);
  parallel_for(pack.threads(), static_cast<int>(census.products.size()), [&](int pair, int /*thread*/) {
    census.products[pair] = product_of(*halves[pair / count], *halves[pair % count], noise, 1);
  });
  return result;
}

}  // namespace traygrid::cryoem
