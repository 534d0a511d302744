// One round of packs, each of which counts the pairs in its frames. The last plan adds the counts, and
// divides them by those of an ideal gas of the same mean density.
#include <numeric>

#include "common/base/error.hpp"
#include "kernels/apps/md/rdf/counter.hpp"
#include "kernels/apps/md/rdf/job.hpp"
#include "kernels/apps/md/rdf/shells.hpp"
#include "kernels/formats/molecules/run_part.hpp"
#include "kernels/formats/plot.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::md {
namespace {

constexpr std::size_t batch_atoms = 2'000'000;  // So many, in whole frames, are read at once.
constexpr std::size_t most_batch_frames = 256;
constexpr std::uint64_t bytes_an_atom = 80;
constexpr double least_share =
    0.01;  // With less of its shell, as in the cell's corners, a bin's g is not known.

struct Histogram {
  Counts counts;

  // A processor without fused multiply-adds puts a few pairs on the other side of a bin's edge.
  static bool agree(const Histogram& one, const Histogram& other) {
    constexpr double tolerance = 1e-6;  // This is relative to the distance.
    constexpr double chance_crossings = 8;
    if (one.counts.size() != other.counts.size()) return false;
    double crossings = 0;
    for (std::size_t bin = 0; bin < one.counts.size(); ++bin) {
      crossings += static_cast<double>(one.counts[bin]) - static_cast<double>(other.counts[bin]);
      const auto near_edge = static_cast<double>(std::min(one.counts[bin], other.counts[bin]) * (bin + 1));
      if (std::abs(crossings) > chance_crossings + tolerance * near_edge) return false;
    }
    return true;
  }
};

struct Count {
  Run run;
  tg::Shared<Groups> shared_groups;
  Bins bins;
  std::uint64_t shared_atoms = 0;

  struct Result {
    Histogram pairs;
  };

  std::vector<FileExtent> reads() const { return extents_of(run); }

  // The pairs that are to be left out are counted apart, with the same arithmetic, and taken off.
  Result compute(tg::Pack& pack) const {
    const Groups groups = pack.load(shared_groups);
    Counts counts = count(pack, groups, SortedFrame::Pairs::all);
    if (groups.owners.empty()) {
      counts[0] -= shared_atoms * run.frames.size();  // Each of those was paired with itself.
    } else {
      std::ranges::transform(counts, count(pack, groups, SortedFrame::Pairs::of_one_owner), counts.begin(),
                             std::minus());
    }
    return {{counts}};
  }

  Counts count(tg::Pack& pack, const Groups& groups, SortedFrame::Pairs pairs) const {
    const auto counter = make_pair_counter(pack, bins.count);
    const FrameReader read = open_frames(pack.inputs(), run);
    const std::size_t batch = std::clamp<std::size_t>(batch_atoms / run.atoms, 1, most_batch_frames);
    for (std::span<const Frame> rest = run.frames; !rest.empty();) {
      std::vector<SortedFrame> sorted(std::min(batch, rest.size()));
      pack.parallel_for(std::ssize(sorted), [&](std::int64_t i) {
        sorted[i] =
            SortedFrame(read(rest[i]), rest[i].cell.value(), groups, bins, counter->cluster_size(), pairs);
      });
      counter->add(sorted);
      rest = rest.subspan(sorted.size());
    }
    return counter->take_counts();
  }
};

struct Normalise {
  Bins bins;
  double ideal_density = 0;  // An ideal gas has so many pairs in all frames, for each Å³ of a shell.
  std::vector<double> shares;

  tg::Next next(tg::Plan& plan, const tg::Results<Count>& results) const {
    const Counts counts = plan.sum(results.each(&Count::Result::pairs)).counts;
    const double width = bins.max_distance / bins.count;
    tg::Curve g{.first_x = width / 2, .step_x = width};
    std::string table = "r,g,pairs\n";
    double peak = 0;
    int peak_bin = 0;
    for (int bin = 0; bin < bins.count; ++bin) {
      const double shell = shares[bin] * (sphere_volume((bin + 1) * width) - sphere_volume(bin * width));
      const double value =
          shares[bin] >= least_share ? static_cast<double>(counts.at(bin)) / (ideal_density * shell) : NAN;
      g.values.push_back(value);
      table += fmt::format("{:.8g},{:.8g},{}\n", g.x(bin), value, counts.at(bin));
      if (value > peak) std::tie(peak, peak_bin) = std::tie(value, bin);
    }
    plan.write_output("rdf.csv", table);
    plan.write_output("rdf.svg", tg::Chart{"Radial distribution function", "r, Å", "g", {g}, {1}});
    plan.write_output("preview.png", plot_png(g));
    plan.report("pairs", std::accumulate(counts.begin(), counts.end(), 0.0));
    plan.report("peak_g", peak);
    plan.report("peak_r", g.x(peak_bin));
    if (peak == 0)
      plan.warn(fmt::format("no two atoms are within {} Å: --max is in Å, not nm", bins.max_distance));
    return plan.done();
  }
};

tg::Cost cost_of(const RdfJob& job) {
  constexpr double seconds_an_atom = 5e-8;
  constexpr double seconds_a_pair = 1e-9;
  constexpr double pairs_tried_for_each_found = 4;
  const Run& run = job.system.trajectory;
  const double near_share = sphere_volume(job.bins.max_distance) / job.mean_volume;
  const double tried = job.pairs * std::min(1.0, pairs_tried_for_each_found * near_share) /
                       (job.groups.second.empty() ? 2 : 1);
  const double seconds_a_frame = run.atoms * seconds_an_atom + tried * seconds_a_pair;
  return {.core_seconds = static_cast<double>(run.frames.size()) * seconds_a_frame,
          .input_bytes = frame_bytes_of(run)};
}

struct Rdf {
  static tg::Description describe() { return describe_rdf(); }

  static std::vector<std::string> check(const tg::Step& step) {
    return read_rdf_job(step.params(), step.inputs()).system.files;
  }

  static tg::Next begin(tg::Plan& plan) {
    const RdfJob job = read_rdf_job(plan.params(), plan.inputs());
    const Run& run = job.system.trajectory;
    const auto frames = static_cast<double>(run.frames.size());
    plan.report("frames", frames);
    plan.report("max", job.bins.max_distance);
    plan.warn(job.system.warnings);
    plan.need_memory(bytes_an_atom * (batch_atoms + run.atoms) + run.unpacking_bytes);
    const tg::Shared groups = plan.share(job.groups);
    const auto count = [&](tg::Span part) {
      return Count{part_of(run, part), groups, job.bins, job.shared_atoms};
    };
    return plan.map(std::ssize(run.frames), cost_of(job), count)
        .then(Normalise{job.bins, frames * job.pairs / job.mean_volume, job.shares});
  }
};

}  // namespace
}  // namespace traygrid::md

TRAYGRID_PLUGIN(traygrid::md::Rdf)
