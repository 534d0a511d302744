// Implicit ligand sampling. The free energy of a gas molecule at a point is -ln <exp(-energy / kT)>, where
// the mean is over the frames and the molecule's poses. The job is cut as any field's is: into slabs of the
// grid and parts of the trajectory.
#include <numbers>

#include "common/base/error.hpp"
#include "kernels/apps/md/fields/atom_fields.hpp"
#include "kernels/apps/md/fields/planning.hpp"
#include "kernels/apps/md/ligands/force_field.hpp"
#include "kernels/apps/md/ligands/insertions.hpp"
#include "kernels/apps/md/shared/periodic.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::md::ligands {
namespace {

using fields::Layout;

constexpr double usual_spacing = 1;
constexpr double usual_padding = 5;
constexpr double boltzmann = 0.0019872041;  // In kcal/mol/K.
constexpr double ceiling = 87;              // In kT. Higher free energies are written as this, as VMD does.
constexpr double densest_matter = 0.2;      // In atoms per Å³. Diamond has 0.18.

// An atom that lies within rounding of the cutoff counts on one device and not on another. That is rare.
bool energies_agree(std::span<const float> one, std::span<const float> other) {
  constexpr double most_in_one_value = 0.25;
  constexpr double most_on_average = 2e-3;
  if (one.size() != other.size()) return false;
  double total = 0;
  for (std::size_t i = 0; i < one.size(); ++i) {
    const double difference = std::abs(one[i] - other[i]);
    if (std::isnan(difference) || difference > most_in_one_value) return false;
    total += difference;
  }
  return total <= most_in_one_value + most_on_average * static_cast<double>(one.size());
}

struct BoltzmannSums {
  std::vector<double> values;

  std::vector<float> free_energies(double trials) const {
    std::vector<float> energies(values.size());
    std::ranges::transform(values, energies.begin(), [&](double sum) {
      return static_cast<float>(std::min(std::log(trials / sum), ceiling));
    });
    return energies;
  }
  static bool agree(const BoltzmannSums& one, const BoltzmannSums& other) {
    return energies_agree(one.free_energies(1), other.free_energies(1));
  }
};

struct Reaches {
  float margin = 0;
  float cutoff = 0;
  float clash_reach = 0;
  float clash_energy = 0;
};

struct InsertProbe {
  Layout layout;
  int slab = 0;
  int sites = 1;
  Reaches reaches;
  tg::Shared<Sampling> sampling;
  fields::Frames frames;

  struct Result {
    BoltzmannSums sum;
  };

  std::vector<FileExtent> reads() const { return frames.extents; }

  Result compute(tg::Pack& pack) const {
    const Sampling& loaded = pack.kept([&] { return pack.load(sampling); });
    const Trials trials = trials_of(loaded);
    const auto insertions =
        (pack.has_gpu() ? make_gpu_insertions : make_cpu_insertions)(pack, trials, loaded);
    fields::digest_frames(
        pack, frames, [&](fields::PlacedFrame frame) { return search(std::move(frame), trials, loaded); },
        [&](const Neighbours& frame) { insertions->add(frame); });
    return {{insertions->take_sums()}};
  }

  Trials trials_of(const Sampling& loaded) const {
    const fields::Grid& grid = layout.file.grid;
    Trials trials{.points = 1,
                  .spacing = static_cast<float>(grid.spacing),
                  .poses = static_cast<int>(loaded.poses.size()),
                  .sites = sites,
                  .margin = reaches.margin,
                  .cutoff = reaches.cutoff,
                  .clash_reach = reaches.clash_reach,
                  .clash_energy = reaches.clash_energy};
    for (const int order : {2, 1, 0}) {
      const int axis = layout.file.axes()[order];
      const Range steps = order == 0 ? layout.planes(slab) : Range{0, grid.size[axis]};
      trials.first[axis] = steps.first - grid.size[axis] / 2;
      trials.size[axis] = steps.size();
      trials.stride[axis] = trials.points;
      trials.points *= steps.size();
    }
    return trials;
  }

  // Lengths count from the grid's middle, where single precision serves best, and alike for every slab.
  Neighbours search(fields::PlacedFrame frame, const Trials& trials, const Sampling& loaded) const {
    constexpr double box_width = 2.5;
    const fields::Grid& grid = layout.file.grid;
    Vector middle{};
    Bounds region;
    for (int axis = 0; axis < 3; ++axis) {
      const int half = grid.size[axis] / 2;
      middle[axis] = grid.origin[axis] + half * grid.spacing;
      region.low[axis] = trials.first[axis] * grid.spacing;
      region.high[axis] = (trials.first[axis] + trials.size[axis] - 1) * grid.spacing;
    }
    Selection atoms;
    for (int atom = 0; atom < std::ssize(frame.positions); ++atom) {
      if (loaded.coefficients[atom][0] == 0 || !frame.has(atom)) continue;
      if (std::isnan(loaded.coefficients[atom][0])) {
        throw bad_input(
            "in a later frame --select matches atom {}, whose size is not known: leave it out of --select, "
            "or "
            "give --parameters for it",
            atom);
      }
      atoms.push_back(atom);
      frame.positions[atom] = to_position(minus(to_vector(frame.positions[atom]), middle));
    }
    const Lattice lattice(frame.has_images ? frame.cell : std::nullopt);
    return {frame.positions, atoms, lattice, reaches.cutoff, region.widened(reaches.margin), box_width};
  }
};

struct WriteEnergies {
  Layout layout;
  int slab = 0;
  double trials = 1;  // At each point.

