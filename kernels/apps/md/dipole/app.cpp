// One round of packs, each of which adds charge × position in its frames. The last plan writes the table.
#include <atomic>
#include <numeric>

#include "common/base/error.hpp"
#include "kernels/apps/md/dipole/cpu_moment.hpp"
#include "kernels/apps/md/shared/frames.hpp"
#include "kernels/apps/md/shared/periodic.hpp"
#include "kernels/apps/md/shared/tables.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::md::dipole {
namespace {

constexpr double debyes_in_an_electron_angstrom = 4.803204712570263;
constexpr double least_net_charge = 0.01;  // In e. Files round each atom's charge.
constexpr double seconds_an_atom = 1e-8;
constexpr std::uint64_t bytes_an_atom = 60;

struct Setup {
  Selection atoms;
  std::vector<double> charges;  // They add up to 0, unless the moment is taken about the origin.
  Unwrapping unwrapping;
};

class GpuMoments {
 public:
  GpuMoments(tg::Pack& pack, const std::vector<double>& charges) {
    std::vector<TwoFloats> split(charges.size());
    std::ranges::transform(charges, split.begin(), [](double charge) {
      const auto most = static_cast<float>(charge);
      return TwoFloats{most, static_cast<float>(charge - most)};
    });
    charges_ = pack.upload(split);
  }

  // Each frame has only the selected atoms.
  std::vector<Vector> of(tg::Pack& pack, std::span<const std::vector<Position>> frames) {
    constexpr std::size_t atoms_in_a_group = 4096;
    const std::size_t atoms = frames[0].size();
    const tg::Grid grid{static_cast<int>(atoms / atoms_in_a_group + 1), static_cast<int>(frames.size())};
    const int threads = grid.groups_x * grid.group_threads;
    std::vector<std::array<TwoFloats, 3>> sums(frames.size() * threads);
    pack.reserve<Position>(positions_, frames.size() * atoms);
    pack.reserve<std::array<TwoFloats, 3>>(sums_, sums.size());
    for (std::size_t frame = 0; frame < frames.size(); ++frame)
      positions_.write(frames[frame], frame * atoms * sizeof(Position));
    pack.launch("add_moments", grid, positions_, charges_, static_cast<int>(atoms), threads, sums_);
    sums_.read(sums);
    std::vector<Vector> moments(frames.size());
    for (std::size_t i = 0; i < sums.size(); ++i) {
      for (int axis = 0; axis < 3; ++axis)
        moments[i / threads][axis] += double{sums[i][axis][0]} + sums[i][axis][1];
    }
    return moments;
  }

 private:
  using TwoFloats = std::array<float, 2>;

  tg::Buffer charges_;
  tg::Buffer positions_;
  tg::Buffer sums_;
};

// A moment that is 0 by symmetry should be so on every device, so what is only rounding is dropped.
void add_row(std::vector<double>& rows, const Vector& moment) {
  constexpr double steps_in_a_debye = 1e9;
  Vector debyes = scaled(moment, debyes_in_an_electron_angstrom);
  for (double& each : debyes) each = std::round(each * steps_in_a_debye) / steps_in_a_debye + 0.0;
  rows.insert(rows.end(), {debyes[0], debyes[1], debyes[2], length(debyes)});
}

struct Sum {
  Run run;
  tg::Shared<Setup> shared_setup;

  struct Result {
    std::vector<double> rows;
    double unwrapped_frames = 0;
  };

  std::vector<FileExtent> reads() const { return extents_of(run); }

  Result compute(tg::Pack& pack) const {
    const Setup& setup = pack.kept([&] { return pack.load(shared_setup); });
    std::vector<double> rows;
    std::atomic<int> unwrapped = 0;
    const bool is_all = std::ssize(setup.atoms) == run.atoms;
    const auto select = [&](const Frame& frame, std::vector<Position> positions) {
      if (setup.unwrapping.apply(positions, frame)) ++unwrapped;
      return is_all ? std::move(positions) : gather(positions, setup.atoms);
    };
    const auto add_rows = [&](std::span<const Vector> moments) {
      for (const Vector& moment : moments) add_row(rows, moment);
    };
    if (pack.has_gpu()) {
      GpuMoments& moments = pack.kept([&] { return GpuMoments(pack, setup.charges); });
      for_each_batch(pack, run, select, [&](auto frames) { add_rows(moments.of(pack, frames)); });
    } else {
      const auto add = [&](const Frame& frame, std::vector<Position> positions) {
        return moment_on_cpu(setup.charges, select(frame, std::move(positions)));
      };
      for_each_batch(pack, run, add, add_rows);
    }
    return {std::move(rows), static_cast<double>(unwrapped)};
  }
};

struct Tabulate {
  FrameNumbers frames;

