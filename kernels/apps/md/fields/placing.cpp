#include "kernels/apps/md/fields/placing.hpp"

#include <algorithm>
#include <map>

#include "common/base/error.hpp"
#include "kernels/apps/md/shared/periodic.hpp"
#include "kernels/formats/molecules/neighbours.hpp"

namespace traygrid::md::fields {
namespace {

Solute choose_solute(const Params& params, System& system, std::span<const Sample> samples,
                     Grouping& grouping) {
  if (!params.contains("fit")) return find_solute(system.structure, samples, grouping);
  if (is_set(params, "no-fit"))
    throw bad_input("--fit and --no-fit contradict each other: give one").in_field("params.fit");
  const Selection fitted = read_selection(params, "fit", system);
  const Selection atoms = with_their_molecules(system.structure, fitted);
  grouping.link_bonds(atoms);
  grouping.link_chains(atoms);
  grouping.link_contacts(fitted);
  return {fitted, true};
}

// The `atoms` that are not linked to the solute.
Selection beside(const Solute& solute, Grouping& grouping, Selection atoms, std::size_t all_atoms) {
  Mask is_solute(all_atoms);
  for (const int atom : solute.atoms) is_solute[grouping.group_of(atom)] = 1;
  std::erase_if(atoms, [&](int atom) { return is_solute[grouping.group_of(atom)] != 0; });
  return atoms;
}

// Says whether that moved an atom.
bool unwrap(const Unwrapping& unwrapping, std::span<Sample> samples) {
  bool has_moved = false;
  for (Sample& sample : samples) has_moved |= unwrapping.apply(sample.positions, sample.frame);
  return has_moved;
}

}  // namespace

Placing::Placing(const Params& params, const Files& inputs, System& system, const Selection& atoms,
                 Images images) {
  const Structure& structure = system.structure;
  if (system.trajectory.frames.size() == 1 && !structure.cell) return;
  drop_false_cells(params, inputs, system);
  std::vector<Sample> samples = take_samples(inputs, system.trajectory);
  const bool has_cell = samples[0].frame.cell.has_value();

  Grouping grouping(structure, samples);
  const Solute solute = choose_solute(params, system, samples, grouping);
  const Selection others = beside(solute, grouping, atoms, structure.atoms.size());
  has_surroundings_ = has_cell && !others.empty();
  const bool wants_images = images == Images::all || (images == Images::of_surroundings &&
                                                      (!others.empty() || is_set(params, "no-fit")));
  setup_.has_images = wants_images && has_cell && !is_set(params, "no-images") ? 1 : 0;

  if (has_cell && !is_set(params, "no-unwrap")) {
    Selection whole = solute.atoms;
    if (images == Images::nearest) {
      grouping.link_bonds(with_their_molecules(structure, others));
      whole.insert(whole.end(), others.begin(), others.end());
    }
    unwrapping_ = Unwrapping(grouping, samples, whole, solute.atoms);
    if (unwrap(unwrapping_, samples))
      system.warnings.emplace_back(
          "molecules that the periodic cell's faces split were made whole; --no-unwrap leaves them");
    for (const int atom : beside(solute, grouping, others, structure.atoms.size()))
      gathered_.push_back({atom, images == Images::nearest ? grouping.group_of(atom) : atom});
  }
  hold_solute(params, system, solute, samples, images);
}

// Decides whether the solute is fitted, and around what the rest is gathered. The samples are unwrapped.
void Placing::hold_solute(const Params& params, System& system, const Solute& solute,
                          std::span<const Sample> samples, Images images) {
  const Structure& structure = system.structure;
  const bool follows_solute = images == Images::nearest && !solute.atoms.empty() && !gathered_.empty();
  if (follows_solute) find_partners(structure, solute.atoms, samples);
  if (solute.moves && !is_set(params, "no-fit")) {
    solute_ = solute.atoms;
    reference_ = gather(samples[0].positions, solute_);
    if (params.contains("fit")) return;
    system.warnings.push_back(fmt::format(
        "a solute of {} atoms drifts or turns, so each frame was fitted to the first on those; --fit names "
        "other atoms, and --no-fit none",
        solute_.size()));
    return;
  }
  if (follows_solute && !is_centred_in_water(structure, solute.atoms, samples)) {
    solute_ = solute.atoms;
  } else {
    gather_strays(samples, system.warnings);
  }
  const auto is_moved = [&](const Sample& sample) {
    return gathered(sample.positions, sample.frame) != sample.positions;
  };
  if (follows_solute && std::ranges::any_of(samples, is_moved))
    system.warnings.emplace_back(
        "molecules on the far side of the periodic cell were gathered around the solute; --no-unwrap leaves "
        "them");
}

// A molecule that is bound to the tip of a long solute may be nearer to the middle of the solute's image. So
// one that stays in touch goes by its closest contact, and by one within the cell if it has any.
void Placing::find_partners(const Structure& structure, const Selection& solute,
                            std::span<const Sample> samples) {
  constexpr double touching = 4.5;
  constexpr double parted = 10;
  struct Contact {
    auto operator<=>(const Contact&) const = default;

    bool crosses;
    double distance;
    int atom;
    int partner;
  };
  const Sample& first = samples[0];
  const Neighbours neighbours(first.positions, solute, first.lattice, touching);
  std::map<int, Contact> closest;  // For each molecule's anchor.
  for (const Gathered& each : gathered_) {
    if (structure.atoms[each.atom].kind == Kind::water) continue;
    const Vector place = to_vector(first.positions[each.atom]);
    neighbours.for_each_near(first.lattice.wrapped(place), [&](const Neighbour& other) {
      const Vector gap = minus(place, to_vector(first.positions[other.atom]));
      const Vector shift = first.lattice.shift_for(gap);
      const Contact contact{shift != Vector{}, length(plus(gap, shift)), each.atom, other.atom};
      Contact& best = closest.try_emplace(each.anchor, contact).first->second;
      best = std::min(best, contact);
    });
  }
  std::erase_if(closest, [&](const std::pair<const int, Contact>& entry) {
    const Contact& contact = entry.second;
    return std::ranges::any_of(samples, [&](const Sample& sample) {
      return sample.lattice.distance(sample.positions[contact.atom], sample.positions[contact.partner]) >
             parted;
    });
  });
  for (Gathered& each : gathered_) {
    if (const auto found = closest.find(each.anchor); found != closest.end())
      each = {each.atom, found->second.atom, found->second.partner};
  }
}

// If the solute is in the middle of its water, and no free molecule is outside that, then the file has
// gathered the solvent already, in a shape of its own choice.
bool Placing::is_centred_in_water(const Structure& structure, const Selection& solute,
                                  std::span<const Sample> samples) const {
  constexpr double farthest = 5;
  Selection water;
  for (const Gathered& each : gathered_) {
    if (structure.atoms[each.atom].kind == Kind::water) water.push_back(each.atom);
  }
  return !water.empty() && std::ranges::all_of(samples, [&](const Sample& sample) {
    Bounds bounds;
    for (const int atom : water) bounds.include(to_vector(sample.positions[atom]));
    const auto is_inside = [&, wet = bounds.widened(farthest)](const Gathered& each) {
      return each.partner >= 0 || wet.holds(to_vector(sample.positions[each.anchor]));
    };
    return length(minus(centroid(sample.positions, water), centroid(sample.positions, solute))) < farthest &&
           std::ranges::all_of(gathered_, is_inside);
  });
}

// Programs wrap into a cell that starts at the origin, or into one around it. Atoms that are within the reach
// of one cell stay as they are.
void Placing::gather_strays(std::span<const Sample> samples, std::vector<std::string>& warnings) {
  if (gathered_.empty()) return;
  constexpr double overhang = 5;
  const Cell cell = samples[0].frame.cell.value();
  const auto& [a, b, c] = cell.edges;
  double reach = 0;
  for (const Vector& base : {plus(a, b), minus(a, b)})
    reach = std::max({reach, length(plus(base, c)) / 2, length(minus(base, c)) / 2});
  Selection anchors(gathered_.size());
  std::ranges::transform(gathered_, anchors.begin(), &Gathered::anchor);
  const Vector start = centroid(samples[0].positions, anchors);
  const Vector middle = scaled(plus(plus(a, b), c), 0.5);
  setup_.home = length(start) < length(minus(start, middle)) ? Vector{} : middle;
  const auto is_stray = [&](const Position& position, const Vector& from) {
    return length(minus(to_vector(position), from)) > reach + overhang;
  };
  const bool has_strays = std::ranges::any_of(samples, [&](const Sample& sample) {
    return std::ranges::any_of(anchors, [&](int atom) {
      return is_stray(sample.positions[atom], start) && is_stray(sample.positions[atom], setup_.home);
    });
  });
  if (has_strays) {
    warnings.emplace_back(
        "atoms that have left the periodic cell were put back into it; --no-unwrap leaves them");
  } else {
    std::erase_if(gathered_, [](const Gathered& each) { return each.partner < 0; });
  }
}

std::vector<Position> Placing::gathered(const std::vector<Position>& positions, const Frame& frame) const {
  std::vector<Position> moved = positions;
  const Lattice lattice(frame.cell);
  const Vector middle = solute_.empty() ? setup_.home : centroid(positions, solute_);
  for (const auto [atom, anchor, partner] : gathered_) {
    const Vector aim = partner < 0 ? middle : to_vector(positions[partner]);
    const Vector shift = lattice.shift_for(minus(to_vector(positions[anchor]), aim));
    moved[atom] = to_position(plus(to_vector(positions[atom]), shift));
  }
  return moved;
}

PlacedFrame Placing::place(std::vector<Position> positions, const Frame& frame) const {
  unwrapping_.apply(positions, frame);
  PlacedFrame placed{gathered(positions, frame), frame.cell, has_images() && frame.cell};
  if (reference_.empty()) return placed;
  const Fit fit = Fit::of(positions, solute_, reference_);
  for (Position& position : placed.positions) position = to_position(fit.move(position));
  if (placed.cell) {
    for (Vector& edge : placed.cell->edges) edge = fit.turn(edge);
  }
  return placed;
}

std::vector<tg::Option> placing_options() {
  return {
      {.name = "fit",
       .type = TG_TEXT,
       .placeholder = "SELECTION",
       .help =
           "the atoms on which each frame is fitted to the first; by default the solute, if there is one"},
      tg::flag("no-fit", "neither move nor turn the frames"),
      no_unwrap_option()};
}

}  // namespace traygrid::md::fields