  using Result = fields::WrittenSlab<energies_agree>;

  static std::vector<FileExtent> reads() { return {}; }

  Result compute(tg::Pack& pack, const BoltzmannSums& sums) const {
    const std::vector<float> energies = sums.free_energies(trials);
    if (!std::ranges::all_of(energies, [](float energy) { return std::isfinite(energy); }))
      throw bad_input(
          "the probe is bound by more than 700 kT somewhere: check --temperature and the wells' depths");
    return Result::write(pack, layout, slab, energies);
  }
};

struct PublishEnergies {
  Layout layout;
  fields::Legend legend;

  tg::Next next(tg::Plan& plan, const tg::Results<InsertProbe>& /*sums*/,
                const tg::Results<WriteEnergies>& slabs) const {
    fields::publish_grid(plan, "free_energy", layout, legend, fields::files_of(layout, slabs));
    return plan.done();
  }
};

struct LigandJob {
  fields::Field field;
  Probe probe;
  Sampling sampling;
  Reaches reaches;
};

// The grid encloses the protein or nucleic acid, if there is one, since the solvent is alike everywhere.
Bounds bounds_of_interest(const Params& params, const Files& inputs, System& system,
                          fields::Placing placing) {
  Selection atoms = system.selection;
  std::erase_if(atoms, [&](int atom) { return !is_polymer(system.structure.atoms[atom]); });
  if (atoms.empty()) atoms = system.selection;
  if (params.contains("around")) {
    // These atoms need not be selected, so they get a placing of their own. It holds the solute as the job's
    // does, and has nothing new to warn of.
    atoms = read_selection(params, "around", system);
    const std::size_t warnings = system.warnings.size();
    placing = fields::Placing(params, inputs, system, atoms, fields::Placing::Images::nearest);
    system.warnings.resize(warnings);
  }
  const fields::PlacedFrame first =
      placing.place(system.structure.positions, system.trajectory.frames.front());
  Bounds bounds;
  for (const int atom : atoms) bounds.include(to_vector(first.positions[atom]));
  return bounds;
}

// A pose may be dropped only if no attraction could bring it back under the ceiling. A pair's energy is -ε at
// best within its distance R, and -2 ε (R / r)⁶ beyond it. Over all space that makes -4π ε R³.
void combine_wells(LigandJob& job, const std::vector<Well>& wells, double thermal_energy) {
  constexpr double unnoticed = 12;  // A pose that is so many kT above the ceiling adds nothing.
  constexpr double clash_share = 0.7;
  double attraction = 0;
  double widest = 0;
  for (std::size_t site = 0; site < job.probe.sites.size(); ++site) {
    double strongest = 0;
    for (const fields::Term& term : job.field.terms) {
      const Well& well = wells[term.atom];
      const double depth = std::sqrt(well.depth * job.probe.sites[site].depth) / thermal_energy;
      const double distance = well.radius + job.probe.sites[site].radius;
      const double cube = distance * distance * distance;
      Coefficients& coefficients = job.sampling.coefficients[term.atom];
      coefficients[2 * site] = static_cast<float>(depth * cube * cube * cube * cube);
      coefficients[2 * site + 1] = static_cast<float>(2 * depth * cube * cube);
      strongest = std::fmax(strongest, depth * cube);
      widest = std::max(widest, distance);
    }
    attraction += 4 * std::numbers::pi * strongest * densest_matter;
  }
  job.reaches.clash_energy = static_cast<float>(ceiling + unnoticed + attraction);
  job.reaches.clash_reach = std::min(job.reaches.cutoff, static_cast<float>(clash_share * widest));
}

// A protein has about one hydrogen for each other atom, and RNA half of one. With united atoms it is under a
// third, and only the force field's own wells make up for that.
void warn_of_missing_hydrogens(const Params& params, System& system) {
  constexpr double least_share = 0.4;
  double hydrogens = 0;
  double others = 0;
  for (const int index : system.selection) {
    const Atom& atom = system.structure.atoms[index];
    if (is_polymer(atom) && atom.site == Site::atom) ++(atom.element == 1 ? hydrogens : others);
  }
  if (hydrogens == 0 && others > 0) {
    system.warnings.emplace_back(
        "the protein or nucleic acid has no hydrogens, so its cavities seem too large");
  } else if (hydrogens < least_share * others && !params.contains("parameters")) {
    system.warnings.emplace_back(
        "the protein or nucleic acid lacks most hydrogens, as with united atoms, so its cavities may seem "
        "too "
        "large; --parameters can give each atom its own well");
  }
}

LigandJob read_ligand_job(const Params& params, const Files& inputs) {
  const auto number = [&](std::string_view name) { return find_param<double>(params, name).value(); };
  LigandJob job{.field = {.law = fields::Law::insertion,
                          .grid = fields::read_grid_request(params, usual_spacing, usual_padding)},
                .probe = read_probe(text_param(params, "probe"))};
  fields::Field& field = job.field;
  job.sampling.poses = poses_of(job.probe, field.grid.spacing, static_cast<int>(number("subsamples")),
                                static_cast<int>(number("orientations")));
  job.reaches = {.margin = static_cast<float>((field.grid.spacing + job.probe.bond) / 2),
                 .cutoff = static_cast<float>(number("cutoff"))};

  System system = read_system(params, inputs);
  fields::add_atoms(field, system, params, inputs, fields::Placing::Images::all,
                    [](const Atom&) { return fields::Term{}; });
  job.sampling.coefficients.resize(system.structure.atoms.size());
  combine_wells(job, read_wells(params, inputs, system), boltzmann * number("temperature"));
  warn_of_missing_hydrogens(params, system);

  field.bounds = bounds_of_interest(params, inputs, system, field.placing);
  field.legend = {
      fmt::format("Traygrid: free energy of {} in kT, at {} K", job.probe.name, number("temperature"))};
  field.trajectory = std::move(system.trajectory);
  field.files = system.files;
  field.warnings = system.warnings;
  return job;
}

struct Ligands {
  static tg::Description describe() {
    const std::vector<tg::Option> own{
        trajectory_argument(),
        {.name = "probe",
         .flags = TG_REQUIRED,
         .placeholder = "NAME",
         .help =
             fmt::format("the gas: {}; or DEPTH,RADIUS in kcal/mol and Å, or DEPTH,RADIUS,DEPTH,RADIUS,BOND",
                         known_gases())},
        {.name = "parameters",
         .type = TG_FILES,
         .placeholder = "FILE",
         .help = "CHARMM's parameter files, for a PSF file's types; by default a prmtop's wells, or typical "
                 "ones by element"},
        tg::number("temperature", "K", {10, 5000}, "that of the simulation, in kelvin", 300),
        tg::number("cutoff", "A", {2, 25}, "atoms that are farther from the probe's are left out, in Å", 10),
        tg::integer("subsamples", {1, 10}, "the probe is tried at N x N x N places around each point", 3),
        tg::integer("orientations", {6, 362},
                    "of a probe with two atoms: 6, 8, 12, 20, 32, 42, 92, 162, 252 or 362", 20),
        {.name = "around",
         .placeholder = "SELECTION",
         .help = "the atoms that the grid encloses; by default the protein or nucleic acid, or else all"},
        no_images_option()};
    return {
        .name = "ligands",
        .summary = "Map the free energy of a gas molecule over a trajectory, by implicit ligand sampling",
        .example =
            "traygrid run ligands md.xtc --topology md.gro --probe xenon --out xenon\n"
            "traygrid run ligands md.nc --topology system.prmtop --probe O2 --temperature 310 --out oxygen",
        .options = fields::options_of(
            own, fields::grid_options(to_string(usual_spacing), to_string(usual_padding)), "dx|mrc")};
  }

