#include "kernels/apps/md/fields/planning.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/apps/md/fields/multilevel/choice.hpp"
#include "kernels/apps/md/fields/stages.hpp"
#include "kernels/apps/md/fields/summary.hpp"
#include "kernels/apps/md/fields/sums/bricks.hpp"
#include "kernels/formats/molecules/run_part.hpp"
#include "kernels/kit/rounds.hpp"

namespace traygrid::md::fields {
namespace {

constexpr std::uint64_t most_slab_points = std::uint64_t{most_points_along} * most_points_along;
constexpr std::uint64_t trifling_bytes = 64 << 20;
constexpr int most_summing_packs = 90'000;  // A round may have 100,000.
constexpr double most_images = 1e8;         // Of all atoms in one frame.
constexpr double multilevel_pack_seconds = 10;
constexpr std::uint64_t working_bytes = 128 << 20;

// Roughly what one core does in a second.
constexpr double coulomb_rate = 5e9;    // Terms at points.
constexpr double gaussian_rate = 2e10;  // Likewise.
constexpr double writing_rate = 5e7;    // Points.
constexpr double reading_rate = 2e8;    // Bytes of a trajectory.

// At most so many of the terms and their periodic images reach the grid. Throws bad_input if they are too
// many.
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

struct Publish {
  std::string name;
  Layout layout;
  Legend legend;

  tg::Next next(tg::Plan& plan, const tg::Results<SumSlab>& /*sums*/,
                const tg::Results<WriteSlab>& slabs) const {
    publish_grid(plan, name, layout, legend, files_of(layout, slabs));
    return plan.done();
  }
};

tg::Next plan_sums(tg::Plan& plan, const Field& field, const std::string& name) {
  const GridFile file{field.grid.around(field.bounds), read_format(plan.params())};
  const Layout layout = lay_out_sums(plan, field, file);
  Legend legend = field.legend;
  if (layout.is_multilevel) legend.title += ", by multilevel summation";
  if (layout.is_multilevel && field.method == Method::automatic) {
    plan.warn(
        "the system is large, so multilevel summation was used, which is good to about four digits; --method "
        "direct gives the exact sum");
  }
  plan.expect_output(layout.file.grid.points() * sizeof(float));  // As text, a value takes more.

  const std::vector<Frames> parts = share_parts(plan, field, layout);
  const tg::Shared terms = plan.share(field.terms);
  std::vector<SumSlab> sums;
  std::vector<WriteSlab> slabs;
  for (int slab = 0; slab < layout.slabs; ++slab) {
    if (parts.empty()) sums.push_back({layout, slab, terms});
    for (const Frames& part : parts) sums.push_back({layout, slab, terms, part});
    slabs.push_back({layout, slab});
  }
  return plan.map(std::move(sums)).reduce(std::move(slabs)).then(Publish{name, layout, legend});
}

struct Enclose {
  std::string name;
  Field field;

