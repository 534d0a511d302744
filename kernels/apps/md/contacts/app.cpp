// One round of packs, each of which finds the pairs in its frames. The last plan adds their tallies.
#include <numbers>

#include "kernels/apps/md/contacts/finding.hpp"
#include "kernels/apps/md/shared/frames.hpp"
#include "kernels/apps/md/shared/periodic.hpp"
#include "kernels/apps/md/shared/tables.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::md::contacts {
namespace {

constexpr double seconds_a_searched_atom = 1e-7;
constexpr double seconds_a_pair = 5e-9;
constexpr double seconds_to_read_an_atom = 1e-8;
constexpr std::uint64_t bytes_an_atom = 200;
constexpr std::uint64_t bytes_a_tally = 80;  // While it is counted, and in the result.

struct Find {
  Run run;
  tg::Shared<Setup> shared_setup;

  struct Result {
    std::vector<double> counts;  // [frame][pairing]
    std::vector<Tally> contact_tallies;
    std::string contact_list;
    std::vector<Tally> bond_tallies;
    std::string bond_list;
  };

  std::vector<FileExtent> reads() const { return extents_of(run); }
  Result compute(tg::Pack& pack) const;
};

// This says where one kind of pair goes.
struct Destination {
  const char* column;
  const char* title;
  const char* plot;
  const char* occupancy;
  const char* list;
  std::string_view list_header;
  std::vector<Tally> Find::Result::*tallies;
  std::string Find::Result::*lines;
};

Destination outputs_of(bool is_of_hydrogen_bonds) {
  using Result = Find::Result;
  if (is_of_hydrogen_bonds)
    return {"hydrogen_bonds",          "Hydrogen bonds",
            "hydrogen_bonds.svg",      "hydrogen_bond_occupancy.csv",
            "hydrogen_bond_atoms.csv", "frame,donor,hydrogen,acceptor\n",
            &Result::bond_tallies,     &Result::bond_list};
  return {"contacts",  "Close contacts",       "contacts.svg",           "occupancy.csv",
          "pairs.csv", "frame,first,second\n", &Result::contact_tallies, &Result::contact_list};
}

Find::Result Find::compute(tg::Pack& pack) const {
  const Setup& setup = pack.kept([&] { return pack.load(shared_setup); });
  const std::size_t kinds = setup.pairings.size();
  const auto outputs = [&](std::size_t kind) {
    return outputs_of(setup.pairings[kind].is_of_hydrogen_bonds());
  };
  const auto search = [&](const Frame& frame, std::vector<Position> positions) {
    return SearchedFrame(setup, frame, std::move(positions));
  };
  Result result{.counts = std::vector<double>(run.frames.size() * kinds)};
  std::vector<Tallies> totals(kinds);
  std::size_t done = 0;
  for_each_batch(pack, run, search, [&](std::span<const SearchedFrame> frames) {
    for (std::size_t kind = 0; kind < kinds; ++kind) {
      const std::string list_file = pack.option<bool>("pairs") ? pack.file_of(outputs(kind).lines) : "";
      const auto take = [&](std::size_t frame, std::span<const Tally> tallies) {
        for (const Tally& tally : tallies)
          result.counts[(done + frame) * kinds + kind] += static_cast<double>(tally.pairs);
        totals[kind].add_to_frame(done + frame, tallies);
      };
      find_pairs(pack, setup, kind, frames, list_file, take);
    }
    done += frames.size();
  });
  for (std::size_t kind = 0; kind < kinds; ++kind) result.*outputs(kind).tallies = totals[kind].sorted();
  return result;
}

struct Tabulate {
  FrameNumbers frames;
  tg::Shared<Labels> shared_labels;
  std::vector<std::uint8_t> are_of_hydrogen_bonds;  // Each pairing has an entry.

