#include "kernels/apps/md/density/correlation.hpp"

#include <fmt/format.h>

#include "common/base/error.hpp"
#include "kernels/apps/md/density/moments.hpp"
#include "kernels/apps/md/density/target_map.hpp"
#include "kernels/apps/md/fields/planning.hpp"
#include "kernels/apps/md/shared/frames.hpp"
#include "kernels/apps/md/shared/tables.hpp"

namespace traygrid::md::density {
namespace {

struct Correlations {
  std::vector<double> values;  // NaN where a frame has none.

  // A voxel whose density is within rounding of the threshold may count on one device alone.
  static bool agree(const Correlations& one, const Correlations& other) {
    return std::ranges::equal(one.values, other.values, [](double ours, double theirs) {
      return std::abs(ours - theirs) < 1e-3 || (std::isnan(ours) && std::isnan(theirs));
    });
  }
};

// A frame's atoms that reach the map, with lengths counted from its first voxel.
struct LaidFrame {
  std::vector<Position> positions;
  Selection atoms;
  Window window{};  // It is empty if no atom lies within the map.
};

struct Correlate {
  TargetMap map;
  Vector step{};  // Each frame is moved by the step between its images that is nearest to this.
  double sigma = 1;
  double reach = 1;
  double threshold = 0;
  tg::Shared<std::vector<float>> weights;  // For each atom of the system.
  fields::Frames frames;

  struct Result {
    Correlations correlations;
  };

  std::vector<FileExtent> reads() const {
    std::vector<FileExtent> extents = frames.extents;
    extents.push_back({map.name});
    return extents;
  }

  Result compute(tg::Pack& pack) const {
    Overlay overlay{.decay = static_cast<float>(0.5 / (sigma * sigma)),
                    .reach = static_cast<float>(reach),
                    .threshold = static_cast<float>(threshold)};
    std::ranges::copy(map.size, overlay.size);
    std::ranges::copy(to_position(map.voxel), overlay.voxel);
    const std::vector<float> loaded = pack.load(weights);
    return {{pack.has_gpu() ? on_gpu(pack, overlay, loaded) : on_cpu(pack, overlay, loaded)}};
  }

  std::vector<double> on_cpu(tg::Pack& pack, const Overlay& overlay, const std::vector<float>& loaded) const {
    const std::vector<float>& voxels = pack.kept([&] { return map.read_standardised(pack.inputs()); });
    const int threads = pack.threads();
    const auto correlate = [&](fields::PlacedFrame placed) -> double {
      const LaidFrame frame = lay(std::move(placed), loaded);
      if (frame.window[0].size() == 0) return NAN;
      std::vector<Gaussian> gaussians;
      gaussians.reserve(frame.atoms.size());
      for (const int atom : frame.atoms) gaussians.push_back({frame.positions[atom], loaded[atom]});
      return pearson(cpu_moments(overlay, voxels, gaussians, frame.window, threads));
    };
    std::vector<double> values;
    fields::digest_frames(pack, frames, correlate, [&](double value) { values.push_back(value); });
    return values;
  }

  std::vector<double> on_gpu(tg::Pack& pack, const Overlay& overlay, const std::vector<float>& loaded) const {
    GpuMoments& moments =
        pack.kept([&] { return GpuMoments(pack, overlay, map.read_standardised(pack.inputs()), loaded); });
    using Sorted = std::pair<Window, std::optional<Neighbours>>;
    const auto sort = [&](fields::PlacedFrame placed) -> Sorted {
      const LaidFrame frame = lay(std::move(placed), loaded);
      if (frame.window[0].size() == 0) return {};
      const Bounds region{{}, minus(map.bounds().high, map.origin)};
      return {frame.window,
              Neighbours(frame.positions, frame.atoms, Lattice(std::nullopt), reach, region, reach / 2)};
    };
    std::vector<double> values;
    fields::digest_frames(pack, frames, sort, [&](const Sorted& frame) {
      values.push_back(frame.second ? pearson(moments.of(pack, *frame.second, frame.first)) : NAN);
    });
    return values;
  }

