#include "kernels/apps/md/rdf/job.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/apps/md/rdf/shells.hpp"
#include "kernels/formats/molecules/unwrapping.hpp"

namespace traygrid::md {
namespace {

constexpr double usual_max = 15;

void need_cells(const Run& run) {
  const auto bare = std::ranges::find_if(run.frames, [](const Frame& frame) { return !frame.cell; });
  if (bare == run.frames.end()) return;
  throw bad_input(
      "{} gives no periodic cell in frame {}, and g(r) needs one: give --cell A,B,C in Å, and for a lone "
      "molecule make it large",
      run.name_of(*bare), bare->number)
      .in_field("params.cell");
}

void refuse_turned_frames(const System& system, const Files& inputs) {
  const Frame& last = system.trajectory.frames.back();
  if (!is_turned_against_cell(system.structure, open_frames(inputs, system.trajectory)(last), last)) return;
  throw bad_input(
      "the atoms of {} overlap with their periodic images, as when frames were fitted and their cell was not "
      "turned with them: give the trajectory as it was before the fit, or insist on a cell with --cell",
      system.trajectory.name_of(last))
      .in_field("params.trajectory");
}

// For each atom, the number of the residue or molecule within which pairs do not count.
std::vector<int> read_owners(const Params& params, const Structure& structure) {
  const std::string kind = find_param<std::string>(params, "exclude").value_or("none");
  if (kind == "none") return {};
  if (kind == "molecule") return find_molecules(Scene::of(structure));
  std::vector<int> residues(structure.atoms.size());
  std::ranges::transform(structure.atoms, residues.begin(), &Atom::residue);
  return residues;
}

void exclude_pairs(const Params& params, RdfJob& job) {
  job.groups.owners = read_owners(params, job.system.structure);
  const auto& [first, second, owners] = job.groups;
  if (owners.empty()) return;
  std::vector<double> partners(owners.size());
  for (const int atom : second.empty() ? first : second) ++partners[owners[atom]];
  job.pairs += static_cast<double>(job.shared_atoms);
  for (const int atom : first) job.pairs -= partners[owners[atom]];
  if (job.pairs > 0) return;
  throw bad_input(
      "--exclude leaves no pair, because {0} has all selected atoms in one {1}: try another --exclude, or "
      "none",
      job.system.structure.name, to_string(params.at("exclude")))
      .in_field("params.exclude");
}

void say_what_is_inherent(const Params& params, System& system) {
  if (system.structure.cell->open_axes != 0) {
    system.warnings.emplace_back(
        "the file says that the cell does not repeat along some edges, so no pair crosses those faces, and g "
        "is scaled by the cell's volume and need not tend to 1; --cell makes it repeat");
  }
  for (const char* const option : {"select", "with"}) {
    if (system.trajectory.frames.size() > 1 &&
        depends_on_positions(find_param<std::string>(params, option).value_or("")))
      system.warnings.push_back(
          fmt::format("--{} chose its atoms where the first frame has them, and g follows those", option));
  }
}

void read_groups(const Params& params, RdfJob& job) {
  const Selection& first = job.system.selection;
  const Selection second = params.contains("with") ? read_selection(params, "with", job.system) : first;
  job.shared_atoms =
      std::ranges::count_if(first, [&](int atom) { return std::ranges::binary_search(second, atom); });
  job.pairs = static_cast<double>(first.size() * second.size() - job.shared_atoms);
  if (job.pairs == 0)
    throw bad_input("the selection is one atom, which makes no pair: select more, or give --with")
        .in_field("params.select");
  // The larger group makes the fuller clusters.
  if (first == second)
    job.groups = {first};
  else
    job.groups = first.size() >= second.size() ? Groups{first, second} : Groups{second, first};
}

}  // namespace

tg::Description describe_rdf() {
  return {.name = "rdf",
          .version = 2,
          .summary = "Find the radial distribution function g(r) of a molecular-dynamics trajectory",
          .example =
              R"(traygrid run rdf md.xtc --topology md.gro --select "name OW" --max 10 --bins 200 --out oo)"
              "\n"
              R"(traygrid run rdf salt.xyz --cell 24.8 --select "element Na" --with "element Cl" --out nacl)",
          .options = {
              trajectory_argument(), topology_option(), select_option(),
              selection_option("with", "the atoms to pair them with; by default each other"),
              tg::number(
                  "max", "R", {0.01, 1e6},
                  fmt::format("the greatest distance, in Å; by default {}, or half the cell if that is less",
                              usual_max)),
              tg::integer("bins", {1, 100'000}, "how many bins there are from 0 to that distance", 75),
              tg::choice("exclude", "none|residue|molecule", "leave out the pairs within one of these"),
              tg::flag("whole-shells", "divide by each shell's whole volume, even past half the cell"),
              cell_option(), no_splice_option(), frames_option()}};
}

RdfJob read_rdf_job(const Params& params, const Files& inputs) {
  const auto max = find_param<double>(params, "max");
  const auto bins = static_cast<int>(find_param<double>(params, "bins").value());
  RdfJob job{.system = read_system(params, inputs)};
  read_groups(params, job);
  exclude_pairs(params, job);
  need_cells(job.system.trajectory);
  if (!params.contains("cell")) refuse_turned_frames(job.system, inputs);
  say_what_is_inherent(params, job.system);

  const std::vector<Frame>& frames = job.system.trajectory.frames;
  for (const Frame& frame : frames)
    job.mean_volume += frame.cell->volume() / static_cast<double>(frames.size());
  const double radius = whole_sphere_radius(job.system.trajectory);
  job.bins = {max.value_or(std::min(usual_max, radius)), bins};
  job.shares = is_set(params, "whole-shells") ? std::vector<double>(bins, 1)
                                              : shares_of_shells(job.system.trajectory, job.bins);
  if (job.shares.back() < 1) {
    job.system.warnings.push_back(fmt::format(
        "past {:.4g} Å, which is half the cell, g was scaled to the part of each shell that nearest images "
        "reach; --whole-shells leaves it too low",
        radius));
  }
  return job;
}

}  // namespace traygrid::md
