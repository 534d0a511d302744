// One round of packs, each of which fits its frames to the first of all. The last plan joins their means and
// spreads.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/md/rmsf/fluctuations.hpp"
#include "kernels/apps/md/shared/frames.hpp"
#include "kernels/apps/md/shared/periodic.hpp"
#include "kernels/apps/md/shared/tables.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::md {
namespace {

constexpr double seconds_an_atom = 3e-8;  // For one core, roughly. Most of it goes on reading.
constexpr std::uint64_t fixed_bytes = 64 << 20;
constexpr std::uint64_t bytes_an_atom = 400;  // Several threads each hold a frame.
constexpr double suspect_share_of_cell = 0.2;

// Adds a warning where masses are wanted and not known. A dummy is known to have none.
std::vector<double> read_weights(const Params& params, System& system) {
  std::vector<double> weights(system.selection.size(), 1);
  if (find_param<std::string>(params, "weights") == "equal") return weights;
  const std::vector<Atom>& atoms = system.structure.atoms;
  if (std::ranges::all_of(system.selection, [&](int atom) { return atoms[atom].mass == 0; })) {
    system.warnings.push_back(
        fmt::format("{} tells no atom's mass, so the radius of gyration weighs all alike: a --topology "
                    "such as PSF can give the masses",
                    system.structure.name));
    return weights;
  }
  const auto unknown =
      std::ranges::find_if(system.selection, [&](int atom) { return lacks_mass(atoms[atom]); });
  if (unknown != system.selection.end()) {
    system.warnings.push_back(
        fmt::format("the mass of some atoms, such as {}, is not known, so the radius of gyration weighs all "
                    "alike: a --topology such as PSF can give the masses",
                    excerpt(atoms[*unknown].name)));
    return weights;
  }
  std::ranges::transform(system.selection, weights.begin(), [&](int atom) { return atoms[atom].mass; });
  return weights;
}

Unwrapping find_unwrapping(const tg::Plan& plan, const System& system) {
  const Structure& structure = system.structure;
  if (!needs_unwrapping(plan, system)) return {};
  const std::vector<Sample> samples = take_samples(plan.inputs(), system.trajectory);
  const Selection atoms = with_their_molecules(structure, system.selection);
  Grouping grouping(structure, samples);
  grouping.link_bonds(atoms);
  grouping.link_chains(atoms);
  grouping.link_contacts(atoms);
  return {grouping, samples, system.selection, system.selection};
}

struct Setup {
  Selection selection;
  std::vector<float> reference;
  Unwrapping unwrapping;
};

// A device keeps this from pack to pack.
struct Workbench {
  Workbench(Device& device, Setup given)
      : setup(std::move(given)),
        memory(device),
        sums(device.gpu() != nullptr ? make_gpu_sums(*device.gpu(), setup.reference)
                                     : make_cpu_sums(device.threads(), setup.reference)) {}

  Setup setup;
  HostFloats memory;
  std::unique_ptr<FrameSums> sums;
};

struct Fit {
  Run run;
  tg::Shared<Setup> setup;

  struct Result {
    std::vector<Fluctuation> atoms;
    std::vector<double> radii;
    float unwrapped_frames = 0;
  };

  std::vector<FileExtent> reads() const { return extents_of(run); }