  tg::Next next(tg::Plan& plan, const tg::Results<Find>& results) const {
    std::vector<std::string> columns;
    columns.reserve(are_of_hydrogen_bonds.size());
    for (const bool each : are_of_hydrogen_bonds) columns.emplace_back(outputs_of(each).column);
    const std::vector<Series> counts =
        write_by_frame(plan, "contacts.csv", columns, frames, results.each(&Find::Result::counts));
    const Labels labels = plan.load(shared_labels);
    for (std::size_t kind = 0; kind < counts.size(); ++kind) {
      const Destination outputs = outputs_of(are_of_hydrogen_bonds[kind] != 0);
      Tallies total;
      for (const auto& part : results.each(outputs.tallies)) total.add(plan.load(part));
      plan.write_output(outputs.occupancy, occupancy_table(labels, total.sorted(), frames.count));
      const tg::Chart chart{outputs.title, "Frame", "Pairs of atoms", {counts[kind].curve}};
      kind == 0 ? write_plot(plan, outputs.plot, chart) : plan.write_output(outputs.plot, chart);
      plan.report(std::string("mean_") + outputs.column, counts[kind].mean);
      if (!plan.option<bool>("pairs")) continue;
      plan.write_output(outputs.list, outputs.list_header);
      for (const auto& part : results.each(outputs.lines)) plan.add_output(outputs.list, part);
    }
    return plan.done();
  }
};

// Estimates how many pairs of residues ever touch.
std::uint64_t usual_tallies(const Job& job) {
  constexpr double residues_in_a_cubic_angstrom = 0.008;
  constexpr double residue_width = 4;
  const auto rows = static_cast<double>(job.labels.rows.size());
  double tallies = 0;
  for (const Pairing& pairing : job.setup.pairings) {
    const double volume = 4 * std::numbers::pi / 3 * std::pow(pairing.cutoff + residue_width, 3);
    tallies += rows * std::min(rows, residues_in_a_cubic_angstrom * volume);
  }
  return static_cast<std::uint64_t>(tallies);
}

tg::Cost cost_of(const Job& job) {
  const Run& run = job.system.trajectory;
  double seconds_a_frame = run.atoms * seconds_to_read_an_atom;
  for (const Pairing& pairing : job.setup.pairings) {
    const auto centres = static_cast<double>(pairing.centres.size());
    seconds_a_frame += (centres + static_cast<double>(pairing.partners.size())) * seconds_a_searched_atom +
                       centres * usual_partners(pairing) * seconds_a_pair;
  }
  return {.core_seconds = static_cast<double>(run.frames.size()) * seconds_a_frame,
          .bytes_each = sizeof(Tally) * usual_tallies(job)};
}

struct Contacts {
  static tg::Description describe() { return describe_contacts(); }

  static std::vector<std::string> check(const tg::Step& step) {
    return read_job(step.params(), step.inputs()).system.files;
  }

  static tg::Next begin(tg::Plan& plan) {
    const Job job = read_job(plan.params(), plan.inputs());
    const Run& run = job.system.trajectory;
    plan.warn(job.system.warnings);
    warn_of_moving_selections(plan, job.system, {"select", "with", "donors", "acceptors"});
    plan.report("frames", run.frames.size());
    plan.need_memory(batch_bytes(run, bytes_an_atom) + bytes_a_tally * usual_tallies(job));
    Tabulate tabulate{FrameNumbers::of(run), plan.share(job.labels), {}};
    for (const Pairing& pairing : job.setup.pairings)
      tabulate.are_of_hydrogen_bonds.push_back(pairing.is_of_hydrogen_bonds() ? 1 : 0);
    const tg::Shared setup = plan.share(job.setup);
    return map_frames(plan, run, cost_of(job),
                      [&](Run part) {
                        return Find{std::move(part), setup};
                      })
        .then(tabulate);
  }
};

}  // namespace
}  // namespace traygrid::md::contacts

TRAYGRID_PLUGIN(traygrid::md::contacts::Contacts)
