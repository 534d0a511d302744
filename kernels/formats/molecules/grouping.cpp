// Links that never cross a face of the cell go first. So what the file has in one piece stays as it is, and a
// crystal or a membrane, which has no end, is cut where the file cuts it.
#include "kernels/formats/molecules/grouping.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "kernels/formats/molecules/bonds.hpp"
#include "kernels/formats/molecules/neighbours.hpp"

namespace traygrid::md {
namespace {

constexpr std::size_t most_samples = 32;
constexpr std::size_t most_sampled_atoms = 8'000'000;

// Unlike the limits of `find_bonds`, this needs no elements, and must hold in every sample.
constexpr double longest_bond = 2.15;
constexpr double longest_contact = 8;  // Neighbouring beads, α carbons and phosphorus atoms are closer.
constexpr float close_contact = 5;
constexpr double widest_share_of_cell = 0.45;  // Past a half, another image is nearer.
constexpr int most_beads_back = 16;
constexpr std::size_t most_far_atoms = 1500;
constexpr double contacts_an_atom = 24;

}  // namespace

std::vector<Sample> take_samples(const Files& inputs, const Run& run) {
  const FrameReader read = open_frames(inputs, run);
  const std::size_t count =
      std::min(run.frames.size(), std::clamp<std::size_t>(most_sampled_atoms / run.atoms, 2, most_samples));
  std::vector<Sample> samples;
  for (std::size_t i = 0; i < count; ++i) {
    const Frame& frame = run.frames[i == 0 ? 0 : i * (run.frames.size() - 1) / (count - 1)];
    samples.push_back({frame, read(frame), Lattice(frame.cell)});
  }
  return samples;
}

Grouping::Grouping(const Structure& structure, std::span<const Sample> samples)
    : structure_(structure), samples_(samples), leaders_(structure.atoms.size()) {
  std::iota(leaders_.begin(), leaders_.end(), 0);
}

int Grouping::group_of(int atom) {
  while (leaders_[atom] != atom) atom = leaders_[atom] = leaders_[leaders_[atom]];
  return atom;
}

bool Grouping::are_one_group(const Selection& atoms) {
  return std::ranges::all_of(atoms, [&](int atom) { return group_of(atom) == group_of(atoms[0]); });
}

void Grouping::link(const Bond& atoms) {
  const auto [first, last] = std::ranges::minmax({group_of(atoms[0]), group_of(atoms[1])});
  if (first == last) return;
  leaders_[last] = first;
  links_.push_back(atoms);
}

// Nothing if the atoms are in one group already, or are ever farther apart than `limit`.
std::optional<Grouping::Candidate> Grouping::judge(const Bond& atoms, double limit) {
  if (group_of(atoms[0]) == group_of(atoms[1])) return std::nullopt;
  Candidate candidate{atoms, 0, false};
  for (const Sample& sample : samples_) {
    const Vector gap = minus(to_vector(sample.positions[atoms[1]]), to_vector(sample.positions[atoms[0]]));
    const Vector shift = sample.lattice.shift_for(gap);
    const double distance = length(plus(gap, shift));
    if (distance > std::min(limit, widest_share_of_cell * sample.lattice.width())) return std::nullopt;
    candidate.longest = std::max(candidate.longest, static_cast<float>(distance));
    candidate.crosses |= shift != Vector{};
  }
  return candidate;
}

void Grouping::offer(const Bond& atoms, double limit) {
  const auto candidate = judge(atoms, limit);
  if (!candidate) return;
  if (candidate->crosses) {
    waiting_.push_back(*candidate);
  } else {
    link(atoms);
  }
}

// A close contact across a face goes before a loose one that is not.
void Grouping::link_waiting() {
  std::ranges::sort(waiting_, {}, [](const Candidate& each) {
    return std::tuple(each.crosses ? std::max(each.longest, close_contact) : each.longest, each.longest,
                      each.atoms);
  });
  for (const Candidate& candidate : std::exchange(waiting_, {})) link(candidate.atoms);
}

void Grouping::for_each_pair(const Selection& atoms, double reach, const auto& visit) {
  if (are_one_group(atoms)) return;
  const Sample& first = samples_[0];
  const Neighbours neighbours(first.positions, atoms, first.lattice, reach);
  for (const int atom : atoms) {
    neighbours.for_each_near(first.lattice.wrapped(to_vector(first.positions[atom])),
                             [&](const Neighbour& other) {
                               if (other.atom < atom) visit(Bond{other.atom, atom});
                             });
  }
}

// Beads, dummies and the α carbons of a trace are too far apart for their distances alone to show bonds.
void Grouping::offer_coarse_bonds(const Selection& atoms) {
  const std::vector<Atom>& all = structure_.atoms;
  const auto shares_residue = [&](int atom, int other) {
    return other >= 0 && other < std::ssize(all) && all[other].residue == all[atom].residue;
  };
  int last_head = -1;
  for (const int atom : atoms) {
    const bool is_atom = all[atom].site == Site::atom;
    for (int other = atom - 1; !is_atom && other >= atom - most_beads_back && shares_residue(atom, other);
         --other) {
      if (std::ranges::binary_search(atoms, other)) offer({other, atom}, longest_contact);
    }
    if (!is_polymer(all[atom]) || shares_residue(atom, atom - 1)) continue;
    const int before = std::exchange(last_head, atom);
    if (before >= 0 && (!is_atom || !shares_residue(atom, atom + 1)) &&
        all[before].residue + 1 == all[atom].residue && all[before].chain == all[atom].chain &&
        all[before].segment == all[atom].segment)
      offer({before, atom}, longest_contact);
  }
}

void Grouping::link_bonds(const Selection& atoms) {
  const auto is_given = [&](int atom) { return std::ranges::binary_search(atoms, atom); };
  for (const Bond& bond : structure_.bonds) {
    if (std::ranges::all_of(bond, is_given)) offer(bond, INFINITY);
  }
  offer_coarse_bonds(atoms);
  if (structure_.bonds.empty()) {
    for_each_pair(atoms, longest_bond, [&](const Bond& pair) {
      const Atom& one = structure_.atoms[pair[0]];
      const Atom& other = structure_.atoms[pair[1]];
      if (!may_be_bonded(one, other)) return;
      offer(pair, one.element == 1 || other.element == 1 ? longest_bond_to_hydrogen : longest_bond);
    });
  }
  link_waiting();
}

// Chains that do not touch are then tried over a longer reach, by a few of their atoms.
void Grouping::link_chains(const Selection& atoms) {
  const auto link_within = [&](const Selection& some, double reach) {
    for_each_pair(some, reach, [&](const Bond& pair) {
      if (const auto candidate = judge(pair, reach)) waiting_.push_back(*candidate);
    });
    link_waiting();
  };
  Selection polymers = atoms;
  std::erase_if(polymers, [&](int atom) {
    return !is_polymer(structure_.atoms[atom]) || structure_.atoms[atom].element == 1;
  });
  link_within(polymers, longest_contact);
  if (samples_.size() == 1) return;  // One frame cannot show that they stay together.
  Selection few;
  for (std::size_t i = 0; i < polymers.size(); i += polymers.size() / most_far_atoms + 1)
    few.push_back(polymers[i]);
  link_within(few, widest_share_of_cell * samples_[0].lattice.width());
}

void Grouping::link_contacts(const Selection& atoms) {
  const double volume_an_atom = samples_[0].lattice.cell().volume() / static_cast<double>(atoms.size() + 1);
  const double reach = std::cbrt(contacts_an_atom * volume_an_atom * 3 / (4 * std::numbers::pi));
  for_each_pair(atoms, std::min(reach, longest_contact),
                [&](const Bond& pair) { offer(pair, longest_contact); });
  link_waiting();
}

std::vector<int> find_molecules(const Scene& scene) {
  const std::array samples{Sample::of(scene)};
  Grouping grouping(scene.structure, samples);
  grouping.link_bonds(indices_of(Mask(scene.positions.size(), 1)));
  std::vector<int> molecules(scene.positions.size());
  int count = 0;
  for (int atom = 0; atom < std::ssize(molecules); ++atom) {
    const int first = grouping.group_of(atom);
    molecules[atom] = first == atom ? count++ : molecules[first];
  }
  return molecules;
}

Selection with_their_molecules(const Structure& structure, const Selection& selection) {
  const std::vector<Atom>& atoms = structure.atoms;
  Mask mask(atoms.size());
  Mask residues(atoms.back().residue + 1);
  for (const int atom : selection) residues[atoms[atom].residue] = !atoms[atom].residue_name.empty();
  Grouping bonded(structure, {});
  for (const Bond& bond : structure.bonds) bonded.link(bond);
  Mask molecules(atoms.size());
  for (const int atom : selection) molecules[bonded.group_of(atom)] = 1;
  for (int atom = 0; atom < std::ssize(atoms); ++atom)
    mask[atom] = molecules[bonded.group_of(atom)] || residues[atoms[atom].residue] || is_polymer(atoms[atom]);
  return indices_of(mask);
}

}  // namespace traygrid::md
