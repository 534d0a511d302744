#include "kernels/apps/cryoem/abinitio/seeds.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "kernels/apps/cryoem/maps/symmetry_axes.hpp"

namespace traygrid::cryoem {
namespace {

struct SeedOutcome {
  std::uint64_t seed = 0;
  double log_evidence = 0;
  double likeness = 0;  // To the best.

  bool agrees() const { return likeness >= least_likeness_of_seeds; }
};

Spectrum on_symmetry_axes(const tg::Plan& plan, const Reference& found, const SearchOptions& options) {
  const int box = least_box(largest_box, 2 * found.radius);
  const auto engine = make_cpu_engine(1);
  const Map map = found.in_box(box).pixels(*engine);
  const SymmetryAxes axes = find_symmetry_axes(map, box, options.symmetry);
  if (!axes.is_symmetric) {
    throw bad_input(
        "the map that the images give does not have the symmetry {} about any axes: correct --symmetry or "
        "leave it out, or try more --seeds",
        plan.option("symmetry"));
  }
  return Spectrum::of_map(*engine, axes.placement ? place(map, box, *axes.placement) : map, box);
}

}  // namespace

tg::Option seeds_option() {
  return tg::integer("seeds", {1, 64},
                     "how many times a map is sought, side by side, from other random starts", 4);
}

tg::Option seed_option() { return tg::integer("seed", {0, INT32_MAX}, "the first of those starts", 1); }

BinImages::Result BinImages::compute(tg::Pack& pack) const {
  Dataset dataset = share.dataset;
  Result result;
  Workshop::of(pack, dataset.box)
      .feed()
      .for_each_chunk(dataset, dataset.particles, [&](std::span<Particle> chunk, const Array& pixels) {
        std::ranges::copy(download(pixels, chunk.size() * dataset.box.pixels()),
                          std::back_inserter(result.pixels));
      });
  return result;
}

Spectrum choose_seed(tg::Plan& plan, const SearchOptions& options, const tg::Results<Descend>& descents) {
  std::vector<Candidate> candidates;
  for (const auto& stored : descents.each(&Descend::Result::candidate))
    candidates.push_back(plan.load(stored));
  const Reference best = std::ranges::max(candidates, {}, &Candidate::log_evidence).map;
  std::vector<SeedOutcome> seeds;
  seeds.reserve(candidates.size());
  for (auto seed = plan.option<std::uint64_t>("seed"); const Candidate& each : candidates)
    seeds.push_back({seed++, each.log_evidence, likeness(best, each.map, options)});
  std::ranges::stable_sort(seeds, std::greater(), &SeedOutcome::log_evidence);

  std::string table = "seed,log_evidence,likeness_to_best\n";
  for (const SeedOutcome& each : seeds)
    table += fmt::format("{},{:.3f},{:.3f}\n", each.seed, each.log_evidence, each.likeness);
  plan.write_output("seeds.csv", table);
  const auto agreeing = std::ranges::count_if(seeds, &SeedOutcome::agrees);
  plan.report("seeds_agreeing", agreeing);
  if (agreeing <= 1 && seeds.size() > 1)
    plan.warn(
        fmt::format("none of the other {} seeds found the best one's map; more --seeds may find a better one",
                    seeds.size() - 1));
  return on_symmetry_axes(plan, best, options);
}

}  // namespace traygrid::cryoem
