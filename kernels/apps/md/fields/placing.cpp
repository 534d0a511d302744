#include "kernels/apps/md/fields/placing.hpp"

#include <algorithm>

#include "common/base/error.hpp"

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

// A measured structure's cell does not apply, nor one that the frames were turned against.
void drop_false_cells(const Params& params, System& system, std::span<Sample> samples) {
  const bool is_turned =
      !params.contains("cell") &&
      is_turned_against_cell(system.structure, samples.back().positions, samples.back().frame);
  if (is_turned) {
    system.warnings.emplace_back(
        "atoms overlap with their periodic images, as when frames were fitted and their cell was not turned "
        "with them, so the cell was ignored; --cell insists on one");
  }
  if (!is_turned && !system.structure.is_experimental) return;
  for (Frame& frame : system.trajectory.frames) frame.cell.reset();
  for (Sample& sample : samples) {
    sample.frame.cell.reset();
    sample.lattice = Lattice(std::nullopt);
  }
}

bool moves_any(const Unwrapping& unwrapping, std::span<const Sample> samples) {
  return std::ranges::any_of(samples,
                             [&](Sample sample) { return unwrapping.apply(sample.positions, sample.frame); });
}

}  // namespace

Placing::Placing(const Params& params, const Files& inputs, System& system, const Selection& atoms,
                 Images images) {
  const Structure& structure = system.structure;
  if (system.trajectory.frames.size() == 1 && !structure.cell) return;
  std::vector<Sample> samples = take_samples(inputs, system.trajectory);
  drop_false_cells(params, system, samples);
  const bool has_cell = samples[0].frame.cell.has_value();

  Grouping grouping(structure, samples);
  const Solute solute = choose_solute(params, system, samples, grouping);
  const Selection others = beside(solute, grouping, atoms, structure.atoms.size());
  has_surroundings_ = has_cell && !others.empty();
  const bool wants_images = images == Images::all && has_cell && !is_set(params, "no-images");
  setup_.has_images = wants_images && (!others.empty() || is_set(params, "no-fit")) ? 1 : 0;

  if (has_cell && !is_set(params, "no-unwrap")) {
    Selection whole = solute.atoms;
    if (images == Images::nearest) {
      grouping.link_bonds(with_their_molecules(structure, others));
      whole.insert(whole.end(), others.begin(), others.end());
    }
    unwrapping_ = Unwrapping(grouping, samples, whole, solute.atoms);
    if (moves_any(unwrapping_, samples))
      system.warnings.emplace_back(
          "molecules that the periodic cell's faces split were made whole; --no-unwrap leaves them");
    for (const int atom : beside(solute, grouping, others, structure.atoms.size()))
      gathered_.push_back({atom, images == Images::nearest ? grouping.group_of(atom) : atom});
  }
  if (solute.moves && !is_set(params, "no-fit")) {
    fitted_ = solute.atoms;
    unwrapping_.apply(samples[0].positions, samples[0].frame);
    reference_ = gather(samples[0].positions, fitted_);
    if (!params.contains("fit")) {
      system.warnings.push_back(fmt::format(
          "a solute of {} atoms drifts or turns, so each frame was fitted to the first on those; --fit names "
          "other atoms, and --no-fit none",
          fitted_.size()));
    }
  } else {
    gather_strays(samples, system.warnings);
  }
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
  std::ranges::transform(gathered_, anchors.begin(), [](const Bond& pair) { return pair[1]; });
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
  if (!has_strays) return gathered_.clear();
  warnings.emplace_back(
      "atoms that have left the periodic cell were put back into it; --no-unwrap leaves them");
}

PlacedFrame Placing::place(std::vector<Position> positions, const Frame& frame) const {
  unwrapping_.apply(positions, frame);
  const std::optional<Fit> fit =
      fitted_.empty() ? std::nullopt : std::optional(Fit::of(positions, fitted_, reference_));
  PlacedFrame placed{positions, frame.cell, has_images() && frame.cell};
  const Lattice lattice(frame.cell);
  for (const auto [atom, anchor] : gathered_) {
    const Vector shift =
        lattice.shift_for(minus(to_vector(positions[anchor]), fit ? fit->from : setup_.home));
    placed.positions[atom] = to_position(plus(to_vector(positions[atom]), shift));
  }
  if (!fit) return placed;
  for (Position& position : placed.positions) position = to_position(fit->move(position));
  if (placed.cell) {
    for (Vector& edge : placed.cell->edges) edge = fit->turn(edge);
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

tg::Option no_images_option() { return tg::flag("no-images", "leave out the atoms' periodic images"); }

}  // namespace traygrid::md::fields
