#include "kernels/md/rdf/job.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/number_list.hpp"
#include "kernels/md/system/bounded_option.hpp"

namespace traygrid::md {
namespace {

constexpr double usual_max = 15;
constexpr double usual_bins = 75;
constexpr double least_max = 0.01;
constexpr double most_max = 1e6;
constexpr double most_bins = 100'000;
constexpr double file_rounding = 1e-5;  // Of a cell's edge, relative.

std::optional<Cell> read_cell(const Params& params) {
  const auto text = find_param<std::string>(params, "cell");
  if (!text) return std::nullopt;
  std::vector<double> numbers = parse_number_list(*text);
  if (numbers.size() == 1) numbers.assign(3, double{numbers[0]});
  if (numbers.size() == 3) numbers.resize(6, 90);
  if (numbers.size() == 6) {
    const auto cell =
        Cell::from_shape({numbers[0], numbers[1], numbers[2]}, {numbers[3], numbers[4], numbers[5]});
    if (cell) return cell;
  }
  throw bad_input(
      "--cell takes a cube's edge, or A,B,C, or those and three angles that enclose a volume, not '{}'",
      excerpt(*text))
      .in_field("params.cell");
}

void settle_cells(System& system, const std::optional<Cell>& given) {
  Trajectory& trajectory = system.trajectory;
  if (given && trajectory.frames.front().cell)
    system.warnings.push_back(fmt::format("--cell replaces the cell that {} gives", trajectory.name));
  for (Frame& frame : trajectory.frames) {
    if (given) frame.cell = given;
    if (frame.cell) continue;
    throw bad_input(
        "{} gives no periodic cell in frame {}, and g(r) needs one: give --cell A,B,C in Å, and for a lone "
        "molecule make it large",
        trajectory.name, frame.number)
        .in_field("params.cell");
  }
}

// Up to this radius, a sphere does not meet its own images.
double whole_sphere_radius(const Trajectory& trajectory) {
  double shortest = INFINITY;
  for (const Frame& frame : trajectory.frames)
    shortest = std::min(shortest, std::ranges::min(reduce(*frame.cell).lengths()));
  return shortest / 2;
}

void read_groups(const Params& params, RdfJob& job) {
  const Selection& first = job.system.selection;
  const Selection second =
      params.contains("with") ? read_selection(params, "with", job.system.structure) : first;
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
          {.name = "cell",
           .type = Option::Type::text,
           .placeholder = "A,B,C",
           .help = "the periodic cell in Å, if the file lacks it; three angles in degrees may follow"},
          frames_option()}};
}

RdfJob read_rdf_job(const Params& params, const Files& inputs) {
  const auto max = read_bounded(params, "max", least_max, most_max);
  const auto bins = static_cast<int>(read_bounded(params, "bins", 1, most_bins, "").value());
  const std::optional<Cell> cell = read_cell(params);
  RdfJob job{.system = read_system(params, inputs)};
  read_groups(params, job);
  settle_cells(job.system, cell);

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