  static std::vector<std::string> check(const tg::Step& step) {
    const fields::Field field = read_ligand_job(step.params(), step.inputs()).field;
    field.grid.around(field.bounds);  // That refuses a grid which is too large.
    return field.files;
  }

  static tg::Next begin(tg::Plan& plan) {
    constexpr double seconds_a_site = 2e-8;  // In water, with the usual cutoff.
    constexpr std::uint64_t bytes_a_point = 48;
    const auto [field, probe, sampling, reaches] = read_ligand_job(plan.params(), plan.inputs());
    for (const auto& [figure, value] : field.figures) plan.report(figure, value);
    plan.warn(field.warnings);

    const fields::GridFile file{field.grid.around(field.bounds), fields::read_format(plan.params())};
    const auto sites = static_cast<int>(probe.sites.size());
    const auto poses = static_cast<double>(sampling.poses.size());
    const double seconds = static_cast<double>(file.grid.points()) * poses * sites * seconds_a_site;
    const Layout layout = fields::cut_field(field, file, plan, seconds);
    plan.need_memory(fields::input_memory_bytes(field) + layout.points(layout.slabs - 1) * bytes_a_point);
    plan.expect_output(file.grid.points() * sizeof(float));

    const std::vector<fields::Frames> parts = fields::share_parts(plan, field, layout);
    const tg::Shared shared = plan.share(sampling);
    std::vector<InsertProbe> sums;
    std::vector<WriteEnergies> slabs;
    for (int slab = 0; slab < layout.slabs; ++slab) {
      for (const fields::Frames& part : parts) sums.push_back({layout, slab, sites, reaches, shared, part});
      slabs.push_back({layout, slab, poses * layout.frames});
    }
    return plan.map(std::move(sums)).reduce(std::move(slabs)).then(PublishEnergies{layout, field.legend});
  }
};

}  // namespace
}  // namespace traygrid::md::ligands

TRAYGRID_PLUGIN(traygrid::md::ligands::Ligands)
