#include "kernels/formats/molecules/unwrapping.hpp"

#include <algorithm>
#include <map>

#include "kernels/formats/molecules/neighbours.hpp"
#include "kernels/formats/molecules/rotation.hpp"

namespace traygrid::md {
namespace {

constexpr double longest_step = 0.3;  // From sample to sample, in widths of the cell.

bool move_near(Position& position, const Position& target, const Lattice& lattice) {
  const Vector shift = lattice.shift_for(minus(to_vector(position), to_vector(target)));
  if (shift == Vector{}) return false;
  position = to_position(plus(to_vector(position), shift));
  return true;
}

}  // namespace

Unwrapping::Unwrapping(const Grouping& grouping, std::span<const Sample> samples, const Selection& atoms,
                       const Selection& followed) {
  Adjacency adjacency;
  for (const auto [one, other] : grouping.links())
    adjacency.insert(adjacency.end(), {{one, other}, {other, one}});
  std::ranges::sort(adjacency);
  for (const Sample& sample : samples) places_.push_back(sample.frame.place);
  const auto is_followed = [&](const Link& link) { return std::ranges::binary_search(followed, link.atom); };
  Mask is_done(samples[0].positions.size());
  for (const int atom : atoms) {
    if (is_done[atom]) continue;
    std::vector<Link> tree = walk(adjacency, atom);
    if (const int root = usual_atom(tree, samples[0]); root != atom) tree = walk(adjacency, root);
    if (std::ranges::any_of(tree, is_followed)) tree[0].path = add_path(tree[0].atom, samples);
    for (const Link& link : tree) is_done[link.atom] = 1;
    links_.insert(links_.end(), tree.begin() + (tree[0].path >= 0 ? 0 : 1), tree.end());
  }
}

std::vector<Unwrapping::Link> Unwrapping::walk(const Adjacency& adjacency, int root) {
  std::vector<Link> tree{{root}};
  for (std::size_t next = 0; next < tree.size(); ++next) {
    const Link link = tree[next];
    for (const Bond& bond :
         std::ranges::equal_range(adjacency, link.atom, {}, [](const Bond& each) { return each[0]; })) {
      if (bond[1] != link.parent) tree.push_back({bond[1], link.atom});
    }
  }
  return tree;
}

// An atom of the group's largest piece, which is the one to stay where it is.
int Unwrapping::usual_atom(std::span<const Link> tree, const Sample& sample) {
  std::vector<Vector> steps(tree.size());  // Whole edges.
  std::map<Vector, std::pair<int, int>> pieces{{Vector{}, {1, tree[0].atom}}};
  for (std::size_t i = 1, parent = 0; i < tree.size(); ++i) {
    while (tree[parent].atom != tree[i].parent) ++parent;
    const Vector gap =
        minus(to_vector(sample.positions[tree[i].atom]), to_vector(sample.positions[tree[i].parent]));
    steps[i] = plus(steps[parent], sample.lattice.fractions(sample.lattice.shift_for(gap)));
    for (double& step : steps[i]) step = std::round(step);
    ++pieces.try_emplace(steps[i], 0, tree[i].atom).first->second.first;
  }
  return std::ranges::max_element(pieces, {}, [](const auto& piece) { return piece.second; })->second.second;
}

// Gives the path's number, or -1 if the atom's steps are too long to tell which way it went.
int Unwrapping::add_path(int atom, std::span<const Sample> samples) {
  std::vector<Position> path;
  for (const Sample& sample : samples) {
    Position position = sample.positions[atom];
    if (!path.empty()) {
      if (sample.lattice.distance(position, path.back()) > longest_step * sample.lattice.width()) return -1;
      move_near(position, path.back(), sample.lattice);
    }
    path.push_back(position);
  }
  paths_.insert(paths_.end(), path.begin(), path.end());
  return static_cast<int>(paths_.size() / path.size()) - 1;
}

bool Unwrapping::apply(std::vector<Position>& positions, const Frame& frame) const {
  if (!frame.cell || links_.empty()) return false;
  const Lattice lattice(frame.cell);
  const std::size_t sample = std::ranges::upper_bound(places_, frame.place) - places_.begin() - 1;
  // All but a few atoms are far closer to their targets than any image is, and single precision shows that.
  const auto surely_nearest = static_cast<float>(lattice.width() * lattice.width() / 5);
  bool has_moved = false;
  for (const Link& link : links_) {
    const Position& target =
        link.parent >= 0 ? positions[link.parent] : paths_[link.path * places_.size() + sample];
    Position& position = positions[link.atom];
    const Position gap{position[0] - target[0], position[1] - target[1], position[2] - target[2]};
    if (gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2] > surely_nearest)
      has_moved |= move_near(position, target, lattice);
  }
  return has_moved;
}

std::vector<Position> make_whole(const Scene& scene) {
  std::array samples{Sample::of(scene)};
  const Selection atoms = indices_of(Mask(scene.positions.size(), 1));
  Grouping grouping(scene.structure, samples);
  grouping.link_bonds(atoms);
  grouping.link_chains(atoms);
  Unwrapping(grouping, samples, atoms, {}).apply(samples[0].positions, samples[0].frame);
  return std::move(samples[0].positions);
}

tg::Option no_unwrap_option() {
  return tg::flag("no-unwrap", "leave molecules as the file has them, even if the cell's faces split them");
}

// Atoms then overlap with the images of others, though not with each other.
bool is_turned_against_cell(const Structure& structure, std::span<const Position> last, const Frame& frame) {
  constexpr double most_drift = 1;
  constexpr std::size_t by_chance = 10;
  const Selection polymers = atoms_where(structure, is_polymer);
  if (polymers.empty() || !frame.cell || structure.is_experimental ||
      length(minus(centroid(last, polymers), centroid(structure.positions, polymers))) > most_drift)
    return false;
  std::vector<int> residues(structure.atoms.size());
  std::ranges::transform(structure.atoms, residues.begin(), &Atom::residue);
  const std::size_t clashes = count_clashes(last, frame.cell, residues);
  return clashes > by_chance && clashes > 2 * count_clashes(last, std::nullopt, residues);
}

}  // namespace traygrid::md