  LaidFrame lay(fields::PlacedFrame placed, const std::vector<float>& loaded) const {
    const Bounds inside = map.bounds();
    const Bounds near = inside.widened(reach);
    const Vector shift = Lattice(placed.cell).shift_for(scaled(step, -1));
    LaidFrame frame;
    Bounds taken;
    bool has_overlap = false;
    for (int atom = 0; atom < std::ssize(loaded); ++atom) {
      const Vector place = plus(to_vector(placed.positions[atom]), shift);
      if (loaded[atom] == 0 || !placed.has(atom) || !near.holds(place)) continue;
      has_overlap = has_overlap || inside.holds(place);
      taken.include(minus(place, map.origin));
      placed.positions[atom] = to_position(minus(place, map.origin));
      frame.atoms.push_back(atom);
    }
    frame.positions = std::move(placed.positions);
    for (int axis = 0; axis < 3 && has_overlap; ++axis) {
      const auto voxel_at = [&](double place) {
        return static_cast<int>(std::clamp(std::round(place / map.voxel[axis]), 0.0, map.size[axis] - 1.0));
      };
      frame.window[axis] = {voxel_at(taken.low[axis] - reach), voxel_at(taken.high[axis] + reach) + 1};
    }
    return frame;
  }

  // Without a threshold the voxels beyond the window count too, and the standardised map's own sums are
  // known.
  double pearson(const Moments& moments) const {
    constexpr double rounding = 1e-6;  // A variance that is a smaller share of the mean square is none.
    auto [count, density, value, density_squares, value_squares, products] = moments;
    if (threshold == 0) {
      count = value_squares = static_cast<double>(map.points());
      value = 0;
    }
    const double density_spread = density_squares - density * density / count;
    const double value_spread = value_squares - value * value / count;
    if (count < 2 || density_spread <= rounding * density_squares || value_spread <= rounding * value_squares)
      return NAN;
    return std::clamp((products - density * value / count) / std::sqrt(density_spread * value_spread), -1.0,
                      1.0);
  }
};

struct PublishCorrelations {
  FrameNumbers frames;

