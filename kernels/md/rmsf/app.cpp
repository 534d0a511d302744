// One round of packs, each of which fits its frames to the first of all. The last plan joins their means and
// spreads.
#include "kernels/md/rmsf/app.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/binary_files.hpp"
#include "kernels/formats/agreement.hpp"
#include "kernels/formats/plot.hpp"
#include "kernels/md/rmsf/fluctuations.hpp"
#include "kernels/md/system/frame_packs.hpp"
#include "kernels/md/system/system.hpp"
#include "kernels/md/system/unwrapping.hpp"

namespace traygrid::md {
namespace {

constexpr double seconds_an_atom = 3e-8;  // For one core, roughly. Most of it goes on reading.
constexpr std::uint64_t fixed_bytes = 64 << 20;
constexpr std::uint64_t bytes_an_atom = 400;  // Several threads each hold a frame.
constexpr double suspect_share_of_cell = 0.2;

std::string part_name(std::string_view kind, int part) { return fmt::format("{}-{}", kind, part); }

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

Unwrapping find_unwrapping(const PlanContext& context, const System& system) {
  const Structure& structure = system.structure;
  if (!structure.cell || structure.is_experimental || is_set(context.params, "no-unwrap")) return {};
  const std::vector<Sample> samples = take_samples(context.inputs, system.trajectory);
  const Selection atoms = with_their_molecules(structure, system.selection);
  Grouping grouping(structure, samples);
  grouping.link_bonds(atoms);
  grouping.link_chains(atoms);
  grouping.link_contacts(atoms);
  return {grouping, samples, system.selection, system.selection};
}

Plan plan_packs(const PlanContext& context) {
  System system = read_system(context.params, context.inputs);
  const Run& trajectory = system.trajectory;
  const Unwrapping unwrapping = find_unwrapping(context, system);
  unwrapping.write(context.outputs);
  std::vector<Position> first = system.structure.positions;
  unwrapping.apply(first, trajectory.frames.front());
  write_values(context.outputs, "reference",
               make_reference(first, system.selection, read_weights(context.params, system)));
  write_values(context.outputs, "selection", system.selection);
  if (trajectory.frames.size() == 1)
    system.warnings.emplace_back("there is only one frame, so nothing fluctuates");

  const auto frames = static_cast<double>(trajectory.frames.size());
  const int count = packs_wanted(frames * trajectory.atoms * seconds_an_atom, context.pool);
  Plan plan{.packs = frame_packs(trajectory, count, context.outputs),
            .pack_memory_bytes = fixed_bytes + bytes_an_atom * trajectory.atoms + trajectory.unpacking_bytes,
            .figures = {{"frames", frames}, {"atoms", static_cast<double>(system.selection.size())}},
            .warnings = system.warnings};
  for (Plan::Pack& pack : plan.packs) {
    pack.files.insert(pack.files.end(), {"reference", "selection"});
    pack.files.insert(pack.files.end(), Unwrapping::files.begin(), Unwrapping::files.end());
  }
  plan.state = std::to_string(plan.packs.size());
  return plan;
}

Motion join_parts(const Files& made, int parts, const System& system) {
  Fluctuations fluctuations(system.selection.size());
  std::vector<float> all_radii;
  for (int part = 0; part < parts; ++part) {
    const auto atoms = read_values<Fluctuation>(made, part_name("atoms", part));
    const auto radii = read_values<float>(made, part_name("radii", part));
    if (atoms.size() != system.selection.size() ||
        radii.size() != system.trajectory.part(part, parts).frames.size())
      throw bad_input("the result of pack {} has the wrong size: run the job again", part + 1);
    fluctuations.add(atoms, radii.size());
    all_radii.insert(all_radii.end(), radii.begin(), radii.end());
  }
  return {fluctuations.result(), std::move(all_radii)};
}

std::string csv_cell(const std::string& text) {
  return text.find_first_of(",\"") == std::string::npos ? text : '"' + replace_all(text, "\"", "\"\"") + '"';
}

// Chains and insertion codes get columns only where rows could not be told apart without them.
std::string rmsf_table(const System& system, std::span<const double> rmsf) {
  const std::vector<Atom>& atoms = system.structure.atoms;
  const Atom& first = atoms[system.selection[0]];
  const auto differs = [&](std::string Atom::*field) {
    return std::ranges::any_of(system.selection,
                               [&](int atom) { return atoms[atom].*field != first.*field; });
  };
  const bool by_segment = differs(&Atom::segment) && !differs(&Atom::chain);
  const bool needs_more =
      by_segment || differs(&Atom::chain) ||
      std::ranges::any_of(system.selection, [&](int atom) { return atoms[atom].insertion != ' '; });
  std::string table = fmt::format("index,resid,resname,name,rmsf{}\n", needs_more ? ",chain,insertion" : "");
  for (std::size_t i = 0; i < rmsf.size(); ++i) {
    const Atom& atom = atoms[system.selection[i]];
    table += fmt::format("{},{},{},{},{:.7g}", system.selection[i], atom.residue_number,
                         csv_cell(atom.residue_name), csv_cell(atom.name), rmsf[i]);
    if (needs_more)
      table +=
          fmt::format(",{},{}", csv_cell(by_segment ? atom.segment : atom.chain), trim({&atom.insertion, 1}));
    table += '\n';
  }
  return table;
}

std::string gyration_table(const Run& trajectory, std::span<const float> radii) {
  std::string table = "frame,rg\n";
  for (std::size_t i = 0; i < radii.size(); ++i)
    table += fmt::format("{},{:.7g}\n", trajectory.frames[i].place, radii[i]);
  return table;
}

double mean_of(const auto& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

Plan conclude(const PlanContext& context) {
  const System system = read_system(context.params, context.inputs);
  const Motion motion = join_parts(context.made, std::stoi(context.state), system);
  std::vector<double> rmsf(motion.atoms.size());
  std::ranges::transform(motion.atoms, rmsf.begin(), &Fluctuation::rms);
  write_values(context.outputs, "rmsf.csv", rmsf_table(system, rmsf));
  write_values(context.outputs, "gyration.csv", gyration_table(system.trajectory, motion.radii));
  write_values(context.outputs, "preview.png", plot_png(rmsf, 1, static_cast<double>(rmsf.size())));

  const double largest = std::ranges::max(rmsf);
  Plan plan{
      .figures = {{"mean_rmsf", mean_of(rmsf)}, {"max_rmsf", largest}, {"mean_rg", mean_of(motion.radii)}}};
  for (const char* const name : {"rmsf.csv", "gyration.csv", "preview.png"})
    plan.outputs.push_back({name, {name}});
  const std::optional<Cell>& cell = system.trajectory.frames.front().cell;
  double mended = 0;
  for (int part = 0; part < std::stoi(context.state); ++part)
    mended += read_value<float>(context.made, part_name("mended", part));
  if (mended > 0) {
    plan.figures["unwrapped_frames"] = mended;
    plan.warnings.push_back(
        fmt::format("in {} of {} frames, atoms that had crossed the periodic cell's faces were "
                    "brought back to their molecules; --no-unwrap leaves them",
                    mended, motion.radii.size()));
  }
  if (cell && largest > suspect_share_of_cell * std::ranges::min(cell->lengths())) {
    plan.warnings.push_back(
        fmt::format("an atom fluctuates by {:.3g} Å, so it wanders through the periodic cell and has no mean "
                    "place: if it "
                    "is solvent, leave it out with --select, and if it is part of a molecule, a --topology "
                    "with bonds can make it whole",
                    largest));
  }
  return plan;
}

class RmsfApp final : public App {
 public:
  AppDescription describe() const override {
    return {
        .name = "rmsf",
        .version = 2,
        .summary =
            "Find each atom's fluctuation, and the radius of gyration, in a molecular-dynamics trajectory",
        .examples =
            {R"(traygrid run rmsf md.dcd --topology protein.psf --select "name CA" --out flexibility)"},
        .options = {trajectory_argument(),
                    topology_option(),
                    select_option(),
                    frames_option(),
                    cell_option(),
                    no_splice_option(),
                    no_unwrap_option(),
                    {.name = "weights",
                     .type = Option::Type::choice,
                     .placeholder = "KIND",
                     .help = "of the atoms in the radius of gyration",
                     .fallback = std::string("mass"),
                     .choices = {"mass", "equal"}},
                    {.name = "no-fit",
                     .type = Option::Type::flag,
                     .help = "take the frames as they are, without fitting them to the first"}}};
  }

  std::vector<std::string> check(const Params& params, const Files& inputs) const override {
    return read_system(params, inputs).files;
  }

  Plan plan(const PlanContext& context) override {
    return context.round == 1 ? plan_packs(context) : conclude(context);
  }

  void compute(const PackContext& context) override {
    Device& device = context.device;
    if (!sums_) {
      memory_ = std::make_unique<HostFloats>(device);
      auto reference = read_values<float>(context.made, "reference");
      sums_ = device.gpu() != nullptr ? make_gpu_sums(*device.gpu(), reference)
                                      : make_cpu_sums(device.threads(), std::move(reference));
    }
    const auto selection = read_values<int>(context.made, "selection");
    const Run part = frames_of(context);
    const Unwrapping unwrapping(context.made);
    std::atomic<int> mended = 0;
    const auto read_whole = [&, read = open_frames(context.inputs, part)](const Frame& frame) {
      std::vector<Position> positions = read(frame);
      if (unwrapping.apply(positions, frame)) ++mended;
      return positions;
    };
    const Motion motion = measure_motion(
        read_whole, part, {selection, !is_set(context.params, "no-fit"), device.threads(), *memory_}, *sums_);
    write_value(context.outputs, part_name("mended", part_of(context)), static_cast<float>(mended));
    write_values(context.outputs, part_name("atoms", part_of(context)), motion.atoms);
    write_values(context.outputs, part_name("radii", part_of(context)), motion.radii);
  }

  // Mean positions, which are the larger numbers, set the scale.
  bool agree(const std::string& /*name*/, const Source& one, const Source& other) const override {
    return floats_agree(one, other, {.norm = 2e-5});
  }

 private:
  std::unique_ptr<HostFloats> memory_;
  std::unique_ptr<FrameSums> sums_;
};

}  // namespace

std::unique_ptr<App> make_rmsf_app() { return std::make_unique<RmsfApp>(); }

}  // namespace traygrid::md
