// `ions`: one round maps the atoms' potential in slabs, as `potential` does. Then one pack places the ions,
// since each depends on all before it.
#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/md/fields/atom_fields.hpp"
#include "kernels/apps/md/fields/ions/report.hpp"
#include "kernels/apps/md/fields/planning.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::md::fields {
namespace {

constexpr int most_ions = 99'999;  // A PDB file can number so many.
constexpr double most_site_points = 5e8;
constexpr double most_ion_updates = 2e12;  // Of points, for all ions.
constexpr double placing_timeout_seconds = 6 * 3600;

struct IonsJob {
  Field field;
  Grid grid;
  IonRules rules;
  std::string name;
};

// Bulk water leaves no room, and the ions are meant to take the place of some. A crystal's few waters stay.
void leave_out_solvent(const Params& params, System& system) {
  const Structure& structure = system.structure;
  const auto is_water = [&](int atom) { return structure.atoms[atom].kind == Kind::water; };
  const auto water = std::ranges::count_if(system.selection, is_water);
  const bool is_periodic = structure.cell && !structure.is_experimental;
  const bool is_bulk = is_periodic ? water > 0 : 2 * water > std::ssize(system.selection);
  if (params.contains("select") || !is_bulk || water == std::ssize(system.selection)) return;
  std::erase_if(system.selection, is_water);
  system.warnings.emplace_back(
      "the water was left out, so delete the molecules that the ions overlap; --select all keeps it");
}

int neutralising_count(double net_charge, double ion_charge) {
  const double count = std::round(-net_charge / ion_charge);
  if (count < 1 || count > most_ions) {
    throw bad_input(
        "the atoms' charge is {:.4g}, which 1 to {} ions of charge {:+} cannot neutralise: give --count",
        net_charge, most_ions, ion_charge)
        .in_field("params.count");
  }
  return static_cast<int>(count);
}

std::string read_ion_name(const Params& params, double charge) {
  const std::map<double, std::string> usual{{-1, "CL"}, {1, "NA"}, {2, "MG"}};
  const std::string name =
      find_param<std::string>(params, "resname").value_or(usual.contains(charge) ? usual.at(charge) : "ION");
  const bool is_plain = std::ranges::all_of(name, [](char letter) { return letter > ' ' && letter <= '~'; });
  if (name.empty() || name.size() > 4 || !is_plain) {
    throw bad_input("--resname takes one to four letters, digits or signs, such as K or SOD, not '{}'",
                    excerpt(name))
        .in_field("params.resname");
  }
  return name;
}

IonRules read_ion_rules(const Params& params, const Field& field) {
  constexpr double neutral = 0.01;  // A file's rounded charges may add up to so much.
  const double net_charge = field.figures.at("charge");
  const KnownIon* named = find_known_ion(find_param<std::string>(params, "resname").value_or(""));
  const int opposite = net_charge > neutral ? -1 : 1;
  const double charge =
      find_param<double>(params, "charge").value_or(named != nullptr ? named->charge : opposite);
  if (std::abs(charge) < neutral)
    throw bad_input("--charge must not be zero: give that of one ion, such as 1 or -1")
        .in_field("params.charge");
  if (named != nullptr && charge * named->charge < 0) {
    throw bad_input("the charge of {} is {:+}, not {:+}: give another --charge or --resname", named->symbol,
                    named->charge, charge)
        .in_field("params.charge");
  }
  const auto count = find_param<double>(params, "count");
  return {.count = count ? static_cast<int>(*count) : neutralising_count(net_charge, charge),
          .charge = charge,
          .from_atoms = find_param<double>(params, "clearance").value(),
          .between = find_param<double>(params, "between").value(),
          .middle = scaled(plus(field.bounds.low, field.bounds.high), 0.5)};
}

IonsJob read_ions_job(const Params& params, const Files& inputs) {
  Field field{.law = Law::coulomb, .grid = read_grid_request(params, potential_spacing, potential_padding)};
  field.method = Method::quicker;
  System system = read_system(params, inputs);
  if (std::vector<Frame>& frames = system.trajectory.frames; frames.size() > 1) {
    system.warnings.push_back(fmt::format(
        "the ions were placed in the first of {} frames; --frames N names another", frames.size()));
    frames.resize(1);
  }
  leave_out_solvent(params, system);
  add_charges(field, system, params, inputs);
  if (std::ranges::none_of(field.terms, &Term::weight)) {
    throw bad_input("none of the selected atoms of {} has a charge, so the potential has no minima",
                    system.structure.name)
        .in_field("params.structure");
  }

  IonRules rules = read_ion_rules(params, field);
  rules.cell = system.trajectory.frames.front().cell;  // Placing has dropped one that does not apply.
  const Grid grid = field.grid.around(field.bounds);
  const auto points = static_cast<double>(grid.points());
  if (points > most_site_points || points * rules.count > most_ion_updates) {
    throw bad_input(
        "{} ions at {} points are too many, for the limits are {:.0e} points and {:.0e} ions times points: "
        "widen --spacing, or narrow --padding",
        rules.count, grid.points(), most_site_points, most_ion_updates);
  }
  return {std::move(field), grid, rules, read_ion_name(params, rules.charge)};
}

struct PlaceIons {
  Grid grid;
  IonRules rules;
  tg::Shared<std::vector<Term>> atoms;
  std::vector<tg::Shared<GridValues>> slabs;