  tg::Next next(tg::Plan& plan, const tg::Results<FindBounds>& results) {
    for (const auto& bounds : results.each(&FindBounds::Result::bounds)) field.bounds.join(plan.load(bounds));
    return plan_sums(plan, field, name);
  }
};

}  // namespace

std::uint64_t input_memory_bytes(const Field& field) {
  // For each atom of a frame, which may be text, and of the topology if that is needed.
  const std::uint64_t reading_bytes = 160 + (field.selected_from ? 3 * sizeof(Atom) : 0);
  return working_bytes + field.terms.size() * (sizeof(Term) + sizeof(PlacedTerm)) +
         (field.trajectory ? field.trajectory->atoms * reading_bytes + field.trajectory->unpacking_bytes : 0);
}

std::vector<Frames> share_frames(tg::Plan& plan, const Field& field, const std::vector<tg::Span>& spans) {
  const tg::Shared placing = plan.share(field.placing);
  std::vector<Frames> parts;
  for (const tg::Span span : spans) {
    const Run run = part_of(*field.trajectory, span);
    Frames& part = parts.emplace_back(Frames{plan.share(run), placing, field.selected_from, extents_of(run)});
    if (field.selected_from) part.extents.push_back({*field.selected_from});
  }
  return parts;
}

std::vector<Frames> share_parts(tg::Plan& plan, const Field& field, const Layout& layout) {
  if (!field.trajectory) return {};
  std::vector<tg::Span> spans;
  spans.reserve(layout.parts);
  for (std::int64_t part = 0; part < layout.parts; ++part)
    spans.push_back({layout.frames * part / layout.parts, layout.frames * (part + 1) / layout.parts});
  return share_frames(plan, field, spans);
}

// Parts spare a worker most of the trajectory, but each returns a whole grid: so there are only as many as
// return no more than the trajectory holds, or as keep a pack's frames few. Slabs make up the rest.
Layout cut_field(const Field& field, const GridFile& file, const tg::Plan& plan, double seconds_a_frame) {
  Layout layout{file, field.law};
  if (field.trajectory) layout.frames = static_cast<int>(field.trajectory->frames.size());
  layout.is_multilevel = takes_multilevel(field, file.grid, seconds_a_frame);
  if (layout.is_multilevel) seconds_a_frame = multilevel_seconds(field, file.grid);
  const std::uint64_t points = file.grid.points();
  const double seconds = layout.frames * seconds_a_frame + static_cast<double>(points) / writing_rate;
  const auto packs =
      static_cast<int>(plan.cut(static_cast<std::int64_t>(points) * layout.frames, {seconds}).size());
  const Shape shape = file.shape();
  const int fewest = divide_up(shape.images, static_cast<int>(most_slab_points / shape.image_pixels()));
  if (field.trajectory) {
    const auto worthwhile =
        std::max(frame_bytes_of(*field.trajectory), trifling_bytes) / (points * sizeof(float));
    layout.parts = static_cast<int>(std::clamp<std::uint64_t>(worthwhile, 1, std::min(packs, layout.frames)));
    const int short_parts = divide_up(layout.frames, static_cast<int>(most_frames_in_a_pack));
    layout.parts = std::max(layout.parts, std::min(short_parts, most_summing_packs / fewest));
  }
  // A Gaussian costs nearly as much in one plane of a brick as in all, so thinner slabs serve only to fill
  // the pool.
  const int filling = divide_up(static_cast<int>(plan.pool().slots().size()), layout.parts);
  int most = field.law == Law::coulomb ? shape.images : std::max(filling, shape.images / brick_side);
  // Each slab of a multilevel sum spreads all charges anew, so there are no more than keep the packs short.
  if (layout.is_multilevel)
    most = std::max(filling, static_cast<int>(seconds / layout.parts / multilevel_pack_seconds));
  layout.slabs = std::clamp(std::min(divide_up(packs, layout.parts), most), fewest, shape.images);
  return layout;
}

Layout lay_out_sums(tg::Plan& plan, const Field& field, const GridFile& file) {
  Layout layout = cut_field(field, file, plan, frame_seconds(field, file.grid));
  layout.shares_lattices = can_share_lattices(field, layout, plan.pool().slots().size());
  const auto images = static_cast<std::uint64_t>(terms_in_a_frame(field, file.grid)) - field.terms.size();
  plan.need_memory(input_memory_bytes(field) + slab_memory_bytes(layout) + 2 * images * sizeof(PlacedTerm) +
                   (layout.is_multilevel ? multilevel_memory_bytes(field, layout) : 0));
  if (field.law == Law::coulomb) plan.report("msm", layout.is_multilevel ? 1 : 0);
  return layout;
}

void publish_grid(tg::Plan& plan, const std::string& name, const Layout& layout, const Legend& legend,
                  const std::vector<SlabFiles>& slabs) {
  const Summary summary = join_summaries(
      layout, [&](int slab) { return plan.load(tg::Shared<std::vector<float>>{slabs[slab].summary}); });
  const Envelope envelope = layout.file.envelope(legend, summary.statistics);
  const std::string file = name + '.' + plan.option("format");
  plan.write_output(file, envelope.header);
  for (const SlabFiles& slab : slabs) plan.add_output(file, slab.piece);
  plan.write_output(file, envelope.trailer);
  plan.write_output("preview.png", summary.preview_png);
  plan.report("points", summary.statistics.count);
  plan.report("minimum", summary.statistics.minimum);
  plan.report("maximum", summary.statistics.maximum);
}

void check_field_size(const Field& field) { terms_in_a_frame(field, field.grid.around(field.bounds)); }

tg::Next plan_field(tg::Plan& plan, const Field& field, const std::string& name) {
  for (const auto& [figure, value] : field.figures) plan.report(figure, value);
  plan.warn(field.warnings);
  if (!field.trajectory || field.trajectory->frames.size() == 1 || !field.grid.needs_bounds())
    return plan_sums(plan, field, name);

  const Run& run = *field.trajectory;
  const tg::Cost cost =
      with_frames({.core_seconds = static_cast<double>(frame_bytes_of(run)) / reading_rate}, run);
  const tg::Shared terms = plan.share(field.terms);
  std::vector<FindBounds> stages;
  for (const Frames& part : share_frames(plan, field, plan.cut(std::ssize(run.frames), cost)))
    stages.push_back({terms, part});
  plan.need_memory(input_memory_bytes(field));
  return plan.map(std::move(stages)).then(Enclose{name, field});
}

}  // namespace traygrid::md::fields
