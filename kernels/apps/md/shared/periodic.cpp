#include "kernels/apps/md/shared/periodic.hpp"

#include <fmt/core.h>

#include "kernels/formats/molecules/neighbours.hpp"

namespace traygrid::md {
namespace {

void drop_cells(System& system) {
  system.structure.cell.reset();
  for (Frame& frame : system.trajectory.frames) frame.cell.reset();
}

bool touch_their_images(std::span<const Position> positions, const Selection& atoms, const Lattice& lattice) {
  constexpr double touching = 6.5;  // No molecule of water fits between closer atoms.
  const Neighbours neighbours(positions, atoms, lattice, touching);
  return std::ranges::any_of(atoms, [&](int atom) {
    const Vector place = lattice.wrapped(to_vector(positions[atom]));
    const Vector shift = minus(place, to_vector(positions[atom]));
    bool meets_image = false;
    neighbours.for_each_near(place, [&](const Neighbour& other) {
      const Vector gap = minus({other.x, other.y, other.z}, plus(to_vector(positions[other.atom]), shift));
      meets_image |= 4 * dot(gap, gap) > lattice.width() * lattice.width();
    });
    return meets_image;
  });
}

// A structure that is being prepared has its crystal's cell or its bounding box, and no more water than the
// crystal showed. Nothing has been wrapped into that cell.
void judge_tight_cell(System& system) {
  const Structure& structure = system.structure;
  const Lattice lattice(structure.cell);
  const Selection heavy =
      atoms_where(structure, [](const Atom& atom) { return is_polymer(atom) && atom.element != 1; });
  if (!touch_their_images(structure.positions, heavy, lattice)) return;
  const std::vector<Position> whole = make_whole(Scene::of(structure));
  const bool is_split = gather(whole, heavy) != gather(structure.positions, heavy);
  if (is_split && !touch_their_images(whole, heavy, lattice)) return;
  const bool is_dry = 2 * std::ranges::count(structure.atoms, Kind::water, &Atom::kind) <
                      std::ranges::count_if(structure.atoms, is_polymer);
  const std::string finding = "the protein or nucleic acid touches its own periodic image";
  if (system.trajectory.frames.size() == 1 && is_dry && !is_split) {
    system.warnings.push_back(finding +
                              ", as in a crystal's cell or a bounding box, so the cell was ignored; --cell "
                              "insists on one");
    drop_cells(system);
  } else {
    system.warnings.push_back(finding + ", which counts like other atoms; --no-images leaves it out");
  }
}

}  // namespace

tg::Option no_images_option() { return tg::flag("no-images", "leave out the atoms' periodic images"); }

void drop_false_cells(const Params& params, const Files& inputs, System& system) {
  Run& run = system.trajectory;
  if (system.structure.is_experimental) {
    for (Frame& frame : run.frames) frame.cell.reset();  // The structure keeps its own, for 'pbwithin'.
  }
  const Frame& last = run.frames.back();
  if (params.contains("cell") || !last.cell ||
      !is_turned_against_cell(system.structure, open_frames(inputs, run)(last), last))
    return;
  system.warnings.push_back(
      fmt::format("the atoms of {} overlap with their periodic images, as when frames were fitted and their "
                  "cell was not turned with them, so the cell was ignored; --cell insists on one",
                  run.name_of(last)));
  drop_cells(system);
}

void settle_images(const Params& params, const Files& inputs, System& system) {
  if (is_set(params, "no-images") || system.structure.is_experimental) drop_cells(system);
  drop_false_cells(params, inputs, system);
  if (system.structure.cell && !params.contains("cell")) judge_tight_cell(system);
}

bool needs_unwrapping(const tg::Plan& plan, const System& system) {
  return system.structure.cell && !system.structure.is_experimental && !plan.option<bool>("no-unwrap");
}

void report_unwrapping(tg::Plan& plan, double unwrapped_frames, std::uint64_t frames) {
  if (unwrapped_frames == 0) return;
  plan.report("unwrapped_frames", unwrapped_frames);
  plan.warn(fmt::format(
      "in {:.0f} of {} frames, atoms that had crossed the periodic cell's faces were brought back "
      "to their molecules; --no-unwrap leaves them",
      unwrapped_frames, frames));
}

void warn_of_moving_selections(tg::Plan& plan, const System& system,
                               const std::vector<std::string>& options) {
  for (const std::string& option : options) {
    if (system.trajectory.frames.size() > 1 && plan.has_option(option) &&
        depends_on_positions(plan.option(option)))
      plan.warn(fmt::format("--{} chose its atoms where the first frame has them, and keeps those", option));
  }
}

}  // namespace traygrid::md
