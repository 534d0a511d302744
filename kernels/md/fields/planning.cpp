// A plan's state is the task of the packs that it has sent out.
#include "kernels/md/fields/planning.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/binary_files.hpp"
#include "kernels/md/fields/layout.hpp"
#include "kernels/md/fields/summary.hpp"
#include "kernels/md/fields/sums/bricks.hpp"
#include "kernels/md/system/frame_packs.hpp"

namespace traygrid::md::fields {
namespace {

constexpr std::uint64_t most_slab_points = std::uint64_t{most_points_along} * most_points_along;
constexpr std::uint64_t small_slab_points = 1 << 15;
constexpr std::uint64_t trifling_bytes = 64 << 20;
constexpr double most_images = 1e8;  // Of all atoms in one frame.
constexpr std::uint64_t working_bytes = 128 << 20;

// Roughly what one core does in a second.
constexpr double coulomb_rate = 5e9;    // Terms at points.
constexpr double gaussian_rate = 2e10;  // Likewise.
constexpr double writing_rate = 5e7;    // Points.
constexpr double reading_rate = 2e8;    // Bytes of a trajectory.

const std::vector<std::string> kept_files{layout_file, "title", "nuclei"};

std::uint64_t trajectory_bytes(const Run& trajectory) {
  std::uint64_t bytes = 0;
  for (const Frame& frame : trajectory.frames) bytes += frame.size;
  return bytes;
}

std::uint64_t input_memory_bytes(const Field& field) {
  // For each atom of a frame, which may be text, and of the topology if that is needed.
  const std::uint64_t reading_bytes = 160 + (field.selected_from ? 3 * sizeof(Atom) : 0);
  return working_bytes + field.terms.size() * (sizeof(Term) + sizeof(PlacedTerm)) +
         (field.trajectory ? field.trajectory->atoms * reading_bytes + field.trajectory->unpacking_bytes : 0);
}

std::uint64_t slab_memory_bytes(const Layout& layout) {
  constexpr std::uint64_t point_bytes = 2 * sizeof(double) + 2 * sizeof(float);
  return layout.points(layout.slabs - 1) * point_bytes;  // The last slab is the thickest.
}

double frame_seconds(const Field& field, const Grid& grid) {
  const auto points = static_cast<double>(grid.points());
  if (field.law == Law::coulomb) return points * static_cast<double>(field.terms.size()) / coulomb_rate;
  double reached = 0;
  for (const Term& term : field.terms)
    reached += std::min(points, std::pow(2 * GAUSSIAN_REACH * term.width / grid.spacing + brick_side, 3));
  return reached * terms_in_a_frame(field, grid) / static_cast<double>(field.terms.size() + 1) /
         gaussian_rate;
}

// Each has what it needs to place its frames.
std::vector<Plan::Pack> packs_of_frames(const Field& field, int count, Outputs& outputs) {
  field.placing.write(outputs);
  std::vector<Plan::Pack> packs = frame_packs(*field.trajectory, count, outputs);
  for (Plan::Pack& pack : packs) {
    std::ranges::move(Placing::files(), std::back_inserter(pack.files));
    if (!field.selected_from) continue;
    pack.instructions["selected-from"] = *field.selected_from;
    pack.reads->push_back({*field.selected_from});
  }
  return packs;
}

// Parts spare a worker most of the trajectory, but each returns a whole grid: so there are only as many as
// return no more than the trajectory holds. Slabs make up the rest.
Layout cut(const Field& field, const GridFile& file, const Pool& pool) {
  Layout layout{file, field.law};
  if (field.trajectory) layout.frames = static_cast<int>(field.trajectory->frames.size());
  const std::uint64_t points = file.grid.points();
  const double seconds =
      layout.frames * frame_seconds(field, file.grid) + static_cast<double>(points) / writing_rate;
  const auto for_all_workers = std::min<std::uint64_t>(std::max(pool.workers, 2), points / small_slab_points);
  const int packs = std::max(packs_wanted(seconds, pool), static_cast<int>(for_all_workers));
  if (field.trajectory) {
    const auto worthwhile =
        std::max(trajectory_bytes(*field.trajectory), trifling_bytes) / (points * sizeof(float));
    layout.parts = static_cast<int>(std::clamp<std::uint64_t>(worthwhile, 1, std::min(packs, layout.frames)));
  }
  const Shape shape = file.shape();
  const int fewest = divide_up(shape.images, static_cast<int>(most_slab_points / shape.image_pixels()));
  layout.slabs = std::clamp(divide_up(packs, layout.parts), fewest, shape.images);
  return layout;
}

Plan plan_bounds(const Field& field, const PlanContext& context) {
  const double seconds = static_cast<double>(trajectory_bytes(*field.trajectory)) / reading_rate;
  Plan plan{.packs = packs_of_frames(field, packs_wanted(seconds, context.pool), context.outputs),
            .pack_memory_bytes = input_memory_bytes(field),
            .state = task::bound};
  for (Plan::Pack& pack : plan.packs) pack.files.push_back(terms_file);
  return plan;
}

Bounds join_bounds(Bounds bounds, const Files& made) {
  for (int part = 0; made.is_file(bounds_file(part)); ++part)
    bounds.join(read_value<Bounds>(made, bounds_file(part)));
  return bounds;
}

Plan plan_sums(const Field& field, const Bounds& bounds, const PlanContext& context) {
  const Layout layout = cut(field, {field.grid.around(bounds), read_format(context.params)}, context.pool);
  write_value(context.outputs, layout_file, layout);
  write_values(context.outputs, "title", field.legend.title);
  write_values(context.outputs, "nuclei", field.legend.nuclei);

  const auto images =
      static_cast<std::uint64_t>(terms_in_a_frame(field, layout.file.grid)) - field.terms.size();
  Plan plan{.pack_memory_bytes =
                input_memory_bytes(field) + slab_memory_bytes(layout) + 2 * images * sizeof(PlacedTerm),
            .keep = kept_files,
            .state = task::sum,
            .output_bytes = layout.file.grid.points() * sizeof(float)};  // As text, a value takes more.
  const Plan::Pack without_frames{.reads = std::vector<Plan::Extent>()};
  for (Plan::Pack pack : field.trajectory ? packs_of_frames(field, layout.parts, context.outputs)
                                          : std::vector{without_frames}) {
    pack.files.insert(pack.files.end(), {layout_file, terms_file});
    for (int slab = 0; slab < layout.slabs; ++slab) {
      pack.instructions["slab"] = static_cast<double>(slab);
      plan.packs.push_back(pack);
    }
  }
  return plan;
}

Plan plan_from_inputs(const Field& field, const PlanContext& context) {
  write_values(context.outputs, terms_file, field.terms);
  if (context.state == task::bound) return plan_sums(field, join_bounds(field.bounds, context.made), context);
  Plan plan = field.trajectory && field.trajectory->frames.size() > 1 && field.grid.needs_bounds()
                  ? plan_bounds(field, context)
                  : plan_sums(field, field.bounds, context);
  plan.figures = field.figures;
  plan.warnings = field.warnings;
  return plan;
}

Plan plan_merging(const Layout& layout) {
  Plan plan{.pack_memory_bytes = working_bytes + slab_memory_bytes(layout),
            .keep = kept_files,
            .state = task::merge};
  for (int slab = 0; slab < layout.slabs; ++slab) {
    Plan::Pack pack{{{"slab", static_cast<double>(slab)}}, {layout_file}, std::vector<Plan::Extent>()};
    for (int part = 0; part < layout.parts; ++part) pack.files.push_back(sums_file(slab, part));
    plan.packs.push_back(std::move(pack));
  }
  return plan;
}

Plan publish(const std::string& name, const Layout& layout, const PlanContext& context) {
  const Summary summary = join_summaries(layout, context.made);
  const std::vector<char> title = read_values<char>(context.made, "title");
  const Legend legend{{title.begin(), title.end()}, read_values<Nucleus>(context.made, "nuclei")};
  const Envelope envelope = layout.file.envelope(legend, summary.statistics);
  write_values(context.outputs, "header", envelope.header);
  write_values(context.outputs, "trailer", envelope.trailer);
  write_values(context.outputs, "preview.png", summary.preview_png);

  Plan::Output file{name + "." + find_param<std::string>(context.params, "format").value(), {"header"}};
  for (int slab = 0; slab < layout.slabs; ++slab) file.parts.push_back(layout.piece_file(slab));
  file.parts.emplace_back("trailer");
  return {.outputs = {file, {"preview.png", {"preview.png"}}},
          .figures = {{"points", summary.statistics.count},
                      {"minimum", summary.statistics.minimum},
                      {"maximum", summary.statistics.maximum}}};
}

Plan plan_round(const Recipe& recipe, const PlanContext& context) {
  if (context.round == 1 || context.state == task::bound)
    return plan_from_inputs(recipe.read(context.params, context.inputs), context);
  const auto layout = read_value<Layout>(context.made, layout_file);
  if (context.state == task::sum && layout.parts > 1) return plan_merging(layout);
  return publish(recipe.description.name, layout, context);
}

}  // namespace

double terms_in_a_frame(const Field& field, const Grid& grid) {
  const auto terms = static_cast<double>(field.terms.size());
  if (!field.placing.has_images()) return terms;
  const Vector widths = Lattice(field.trajectory->frames.front().cell).cell().widths();
  double volume = 1;
  const double reach = GAUSSIAN_REACH * field.terms.front().width;
  for (const int points : grid.size) volume *= (points - 1) * grid.spacing + 2 * reach;
  const double side = std::cbrt(volume);
  double images = 1;
  for (const double width : widths) images *= std::max(1.0, side / width);
  if (terms * images <= most_images) return terms * images;
  throw bad_input(
      "about {:.0f} periodic images of each atom would reach the grid: give a smaller --sigma or --size, or "
      "--no-images",
      images);
}

Plan plan_field(const Recipe& recipe, const PlanContext& context) {
  Plan plan = plan_round(recipe, context);
  for (Plan::Pack& pack : plan.packs) pack.instructions["task"] = plan.state;
  return plan;
}

}  // namespace traygrid::md::fields