  tg::Next next(tg::Plan& plan, const tg::Results<Correlate>& results) const {
    std::vector<tg::Shared<std::vector<double>>> parts;
    parts.reserve(results.packs);
    double best = -HUGE_VAL;
    std::uint64_t best_row = 0;
    std::uint64_t rows = 0;
    std::uint64_t missing = 0;
    for (const auto& part : results.each(&Correlate::Result::correlations)) {
      parts.push_back({part.file});
      for (const double value : plan.load(part).values) {
        if (value > best) std::tie(best, best_row) = std::tie(value, rows);
        missing += std::isnan(value) ? 1 : 0;
        ++rows;
      }
    }
    const std::string_view causes =
        "no atom lies within the map, the density stays under --threshold, or it or the map is flat where it "
        "counts";
    if (missing == rows) throw bad_input("no frame has a correlation: {}", causes);
    if (missing > 0)
      plan.warn(fmt::format("{} of the {} frames have the correlation nan: {}", missing, rows, causes));

    const Series series = write_by_frame(plan, "correlation.csv", {"correlation"}, frames, parts).front();
    write_plot(plan, "correlation.svg", tg::Chart{"Fit to the map", "frame", "correlation", {series.curve}});
    plan.report("mean_correlation", series.mean);
    plan.report("best_correlation", best);
    plan.report("best_frame", frames.first + best_row * frames.step);
    return plan.done();
  }
};

std::string span_of(const Bounds& bounds) {
  return fmt::format("from {:.1f} to {:.1f} Å", fmt::join(bounds.low, ","), fmt::join(bounds.high, ","));
}

// A molecule that the cell splits could be made whole around any of its pieces, and the map tells which is
// right. Gives the step between images that leads there from where the placing puts the first frame.
Vector step_to_map(const TargetMap& map, const fields::Field& field, const Files& inputs) {
  const Frame& frame = field.trajectory->frames.front();
  if (!frame.cell) return {};
  const std::vector<Position> stored = open_frames(inputs, *field.trajectory)(frame);
  constexpr std::size_t most_steps = 27;
  const Lattice lattice(frame.cell);
  std::vector<Vector> places;
  places.reserve(field.terms.size());
  std::vector<Vector> steps{Vector{}};
  for (const fields::Term& term : field.terms) {
    const Vector step =
        lattice.shift_for(minus(places.emplace_back(term.center), to_vector(stored[term.atom])));
    if (steps.size() < most_steps && std::ranges::count(steps, step) == 0) steps.push_back(step);
  }
  if (steps.size() == 1) return {};
  const std::vector<double> excess = map.excess_at(inputs, places, steps);
  return steps[std::ranges::max_element(excess) - excess.begin()];
}

// A model may find its way into the map as the run goes on.
bool ends_within(const Bounds& map, const fields::Field& field, const Files& inputs) {
  const Frame& frame = field.trajectory->frames.back();
  const fields::PlacedFrame last = field.placing.place(open_frames(inputs, *field.trajectory)(frame), frame);
  return std::ranges::any_of(
      field.terms, [&](const fields::Term& term) { return map.holds(to_vector(last.positions[term.atom])); });
}

// Gives a stage with its map and step, which it holds against the options and the first frame.
Correlate read_target(const tg::Step& step, const fields::Field& field, std::vector<std::string>& warnings) {
  if (step.has_option("size") || step.has_option("padding") || step.option("format") != "mrc") {
    throw bad_input(
        "--correlate works on the map's own grid, and writes no density: leave out --size, --padding and "
        "--format")
        .in_field("params.correlate");
  }
  const TargetMap map = survey_map(step.params(), step.inputs(), warnings);
  const Vector shift = step_to_map(map, field, step.inputs());
  TargetMap shifted = map;
  shifted.origin = minus(map.origin, shift);
  const Bounds inside = shifted.bounds();
  const auto outside = std::ranges::count_if(
      field.terms, [&](const fields::Term& term) { return !inside.holds(term.center); });
  if (outside == std::ssize(field.terms) && !ends_within(inside, field, step.inputs())) {
    throw bad_input(
        "the atoms lie outside {}: they reach {}, and the map {}. Dock the model into the map first, or say "
        "with --origin where its first voxel lies",
        map.name, span_of(field.bounds), span_of(inside))
        .in_field("params.correlate");
  }
  if (outside > 0 && !field.selected_from) {
    warnings.push_back(fmt::format("{} of the first frame's {} atoms lie outside the map, which reaches {}",
                                   outside, field.terms.size(), span_of(inside)));
  }
  if (std::ranges::max(map.voxel) > 2 * step.option<double>("sigma"))
    warnings.emplace_back("the map's voxels are more than twice --sigma, so atoms can fall between them");
  // Fitted frames all lie where the first does, whatever their own cells are.
  return step.has_option("fit") ? Correlate{shifted} : Correlate{map, shift};
}

// A Gaussian is left out where it has fallen to so small a share of its height that no correlation shows it.
// A low threshold looks farther out.
double reach_of(double sigma, double threshold, double heaviest) {
  const double share = threshold > 0 ? std::clamp(1e-6 * threshold / heaviest, 1e-18, 4e-6) : 4e-6;
  return sigma * std::sqrt(-2 * std::log(share));
}

}  // namespace

std::vector<std::string> check_correlation(const tg::Step& step, const fields::Field& field) {
  std::vector<std::string> warnings;
  std::vector<std::string> files = field.files;
  files.push_back(read_target(step, field, warnings).map.name);
  return files;
}

tg::Next plan_correlation(tg::Plan& plan, const fields::Field& field) {
  constexpr double voxels_a_second = 1e10;
  std::vector<std::string> warnings = field.warnings;
  Correlate stage = read_target(plan, field, warnings);
  const TargetMap& map = stage.map;
  plan.warn(warnings);
  for (const auto& [figure, value] : field.figures) plan.report(figure, value);

  const Run& run = field.trajectory.value();
  std::vector<float> weights(run.atoms);
  for (const fields::Term& term : field.terms) weights[term.atom] = static_cast<float>(term.weight);
  stage.sigma = plan.option<double>("sigma");
  stage.threshold = find_param<double>(plan.params(), "threshold").value_or(0);
  stage.reach = reach_of(stage.sigma, stage.threshold, std::ranges::max(weights));
  stage.weights = plan.share(weights);

  double reached = 1;
  for (int axis = 0; axis < 3; ++axis)
    reached *= std::min<double>(2 * stage.reach / map.voxel[axis] + 4, map.size[axis]);
  const std::uint64_t map_bytes = map.points() * sizeof(float);
  const tg::Cost cost{
      .core_seconds = reached * static_cast<double>(run.frames.size() * field.terms.size()) / voxels_a_second,
      .shared_bytes = map_bytes};
  plan.need_memory(fields::input_memory_bytes(field) + map_bytes + map_bytes / 2 + map.unpacking_bytes);
  std::vector<Correlate> stages;
  for (fields::Frames& part :
       fields::share_frames(plan, field, plan.cut(std::ssize(run.frames), with_frames(cost, run))))
    stages.emplace_back(stage).frames = std::move(part);
  return plan.map(std::move(stages)).then(PublishCorrelations{FrameNumbers::of(run)});
}

}  // namespace traygrid::md::density