  Result compute(tg::Pack& pack) const {
    Workbench& bench = pack.kept([&] { return Workbench(device_of(pack), pack.load(setup)); });
    std::atomic<int> unwrapped = 0;
    const auto read_whole = [&, read = open_frames(pack.inputs(), run)](const Frame& frame) {
      std::vector<Position> positions = read(frame);
      if (bench.setup.unwrapping.apply(positions, frame)) ++unwrapped;
      return positions;
    };
    const Fitting fitting{bench.setup.selection, !pack.option<bool>("no-fit"), pack.threads(), bench.memory};
    Motion motion = measure_motion(read_whole, run, fitting, *bench.sums);
    return {
        std::move(motion.atoms), {motion.radii.begin(), motion.radii.end()}, static_cast<float>(unwrapped)};
  }
};

std::vector<Fluctuation> join_parts(const tg::Plan& plan, const tg::Results<Fit>& results,
                                    std::size_t atoms) {
  Fluctuations fluctuations(atoms);
  for (std::uint64_t pack = 0; pack < results.packs; ++pack) {
    const auto of_atoms = plan.load(results.at(pack, &Fit::Result::atoms));
    if (of_atoms.size() != atoms)
      throw bad_input("the result of pack {} has the wrong size: run the job again", pack + 1);
    fluctuations.add(of_atoms, plan.load(results.at(pack, &Fit::Result::radii)).size());
  }
  return fluctuations.result();
}

std::string rmsf_table(const System& system, std::span<const double> rmsf) {
  const ResidueColumns columns(system.structure, system.selection, ResidueColumns::Rows::atoms);
  std::string table =
      fmt::format("index,{},name,rmsf{}\n", ResidueColumns::header(), columns.further_header());
  for (std::size_t i = 0; i < rmsf.size(); ++i) {
    const Atom& atom = system.structure.atoms[system.selection[i]];
    table += fmt::format("{},{},{},{:.7g}{}\n", system.selection[i], ResidueColumns::cells(atom),
                         csv_cell(atom.name), rmsf[i], columns.further_cells(atom));
  }
  return table;
}

struct Tabulate {
  static tg::Next next(tg::Plan& plan, const tg::Results<Fit>& results) {
    const System system = read_system(plan.params(), plan.inputs());
    tg::Curve rmsf;
    std::ranges::transform(join_parts(plan, results, system.selection.size()),
                           std::back_inserter(rmsf.values), &Fluctuation::rms);
    plan.write_output("rmsf.csv", rmsf_table(system, rmsf.values));
    const FrameNumbers frames = FrameNumbers::of(system.trajectory);
    const Series radii =
        write_by_frame(plan, "gyration.csv", {"rg"}, frames, results.each(&Fit::Result::radii))[0];
    write_plot(plan, "rmsf.svg", {"Root mean square fluctuation", "Selected atom", "Å", {rmsf}});

    const double largest = std::ranges::max(rmsf.values);
    plan.report("mean_rmsf", std::accumulate(rmsf.values.begin(), rmsf.values.end(), 0.0) /
                                 static_cast<double>(rmsf.values.size()));
    plan.report("max_rmsf", largest);
    plan.report("mean_rg", radii.mean);
    report_unwrapping(plan, plan.sum(results.each(&Fit::Result::unwrapped_frames)), frames.count);
    const std::optional<Cell>& cell = system.trajectory.frames.front().cell;
    if (cell && largest > suspect_share_of_cell * std::ranges::min(cell->lengths())) {
      plan.warn(
          fmt::format("an atom fluctuates by {:.3g} Å, so it wanders through the periodic cell and has no "
                      "mean place: if it "
                      "is solvent, leave it out with --select, and if it is part of a molecule, a --topology "
                      "with bonds can "
                      "make it whole",
                      largest));
    }
    return plan.done();
  }
};

struct Rmsf {
  static tg::Description describe() {
    return {
        .name = "rmsf",
        .version = 3,
        .summary =
            "Find each atom's fluctuation, and the radius of gyration, in a molecular-dynamics trajectory",
        .example = R"(traygrid run rmsf md.dcd --topology protein.psf --select "name CA" --out flexibility)",
        .options = {trajectory_argument(), topology_option(), select_option(), frames_option(), cell_option(),
                    no_splice_option(), no_unwrap_option(),
                    tg::choice("weights", "mass|equal", "of the atoms in the radius of gyration"),
                    tg::flag("no-fit", "take the frames as they are, without fitting them to the first")},
        .tolerance = 2e-5};  // Mean positions, which are the larger numbers, set the scale.
  }

  static std::vector<std::string> check(const tg::Step& step) {
    return read_system(step.params(), step.inputs()).files;
  }

  static tg::Next begin(tg::Plan& plan) {
    System system = read_system(plan.params(), plan.inputs());
    const Run& run = system.trajectory;
    const Unwrapping unwrapping = find_unwrapping(plan, system);
    std::vector<Position> first = system.structure.positions;
    unwrapping.apply(first, run.frames.front());
    const tg::Shared setup = plan.share(
        Setup{system.selection, make_reference(first, system.selection, read_weights(plan.params(), system)),
              unwrapping});

    plan.warn(system.warnings);
    if (run.frames.size() == 1) plan.warn("there is only one frame, so nothing fluctuates");
    plan.report("frames", run.frames.size());
    plan.report("atoms", system.selection.size());
    plan.need_memory(fixed_bytes + bytes_an_atom * run.atoms + run.unpacking_bytes);
    const tg::Cost cost{.core_seconds = static_cast<double>(run.frames.size()) * run.atoms * seconds_an_atom};
    return map_frames(plan, run, cost,
                      [&](Run part) {
                        return Fit{std::move(part), setup};
                      })
        .then(Tabulate());
  }
};

}  // namespace
}  // namespace traygrid::md

TRAYGRID_PLUGIN(traygrid::md::Rmsf)
