#include "kernels/apps/md/fields/solute.hpp"

#include <algorithm>
#include <map>

#include "kernels/apps/md/fields/grid.hpp"
#include "kernels/formats/molecules/unwrapping.hpp"

namespace traygrid::md::fields {
namespace {

constexpr std::size_t fewest_atoms = 3;
constexpr std::size_t most_unbonded_atoms = 20'000;
constexpr double most_change_of_shape = 0.35;  // As a share of the radius of gyration.
constexpr double most_share_of_cell = 0.8;
constexpr double least_motion = 0.02;  // In Å. Files round to about that.

// The group that has at least twice as many of `atoms` as any other.
Selection dominant_group(Grouping& grouping, Selection atoms) {
  std::map<int, std::size_t> sizes;
  for (const int atom : atoms) ++sizes[grouping.group_of(atom)];
  if (sizes.empty()) return {};
  const auto largest = *std::ranges::max_element(sizes, {}, [](const auto& group) { return group.second; });
  const auto is_rival = [&](const auto& group) {
    return group != largest && 2 * group.second > largest.second;
  };
  if (std::ranges::any_of(sizes, is_rival)) return {};
  std::erase_if(atoms, [&](int atom) { return grouping.group_of(atom) != largest.first; });
  return atoms;
}

// Root-mean-square lengths, each the greatest in any sample.
struct Behaviour {
  bool moves() const { return motion > change_of_shape / 2 + least_motion; }

  double motion = 0;  // That a fit takes away.
  double change_of_shape = 0;
  double radius = 0;
  bool fills_cell = false;
};

bool fills_cell(std::span<const Position> positions, const Lattice& lattice) {
  Bounds bounds;
  for (const Position& position : positions) bounds.include(lattice.fractions(to_vector(position)));
  return std::ranges::count_if(minus(bounds.high, bounds.low),
                               [](double share) { return share > most_share_of_cell; }) > 1;
}

Behaviour watch(const Selection& atoms, const Grouping& grouping, std::span<const Sample> samples) {
  const Unwrapping unwrapping(grouping, samples, atoms, {});
  const auto rms = [&](auto vector_of) {
    double squares = 0;
    for (std::size_t i = 0; i < atoms.size(); ++i) squares += dot(vector_of(i), vector_of(i));
    return std::sqrt(squares / static_cast<double>(atoms.size()));
  };
  Behaviour behaviour;
  std::vector<Position> reference;
  for (const Sample& sample : samples) {
    std::vector<Position> positions = sample.positions;
    unwrapping.apply(positions, sample.frame);
    const std::vector<Position> own = gather(positions, atoms);
    if (reference.empty()) reference = own;
    const Fit fit = Fit::of(positions, atoms, reference);
    const auto from_fitted = [&](const std::vector<Position>& others) {
      return rms([&](std::size_t i) { return minus(fit.move(own[i]), to_vector(others[i])); });
    };
    behaviour.motion = std::max(behaviour.motion, from_fitted(own));
    behaviour.change_of_shape = std::max(behaviour.change_of_shape, from_fitted(reference));
    behaviour.radius =
        std::max(behaviour.radius, rms([&](std::size_t i) { return minus(to_vector(own[i]), fit.from); }));
  }
  behaviour.fills_cell = fills_cell(reference, samples[0].lattice);
  return behaviour;
}

// Without names to go by, only what moves is taken for a solute.
Solute find_small_solute(const Selection& candidates, std::span<const Sample> samples, Grouping& grouping) {
  grouping.link_bonds(candidates);
  if (const Selection molecule = dominant_group(grouping, candidates); molecule.size() >= fewest_atoms) {
    const Behaviour behaviour = watch(molecule, grouping, samples);
    return behaviour.moves() && !behaviour.fills_cell ? Solute{molecule, true} : Solute{};
  }
  if (candidates.size() > most_unbonded_atoms) return {};
  Grouping touching = grouping;
  touching.link_contacts(candidates);
  const Selection cluster = dominant_group(touching, candidates);
  if (cluster.size() < fewest_atoms) return {};
  const Behaviour behaviour = watch(cluster, touching, samples);
  if (!behaviour.moves() || behaviour.fills_cell ||
      behaviour.change_of_shape > most_change_of_shape * behaviour.radius)
    return {};
  for (const Bond& link : touching.links()) {
    if (std::ranges::binary_search(cluster, link[0])) grouping.link(link);
  }
  return {cluster, true};
}

}  // namespace

Fit Fit::of(std::span<const Position> positions, const Selection& atoms,
            std::span<const Position> reference) {
  Fit fit{.from = centroid(positions, atoms)};
  std::array<double, 9> covariance{};
  for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
    const Vector own = minus(to_vector(positions[atoms[atom]]), fit.from);
    for (int i = 0; i < 9; ++i) covariance[i] += own[i / 3] * reference[atom][i % 3];
    fit.to = plus(fit.to, scaled(to_vector(reference[atom]), 1 / static_cast<double>(atoms.size())));
  }
  fit.rotation = best_rotation(covariance);
  return fit;
}

Vector Fit::turn(const Vector& vector) const {
  Vector turned{};
  for (int i = 0; i < 9; ++i) turned[i / 3] += rotation[i] * vector[i % 3];
  return turned;
}

Solute find_solute(const Structure& structure, std::span<const Sample> samples, Grouping& grouping) {
  const Selection polymers = atoms_where(structure, is_polymer);
  if (polymers.empty()) {
    const auto is_other = [](const Atom& atom) { return atom.kind == Kind::other; };
    return samples.size() > 1 ? find_small_solute(atoms_where(structure, is_other), samples, grouping)
                              : Solute{};
  }
  grouping.link_bonds(polymers);
  grouping.link_chains(polymers);
  const Selection complex = dominant_group(grouping, polymers);
  return {complex, !complex.empty() && watch(complex, grouping, samples).moves()};
}

}  // namespace traygrid::md::fields