  struct Result {
    std::vector<Vector> ions;
  };

  static std::vector<FileExtent> reads() { return {}; }

  Result compute(tg::Pack& pack) const {
    RawVector<float> map;
    map.reserve(grid.points());
    for (const tg::Shared<GridValues>& slab : slabs) {
      const RawVector<float> values = pack.load(slab).values;
      map.insert(map.end(), values.begin(), values.end());
    }
    return {place_ions(pack.load(atoms), grid, std::move(map), rules, pack.threads())};
  }
};

struct WriteIons {
  IonRules rules;
  tg::Shared<std::vector<Term>> atoms;
  std::string name;

  tg::Next next(tg::Plan& plan, const tg::Results<PlaceIons>& results) const {
    const std::vector<Vector> ions = plan.load(results.only(&PlaceIons::Result::ions));
    if (std::ssize(ions) < rules.count) {
      throw bad_input(
          "there is room for only {} of the {} ions, {} Å from the atoms and {} Å from each other: give a "
          "smaller --clearance or --between, or {}",
          ions.size(), rules.count, rules.from_atoms, rules.between,
          rules.cell ? "a --select without the solvent, or a larger --cell and --padding"
                     : "a larger --padding");
    }
    plan.write_output("ions.pdb", ions_pdb(ions, name, rules));
    plan.write_output("preview.png", ions_preview(ions, plan.load(atoms)));
    return plan.done();
  }
};

struct GatherMap {
  PlaceIons placing;
  std::string name;
  std::uint64_t slab_pack_bytes = 0;  // That covers the atoms, and a slab that is being read.

  tg::Next next(tg::Plan& plan, const tg::Results<SumSlab>& sums) {
    constexpr std::uint64_t bytes_a_point = sizeof(float) + sizeof(double);
    placing.slabs = sums.each(&SumSlab::Result::sum);
    plan.need_memory(slab_pack_bytes + placing.grid.points() * bytes_a_point);
    return plan.map(std::vector{placing}).then(WriteIons{placing.rules, placing.atoms, name});
  }
};

struct Ions {
  static tg::Description describe() {
    tg::Option select = select_option();
    select.help = "the atoms that attract the ions and keep them off; by default all but bulk water";
    select.fallback = {};
    tg::Option trajectory = trajectory_option();
    trajectory.help =
        "takes the atoms' positions from the first of its frames, or of those that --frames leaves";
    std::vector<tg::Option> options{
        tg::file_argument("structure", "PQR",
                          "the atoms and their charges; with --trajectory, also a PSF file"),
        tg::integer("count", {1, most_ions},
                    "how many ions to place; by default as many as neutralise the atoms"),
        tg::number(
            "charge", "Q", {-9, 9},
            "of each ion, in e; by default that of --resname, or else 1 or -1, against the atoms' charge"),
        {.name = "resname",
         .placeholder = "NAME",
         .help = "of the ions; by default NA, CL or MG, by their charge"},
        tg::number("clearance", "A", {0.5, 100}, "the least distance from an ion to an atom, in Å", 5),
        tg::number("between", "A", {0.5, 100}, "the least distance between two ions, in Å", 5),
        select,
        trajectory,
        frames_option(),
        cell_option(),
        no_unwrap_option(),
        no_splice_option()};
    std::ranges::move(grid_options(to_string(potential_spacing), to_string(potential_padding)),
                      std::back_inserter(options));
    return {.name = "ions",
            .summary = "Place ions at the minima of a structure's Coulomb potential, one after another",
            .example = "traygrid run ions rna.pqr --count 20 --charge 2 --out magnesium",
            .options = options,
            .timeout_seconds = placing_timeout_seconds};
  }

  static std::vector<std::string> check(const tg::Step& step) {
    return read_ions_job(step.params(), step.inputs()).field.files;
  }

  static tg::Next begin(tg::Plan& plan) {
    const IonsJob job = read_ions_job(plan.params(), plan.inputs());
    plan.warn(job.field.warnings);
    plan.report("atoms", job.field.terms.size());
    plan.report("charge", job.field.figures.at("charge"));
    plan.report("ions", job.rules.count);
    plan.report("ion_charge", job.rules.charge);
    const Layout layout = lay_out_sums(plan, job.field, {job.grid, GridFormat::mrc});
    const tg::Shared atoms = plan.share(job.field.terms);
    std::vector<SumSlab> slabs;
    slabs.reserve(layout.slabs);
    for (int slab = 0; slab < layout.slabs; ++slab) slabs.push_back({layout, slab, atoms});
    return plan.map(std::move(slabs))
        .then(GatherMap{{job.grid, job.rules, atoms}, job.name, plan.memory_needed()});
  }
};

}  // namespace
}  // namespace traygrid::md::fields

TRAYGRID_PLUGIN(traygrid::md::fields::Ions)