  tg::Next next(tg::Plan& plan, const tg::Results<Sum>& results) const {
    const std::vector<Series> columns = write_by_frame(plan, "dipole.csv", {"x", "y", "z", "debye"}, frames,
                                                       results.each(&Sum::Result::rows));
    write_plot(plan, "dipole.svg", {"Dipole moment", "Frame", "debye", {columns.back().curve}});
    plan.report("mean_debye", columns.back().mean);
    report_unwrapping(plan, plan.sum(results.each(&Sum::Result::unwrapped_frames)), frames.count);
    return plan.done();
  }
};

System read_charged_system(const tg::Step& step) {
  System system = read_system(step.params(), step.inputs());
  const std::vector<Atom>& atoms = system.structure.atoms;
  if (!system.structure.has_charges) {
    throw bad_input(
        "{} gives no partial charges, and a dipole moment needs them: give a --topology that does, such as "
        "PQR, PSF, prmtop or LAMMPS's data. PDB2PQR makes a PQR file of a PDB file",
        system.structure.name)
        .in_field("params.topology");
  }
  const auto unknown =
      std::ranges::find_if(system.selection, [&](int atom) { return lacks_mass(atoms[atom]); });
  const auto has_mass = [&](int atom) { return atoms[atom].mass > 0; };
  if (step.option("about") == "mass" &&
      (unknown != system.selection.end() || std::ranges::none_of(system.selection, has_mass))) {
    throw bad_input(
        "the masses of the selected atoms are not all known: give a --topology such as PSF, or --about "
        "centroid")
        .in_field("params.about");
  }
  return system;
}

// The moment about a weighted mean of the positions is that about the origin, once each atom has lost its
// share of the net charge.
std::vector<double> find_charges(tg::Plan& plan, const System& system) {
  const std::string about = plan.option("about");
  std::vector<double> charges(system.selection.size());
  std::vector<double> weights(charges.size(), 1);
  for (std::size_t i = 0; i < charges.size(); ++i) {
    const Atom& atom = system.structure.atoms[system.selection[i]];
    charges[i] = atom.charge;
    if (about == "mass") weights[i] = atom.mass;
  }
  const double net = std::accumulate(charges.begin(), charges.end(), 0.0);
  plan.report("charge", std::round(net * 1e6) / 1e6 + 0.0);
  if (std::ranges::count(charges, 0.0) == std::ssize(charges)) plan.warn("no selected atom has a charge");
  if (about == "origin") return charges;
  if (std::abs(net) >= least_net_charge) {
    plan.warn(
        fmt::format("the selection has a charge of {:.4g} e, so its dipole moment depends on the point about "
                    "which it is taken: that is its {} in each frame, and --about chooses another",
                    net, about == "mass" ? "centre of mass" : "centroid"));
  }
  const double share = net / std::accumulate(weights.begin(), weights.end(), 0.0);
  for (std::size_t i = 0; i < charges.size(); ++i) charges[i] -= share * weights[i];
  return charges;
}

void warn_of_free_charges(tg::Plan& plan, const System& system, Grouping& grouping) {
  constexpr double least_charge_of_an_ion = 0.5;
  std::vector<double> charges(system.structure.atoms.size());
  for (const int atom : system.selection)
    charges[grouping.group_of(atom)] += system.structure.atoms[atom].charge;
  const auto ions =
      std::ranges::count_if(charges, [](double net) { return std::abs(net) > least_charge_of_an_ion; });
  const auto is_with_first = [&](int atom) {
    return grouping.group_of(atom) == grouping.group_of(system.selection[0]);
  };
  // About a centre of all atoms, even a neutral molecule's jump changes the moment of a charged selection.
  if (ions == 0 || std::ranges::all_of(system.selection, is_with_first)) return;
  plan.warn(
      fmt::format("the selection's molecules do not all stay together, and {} of them {} charged. Each is "
                  "taken where the "
                  "file has it, so the moment jumps when one is put back into the periodic cell",
                  ions, ions == 1 ? "is" : "are"));
}

// Ions and ligands that stay with a solute are kept with it. Without one, ions stay where the file has them.
void link_bound_molecules(const Structure& structure, Selection atoms, Grouping& grouping) {
  std::erase_if(atoms, [&](int atom) { return structure.atoms[atom].kind == Kind::water; });
  if (std::ranges::any_of(atoms, [&](int atom) { return structure.atoms[atom].kind != Kind::ion; }))
    grouping.link_contacts(atoms);
}

Unwrapping find_unwrapping(tg::Plan& plan, const System& system) {
  if (!needs_unwrapping(plan, system)) return {};
  const std::vector<Sample> samples = take_samples(plan.inputs(), system.trajectory);
  const Selection atoms = with_their_molecules(system.structure, system.selection);
  Grouping grouping(system.structure, samples);
  grouping.link_bonds(atoms);
  grouping.link_chains(atoms);
  link_bound_molecules(system.structure, atoms, grouping);
  warn_of_free_charges(plan, system, grouping);
  return {grouping, samples, system.selection, {}};
}

struct Dipole {
  static tg::Description describe() {
    return {
        .name = "dipole",
        .summary = "Find the dipole moment in each frame of a molecular-dynamics trajectory",
        .example = "traygrid run dipole md.dcd --topology md.psf --select protein --out dipole",
        .options = {trajectory_argument(), topology_option(), select_option(), frames_option(), cell_option(),
                    no_splice_option(), no_unwrap_option(),
                    tg::choice("about", "centroid|mass|origin",
                               "the point about which a charged selection's moment is taken; 'mass' is its "
                               "centre of mass")},
        .tolerance = 1e-6};
  }

  static std::vector<std::string> check(const tg::Step& step) { return read_charged_system(step).files; }

  static tg::Next begin(tg::Plan& plan) {
    const System system = read_charged_system(plan);
    const Run& run = system.trajectory;
    plan.warn(system.warnings);
    warn_of_moving_selections(plan, system, {"select"});
    plan.report("frames", run.frames.size());
    plan.report("atoms", system.selection.size());
    const tg::Shared setup =
        plan.share(Setup{system.selection, find_charges(plan, system), find_unwrapping(plan, system)});
    plan.need_memory(batch_bytes(run, bytes_an_atom));
    const tg::Cost cost{.core_seconds = static_cast<double>(run.frames.size()) * run.atoms * seconds_an_atom};
    return map_frames(plan, run, cost,
                      [&](Run part) {
                        return Sum{std::move(part), setup};
                      })
        .then(Tabulate{FrameNumbers::of(run)});
  }
};

}  // namespace
}  // namespace traygrid::md::dipole

TRAYGRID_PLUGIN(traygrid::md::dipole::Dipole)
