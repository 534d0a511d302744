// The search for a first map. One round bins a sample of the images. In the next,
// each pack descends from a seed of its own, and the map that explains the images best is taken.
#pragma once

#include "kernels/apps/cryoem/abinitio/descent.hpp"
#include "kernels/apps/cryoem/shares.hpp"
#include "kernels/kit/rounds.hpp"

namespace traygrid::cryoem {

tg::Option seeds_option();
tg::Option seed_option();

struct BinImages {
  Share share;

  struct Result {
    std::vector<float> pixels;
  };
  std::vector<FileExtent> reads() const { return share.extents; }
  Result compute(tg::Pack& pack) const;
};

struct Descend {
  std::uint64_t seed = 0;
  SearchOptions options;
  tg::Shared<Dataset> sample;
  std::vector<tg::Shared<std::vector<float>>>
      pixels;  // Together they have the sample's images, in its order.
  tg::Shared<Shells> weights;

  struct Result {
    Candidate candidate;
  };
  static std::vector<FileExtent> reads() { return {}; }
  Result compute(tg::Pack& pack) const;
};

struct SeedOutcome {
  std::uint64_t seed = 0;
  double log_evidence = 0;
  double likeness = 0;  // To the best.

  bool agrees() const;
};

struct FirstMap {
  Spectrum map;                    // It lies on the axes of the symmetry.
  std::vector<SeedOutcome> seeds;  // The best comes first.
};

// Takes the sample, in the box that a descent needs.
Dataset sample_for_descent(const Dataset& dataset, const SearchOptions& options);
tg::Round<BinImages> plan_binning(tg::Plan& plan, const Dataset& sample);
// Reports how well the seeds agree, and writes seeds.csv in `folder`. Throws bad_input if the map lacks the
// symmetry.
FirstMap choose_seed(tg::Plan& plan, const std::string& folder, const SearchOptions& options,
                     const tg::Results<Descend>& descents);

// The sequel has `tg::Next after(tg::Plan&, const FirstMap&)`.
template <typename Sequel>
struct ChoosingSeed {
  SearchOptions options;
  std::string folder;
  Sequel sequel;

  tg::Next next(tg::Plan& plan, const tg::Results<Descend>& descents) const {
    return sequel.after(plan, choose_seed(plan, folder, options, descents));
  }
};

template <typename Sequel>
struct Seeding {
  Descend stage;
  ChoosingSeed<Sequel> choosing;

  tg::Next next(tg::Plan& plan, const tg::Results<BinImages>& bins) {
    stage.pixels = bins.each(&BinImages::Result::pixels);
    std::vector<Descend> stages(plan.option<int>("seeds"), stage);
    for (auto seed = plan.option<std::uint64_t>("seed"); Descend & each : stages) each.seed = seed++;
    return plan.map(std::move(stages)).then(choosing);
  }
};

template <typename Sequel>
tg::Next find_first_map(tg::Plan& plan, const Dataset& dataset, const SearchOptions& options,
                        std::string folder, Sequel sequel) {
  const Dataset sample = sample_for_descent(dataset, options);
  const Descend stage{.options = options,
                      .sample = plan.share(sample),
                      .weights = plan.share(whitening_weights(sample, plan.inputs()))};
  return plan_binning(plan, sample)
      .then(Seeding<Sequel>{stage, {options, std::move(folder), std::move(sequel)}});
}

}  // namespace traygrid::cryoem
