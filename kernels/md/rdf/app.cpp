// One round of packs, each of which counts the pairs in its frames. The last plan adds the counts, and
// divides them by those of an ideal gas of the same mean density.
#include "kernels/md/rdf/app.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/base/error.hpp"
#include "kernels/binary_files.hpp"
#include "kernels/devices/parallel.hpp"
#include "kernels/formats/plot.hpp"
#include "kernels/md/rdf/counter.hpp"
#include "kernels/md/rdf/job.hpp"
#include "kernels/md/rdf/shells.hpp"
#include "kernels/md/system/frame_packs.hpp"

namespace traygrid::md {
namespace {

// For one core, roughly.
constexpr double seconds_an_atom = 5e-8;
constexpr double seconds_a_pair = 1e-9;
constexpr double pairs_tried_for_each_found = 4;

constexpr std::size_t batch_atoms = 2'000'000;  // Of the frames that are read at once.
constexpr std::size_t most_batch_frames = 256;
constexpr std::uint64_t bytes_an_atom = 80;
constexpr double least_share = 0.01;  // Of a shell. In the cell's farthest corners, g is not known.

// What the first plan leaves to the packs and the last plan.
struct Setup {
  double max_distance;
  double ideal_density;  // Of pairs in all frames, by the volume of a shell.
  std::int64_t bins;
  std::int64_t shared_atoms;
};

std::string counts_name(int part) { return fmt::format("counts-{}", part); }

double core_seconds(const RdfJob& job) {
  const Run& trajectory = job.system.trajectory;
  const double near_share = sphere_volume(job.bins.max_distance) / job.mean_volume;
  const double tried = job.pairs * std::min(1.0, pairs_tried_for_each_found * near_share) /
                       (job.groups.second.empty() ? 2 : 1);
  return static_cast<double>(trajectory.frames.size()) *
         (trajectory.atoms * seconds_an_atom + tried * seconds_a_pair);
}

Plan plan_packs(const PlanContext& context) {
  const RdfJob job = read_rdf_job(context.params, context.inputs);
  const Run& trajectory = job.system.trajectory;
  const auto frames = static_cast<double>(trajectory.frames.size());
  write_value(context.outputs, "setup",
              Setup{job.bins.max_distance, frames * job.pairs / job.mean_volume, job.bins.count,
                    static_cast<std::int64_t>(job.shared_atoms)});
  write_values(context.outputs, "first", job.groups.first);
  write_values(context.outputs, "second", job.groups.second);
  write_values(context.outputs, "owners", job.groups.owners);
  write_values(context.outputs, "shares", job.shares);

  Plan plan{
      .packs = frame_packs(trajectory, packs_wanted(core_seconds(job), context.pool), context.outputs),
      .pack_memory_bytes = bytes_an_atom * (batch_atoms + trajectory.atoms) + trajectory.unpacking_bytes,
      .keep = {"setup", "shares"},
      .figures = {{"frames", frames}, {"max", job.bins.max_distance}},
      .warnings = job.system.warnings};
  for (Plan::Pack& pack : plan.packs)
    pack.files.insert(pack.files.end(), {"setup", "first", "second", "owners"});
  plan.state = std::to_string(plan.packs.size());
  return plan;
}

Counts add_counts(const Files& made, int parts, std::size_t bins) {
  Counts sums(bins);
  for (int part = 0; part < parts; ++part) {
    const auto counts = read_values<std::uint64_t>(made, counts_name(part));
    if (counts.size() != bins)
      throw bad_input("pack {} gave {} bins, not {}: run the job again", part + 1, counts.size(), bins);
    std::ranges::transform(sums, counts, sums.begin(), std::plus());
  }
  return sums;
}

Plan conclude(const PlanContext& context) {
  const auto setup = read_value<Setup>(context.made, "setup");
  const Counts counts = add_counts(context.made, std::stoi(context.state), setup.bins);
  const double width = setup.max_distance / static_cast<double>(setup.bins);
  std::string table = "r,g,pairs\n";
  std::vector<double> curve;
  const auto shares = read_values<double>(context.made, "shares");
  for (int bin = 0; bin < setup.bins; ++bin) {
    const double shell = shares.at(bin) * (sphere_volume((bin + 1) * width) - sphere_volume(bin * width));
    const bool is_known = shares[bin] >= least_share;
    curve.push_back(is_known ? static_cast<double>(counts[bin]) / (setup.ideal_density * shell) : 0);
    table +=
        fmt::format("{:.8g},{:.8g},{}\n", (bin + 0.5) * width, is_known ? curve.back() : NAN, counts[bin]);
  }
  write_values(context.outputs, "rdf.csv", table);
  write_values(context.outputs, "preview.png", plot_png(curve, width / 2, setup.max_distance - width / 2));

  const auto peak = std::ranges::max_element(curve);
  Plan plan{.outputs = {{"rdf.csv", {"rdf.csv"}}, {"preview.png", {"preview.png"}}},
            .figures = {{"pairs", std::accumulate(counts.begin(), counts.end(), 0.0)},
                        {"peak_g", *peak},
                        {"peak_r", (static_cast<double>(peak - curve.begin()) + 0.5) * width}}};
  if (*peak == 0)
    plan.warnings.push_back(
        fmt::format("no two atoms are within {} Å: --max is in Å, not nm", setup.max_distance));
  return plan;
}

// The pairs that are to be left out are counted apart, with the same arithmetic, and taken off.
Counts count_pairs(const PackContext& context, const Setup& setup, PairCounter& counter) {
  const Run trajectory = frames_of(context);
  const FrameReader read = open_frames(context.inputs, trajectory);
  const Groups groups{read_values<int>(context.made, "first"), read_values<int>(context.made, "second"),
                      read_values<int>(context.made, "owners")};
  const Bins bins{setup.max_distance, static_cast<int>(setup.bins)};
  const std::size_t batch = std::clamp<std::size_t>(batch_atoms / trajectory.atoms, 1, most_batch_frames);

  const auto count = [&](SortedFrame::Pairs pairs) {
    for (std::span<const Frame> rest = trajectory.frames; !rest.empty();) {
      std::vector<SortedFrame> sorted(std::min(batch, rest.size()));
      parallel_for(context.device.threads(), static_cast<int>(sorted.size()), [&](int i, int /*thread*/) {
        sorted[i] =
            SortedFrame(read(rest[i]), rest[i].cell.value(), groups, bins, counter.cluster_size(), pairs);
      });
      counter.add(sorted);
      rest = rest.subspan(sorted.size());
    }
    return counter.take_counts();
  };
  Counts counts = count(SortedFrame::Pairs::all);
  if (groups.owners.empty()) {
    counts[0] -= setup.shared_atoms * trajectory.frames.size();  // Each of those was paired with itself.
  } else {
    std::ranges::transform(counts, count(SortedFrame::Pairs::of_one_owner), counts.begin(), std::minus());
  }
  return counts;
}

// A processor without fused multiply-adds puts a few pairs on the other side of a bin's edge. This is how
// many of them cross each edge.
bool counts_agree(const Counts& one, const Counts& other) {
  constexpr double tolerance = 1e-6;  // Of the distance.
  constexpr double chance_crossings = 8;
  double crossings = 0;
  for (std::size_t bin = 0; bin < one.size(); ++bin) {
    crossings += static_cast<double>(one[bin]) - static_cast<double>(other[bin]);
    const auto near_edge = static_cast<double>(std::min(one[bin], other[bin]) * (bin + 1));
    if (std::abs(crossings) > chance_crossings + tolerance * near_edge) return false;
  }
  return true;
}

class RdfApp final : public App {
 public:
  AppDescription describe() const override { return describe_rdf(); }

  std::vector<std::string> check(const Params& params, const Files& inputs) const override {
    return read_rdf_job(params, inputs).system.files;
  }

  Plan plan(const PlanContext& context) override {
    return context.round == 1 ? plan_packs(context) : conclude(context);
  }

  void compute(const PackContext& context) override {
    const auto setup = read_value<Setup>(context.made, "setup");
    // A pack that fails takes the counter with it, so that its counts cannot reach the next.
    auto counter =
        counter_ ? std::move(counter_) : make_pair_counter(context.device, static_cast<int>(setup.bins));
    write_values(context.outputs, counts_name(part_of(context)), count_pairs(context, setup, *counter));
    counter_ = std::move(counter);
  }

  bool agree(const std::string& /*name*/, const Source& one, const Source& other) const override {
    return one.size() == other.size() &&
           counts_agree(read_values<std::uint64_t>(one), read_values<std::uint64_t>(other));
  }

 private:
  std::unique_ptr<PairCounter> counter_;
};

}  // namespace

std::unique_ptr<App> make_rdf_app() { return std::make_unique<RdfApp>(); }

}  // namespace traygrid::md
