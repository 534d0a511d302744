// One round of packs, each of which measures the atoms' areas in its frames. The last plan writes the tables.
#include <fmt/core.h>

#include <numbers>

#include "kernels/apps/md/sasa/exposure.hpp"
#include "kernels/apps/md/sasa/spheres.hpp"
#include "kernels/apps/md/shared/frames.hpp"
#include "kernels/apps/md/shared/periodic.hpp"
#include "kernels/apps/md/shared/tables.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::md::sasa {
namespace {

constexpr double seconds_a_sphere = 2e-6;
constexpr double seconds_to_read_an_atom = 1e-8;
constexpr std::uint64_t bytes_an_atom = 150;

struct Setup {
  Spheres spheres;
  std::vector<int> rows;  // Each counted atom has one in residues.csv.
};

struct Measure {
  Run run;
  tg::Shared<Setup> shared_setup;

  struct Result {
    std::vector<double> of_frames;
    std::vector<double> of_residues;  // These are summed over the frames.
  };

  std::vector<FileExtent> reads() const { return extents_of(run); }

  Result compute(tg::Pack& pack) const {
    const Setup& setup = pack.kept([&] { return pack.load(shared_setup); });
    const Spheres& spheres = setup.spheres;
    const double reach = 2.0 * std::ranges::max(spheres.radii);
    const auto search = [&](const Frame& frame, const std::vector<Position>& positions) {
      return Search(positions, std::span(spheres.atoms).first(spheres.counted), spheres.atoms,
                    Lattice(frame.cell), reach);
    };
    Result result{.of_residues = std::vector<double>(setup.rows.back() + 1)};
    for_each_batch(pack, run, search, [&](std::span<const Search> frames) {
      const std::vector<int> counts = count_exposed(pack, frames, spheres.radii);
      for (auto count = counts.begin(); count != counts.end();) {
        double total = 0;
        for (std::size_t atom = 0; atom < spheres.counted; ++atom, ++count) {
          const double radius = spheres.radii[atom];
          const double area = 4 * std::numbers::pi / int{sphere_points} * radius * radius * *count;
          total += area;
          result.of_residues[setup.rows[atom]] += area;
        }
        result.of_frames.push_back(total);
      }
    });
    return result;
  }
};

// These are the cells of residues.csv that stand before and after the areas. The first are the header's.
using Labels = std::vector<std::pair<std::string, std::string>>;

struct Tabulate {
  FrameNumbers frames;
  tg::Shared<Labels> shared_labels;

  tg::Next next(tg::Plan& plan, const tg::Results<Measure>& results) const {
    const Series total =
        write_by_frame(plan, "sasa.csv", {"area"}, frames, results.each(&Measure::Result::of_frames))[0];
    const Labels labels = plan.load(shared_labels);
    tg::Curve residues{plan.sum(results.each(&Measure::Result::of_residues))};
    std::string table = fmt::format("{},area{}\n", labels[0].first, labels[0].second);
    for (std::size_t row = 1; row < labels.size(); ++row) {
      const double area = residues.values.at(row - 1) /= static_cast<double>(frames.count);
      table += fmt::format("{},{:.7g}{}\n", labels[row].first, area, labels[row].second);
    }
    plan.write_output("residues.csv", table);

    const tg::Chart by_frame{"Solvent-accessible area", "Frame", "Å²", {total.curve}};
    const tg::Chart by_residue{"Mean solvent-accessible area", "Row of residues.csv", "Å²", {residues}};
    if (frames.count > 1) {
      write_plot(plan, "sasa.svg", by_frame);
      plan.write_output("residues.svg", by_residue);
    } else {
      write_plot(plan, "residues.svg", by_residue);
    }
    plan.report("mean_area", total.mean);
    return plan.done();
  }
};

// Gives each counted atom its row.
Labels label_residues(const Structure& structure, Setup& setup) {
  Selection atoms = setup.spheres.atoms;
  atoms.resize(setup.spheres.counted);
  const ResidueColumns columns(structure, atoms);
  Labels labels{{ResidueColumns::header(), columns.further_header()}};
  int last_residue = -1;
  for (const int index : atoms) {
    const Atom& atom = structure.atoms[index];
    if (std::exchange(last_residue, atom.residue) != atom.residue)
      labels.emplace_back(ResidueColumns::cells(atom), columns.further_cells(atom));
    setup.rows.push_back(static_cast<int>(labels.size()) - 2);
  }
  return labels;
}

struct Sasa {
  static tg::Description describe() {
    return {
        .name = "sasa",
        .summary = "Find the solvent-accessible surface area, by frame and by residue",
        .example = "traygrid run sasa md.xtc --topology md.gro --select protein --out area",
        .options =
            {trajectory_argument(), topology_option(),
             selection_option("select", "which atoms; by default all but HETATM records and the solvent"),
             selection_option("with", "further atoms that cover those, but whose own area does not count"),
             tg::number("probe", "R", {0, 10}, "the radius of the solvent, in Å", 1.4),
             tg::choice(
                 "radii", "auto|protor|element|file",
                 "'auto' takes a PQR file's, and otherwise ProtOr's without hydrogens, as FreeSASA does"),
             tg::number("radius", "R", {0.01, 100}, "gives every atom this radius, in Å"), frames_option(),
             cell_option(), no_images_option(), no_splice_option()},
        .tolerance = 1e-3};  // Rounding may move one of an atom's points to the other side of a sphere.
  }

  static std::vector<std::string> check(const tg::Step& step) {
    System system = read_system(step.params(), step.inputs());
    read_spheres(step.params(), system);
    return system.files;
  }

  static tg::Next begin(tg::Plan& plan) {
    System system = read_system(plan.params(), plan.inputs());
    const Run& run = system.trajectory;
    Setup setup{.spheres = read_spheres(plan.params(), system)};
    settle_images(plan.params(), plan.inputs(), system);
    const tg::Shared labels = plan.share(label_residues(system.structure, setup));
    plan.warn(system.warnings);
    warn_of_moving_selections(plan, system, {"select", "with"});
    plan.report("frames", run.frames.size());
    plan.report("atoms", setup.spheres.counted);
    plan.need_memory(batch_bytes(run, bytes_an_atom));
    const double seconds_a_frame =
        static_cast<double>(setup.spheres.counted) * seconds_a_sphere + run.atoms * seconds_to_read_an_atom;
    const tg::Cost cost{.core_seconds = static_cast<double>(run.frames.size()) * seconds_a_frame,
                        .bytes_each = sizeof(double) * setup.rows.back()};
    const tg::Shared shared = plan.share(setup);
    return map_frames(plan, run, cost,
                      [&](Run part) {
                        return Measure{std::move(part), shared};
                      })
        .then(Tabulate{FrameNumbers::of(run), labels});
  }
};

}  // namespace
}  // namespace traygrid::md::sasa

TRAYGRID_PLUGIN(traygrid::md::sasa::Sasa)
