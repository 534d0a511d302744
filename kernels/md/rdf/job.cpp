#include "kernels/md/rdf/job.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/md/system/bounded_option.hpp"

namespace traygrid::md {
namespace {

constexpr double usual_max = 15;
constexpr double usual_bins = 75;
constexpr double least_max = 0.01;
constexpr double most_max = 1e6;
constexpr double most_bins = 100'000;
constexpr double file_rounding = 1e-5;  // Of a cell's edge, relative.

void need_cells(const Run& run) {
  const auto bare = std::ranges::find_if(run.frames, [](const Frame& frame) { return !frame.cell; });
  if (bare == run.frames.end()) return;
  throw bad_input(
      "{} gives no periodic cell in frame {}, and g(r) needs one: give --cell A,B,C in Å, and for a lone "
      "molecule make it large",
      run.name_of(*bare), bare->number)
      .in_field("params.cell");
}

// Up to this radius, a sphere does not meet its own images.
double whole_sphere_radius(const Run& trajectory) {
  double shortest = INFINITY;
  for (const Frame& frame : trajectory.frames)
    shortest = std::min(shortest, std::ranges::min(reduce(*frame.cell).lengths()));
  return shortest / 2;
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

AppDescription describe_rdf() {
  return {
      .name = "rdf",
      .version = 2,
      .summary = "Find the radial distribution function g(r) of a molecular-dynamics trajectory",
      .examples =
          {R"(traygrid run rdf md.xtc --topology md.gro --select "name OW" --max 10 --bins 200 --out oo)",
           R"(traygrid run rdf salt.xyz --cell 24.8 --select "element Na" --with "element Cl" --out nacl)"},
      .options = {
          trajectory_argument(),
          topology_option(),
          select_option(),
          {.name = "with",
           .type = Option::Type::text,
           .placeholder = "SELECTION",
           .help = "the atoms to pair them with; by default each other"},
          {.name = "max",
           .type = Option::Type::number,
           .placeholder = "R",
           .help = fmt::format("the greatest distance, in Å; by default {}, or half the cell if that is less",
                               usual_max)},
          {.name = "bins",
           .type = Option::Type::integer,
           .placeholder = "N",
           .help = "how many bins there are from 0 to that distance",
           .fallback = usual_bins},
          cell_option(),
          no_splice_option(),
          frames_option()}};
}

RdfJob read_rdf_job(const Params& params, const Files& inputs) {
  const auto max = read_bounded(params, "max", least_max, most_max);
  const auto bins = static_cast<int>(read_bounded(params, "bins", 1, most_bins, "").value());
  RdfJob job{.system = read_system(params, inputs)};
  read_groups(params, job);
  need_cells(job.system.trajectory);

  const std::vector<Frame>& frames = job.system.trajectory.frames;
  for (const Frame& frame : frames)
    job.mean_volume += frame.cell->volume() / static_cast<double>(frames.size());
  const double radius = whole_sphere_radius(job.system.trajectory);
  job.bins = {max.value_or(std::min(usual_max, radius)), bins};
  if (job.bins.max_distance > radius * (1 + file_rounding)) {
    job.system.warnings.push_back(fmt::format(
        "g(r) is too low past {:.4g} Å, which is half the cell: only an atom's nearest image is counted",
        radius));
  }
  return job;
}

}  // namespace traygrid::md
