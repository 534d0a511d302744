#include "kernels/formats/molecules/system.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/molecules/readers/frames.hpp"
#include "kernels/formats/molecules/unwrapping.hpp"
#include "kernels/formats/molecules/words.hpp"
#include "kernels/formats/number_list.hpp"

namespace traygrid::md {
namespace {

constexpr std::string_view trajectory_formats =
    "DCD, XTC, TRR, NetCDF, LAMMPS's dump, or XYZ, PDB or GRO with several frames; a run may be in several "
    "files";

auto blaming(const std::string& option, const auto& work) try { return work(); } catch (const Error& error) {
  throw error.in_field("params." + option);
}

struct FrameRange {
  std::size_t first = 0;
  std::size_t end = SIZE_MAX;
  std::size_t step = 1;
};

// Any of the numbers may be left out, and a lone one is a lone frame.
FrameRange parse_frames(std::string_view text) {
  FrameRange range;
  std::string_view rest = text;
  for (std::size_t* const field : {&range.first, &range.end, &range.step}) {
    const std::size_t colon = field == &range.step ? std::string_view::npos : rest.find(':');
    const std::string_view word = trim(rest.substr(0, colon));
    rest = colon == std::string_view::npos ? "" : rest.substr(colon + 1);
    if (word.empty()) continue;
    const auto number = parse<std::uint32_t>(word);
    if (!number || (field == &range.step && number == 0U))
      throw bad_input("--frames takes A:B or A:B:STEP, such as 100:200 or ::10, not '{}'", excerpt(text));
    *field = *number;
  }
  if (parse<std::uint32_t>(trim(text))) range.end = range.first + 1;
  return range;
}

// Damage matters only if frames from there on are wanted.
void refuse_damage(const Run& run, const FrameRange& range) {
  for (std::size_t file = 0; file < run.files.size(); ++file) {
    if (!run.files[file].damage) continue;
    const auto before = static_cast<std::size_t>(
        std::ranges::count_if(run.frames, [&](const Frame& frame) { return frame.file <= file; }));
    if (range.end <= before) continue;
    throw bad_input("{}, as --frames :{} does", *run.files[file].damage, before);
  }
}

void keep_frames(Run& run, const FrameRange& range) {
  const std::size_t all = run.frames.size();
  std::erase_if(run.frames, [&](const Frame& frame) {
    return frame.place < range.first || frame.place >= range.end ||
           (frame.place - range.first) % range.step != 0;
  });
  if (run.frames.empty()) {
    throw bad_input("--frames leaves none of the {} frames of {}: A:B counts from 0, and leaves out B", all,
                    run.files.size() == 1 ? run.files[0].name : "the run");
  }
}

Run read_run(const Params& params, const std::string& option, const Files& inputs) {
  std::vector<Trajectory> files;
  for (const std::string& name : file_names(params, option)) files.push_back(index_trajectory(inputs, name));
  return is_set(params, "no-splice") ? concatenate(std::move(files)) : join_parts(inputs, std::move(files));
}

std::optional<Cell> parse_cell(const Params& params) {
  const auto text = find_param<std::string>(params, "cell");
  if (!text) return std::nullopt;
  std::vector<double> numbers = parse_number_list(*text);
  if (numbers.size() == 1) numbers.assign(3, double{numbers[0]});
  if (numbers.size() == 3) numbers.resize(6, 90);
  if (numbers.size() == 6) {
    const auto cell =
        Cell::from_shape({numbers[0], numbers[1], numbers[2]}, {numbers[3], numbers[4], numbers[5]});
    if (cell) return cell;
  }
  throw bad_input(
      "--cell takes a cube's edge, or A,B,C, or those and three angles that enclose a volume, not '{}'",
      excerpt(*text))
      .in_field("params.cell");
}

void replace_cells(Run& run, const Cell& cell) {
  if (run.frames.front().cell)
    run.warnings.push_back(
        fmt::format("--cell replaces the cell that {} gives", run.name_of(run.frames.front())));
  for (Frame& frame : run.frames) frame.cell = cell;
}

// Leaves out all but the first location that a residue's atoms have, and says how many atoms that took.
std::size_t drop_other_locations(const Structure& structure, Selection& selection) {
  std::vector<int> others;
  const Atom* first = nullptr;
  for (int index = 0; index < std::ssize(structure.atoms); ++index) {
    const Atom& atom = structure.atoms[index];
    if (atom.alternative == ' ') continue;
    if (first == nullptr || std::tie(first->residue_number, first->insertion, first->chain) !=
                                std::tie(atom.residue_number, atom.insertion, atom.chain))
      first = &atom;
    if (atom.alternative != first->alternative) others.push_back(index);
  }
  if (std::ranges::includes(others, selection)) return 0;
  return std::erase_if(selection, [&](int atom) { return std::ranges::binary_search(others, atom); });
}

std::string first_given(const Params& params, std::initializer_list<std::string_view> options) {
  return std::string(
      *std::ranges::find_if(options, [&](std::string_view name) { return params.contains(name); }));
}

}  // namespace

tg::Option trajectory_argument() {
  return {.name = "trajectory",
          .type = TG_FILES,
          .flags = TG_POSITIONAL | TG_REQUIRED,
          .placeholder = "TRAJECTORY",
          .help = std::string(trajectory_formats)};
}

tg::Option topology_option() {
  return {.name = "topology",
          .type = TG_FILE,
          .placeholder = "FILE",
          .help = "names the trajectory's atoms: PDB, mmCIF, PSF, prmtop, LAMMPS's data, GRO, PQR or XYZ"};
}

tg::Option trajectory_option() {
  return {.name = "trajectory",
          .type = TG_FILES,
          .placeholder = "FILE",
          .help = fmt::format("frames of the same atoms, to average over: {}", trajectory_formats)};
}

tg::Option select_option() {
  return {.name = "select",
          .type = TG_TEXT,
          .placeholder = "SELECTION",
          .help = "which atoms, such as \"protein and name CA and not resid 1-10\"",
          .fallback = "all"};
}

tg::Option selection_option(const char* name, const char* help) {
  return {.name = name, .type = TG_TEXT, .placeholder = "SELECTION", .help = help};
}

tg::Option frames_option() {
  return {.name = "frames",
          .type = TG_RANGE,
          .placeholder = "A:B[:STEP]",
          .help = "which frames, counting from 0 and leaving out B; by default all"};
}

tg::Option cell_option() {
  return {.name = "cell",
          .type = TG_TEXT,
          .placeholder = "A,B,C",
          .help = "the periodic cell in Å, if the file lacks it; three angles in degrees may follow"};
}

tg::Option no_splice_option() {
  return tg::flag("no-splice", "take every frame in the order given, also those whose times repeat");
}

Selection read_selection(const Params& params, const std::string& option, System& system) {
  const std::string text = find_param<std::string>(params, option).value_or("all");
  Scene scene = Scene::of(system.structure);
  const bool meets_faces =
      scene.cell && !system.structure.is_experimental && text.find("within") != std::string::npos;
  std::vector<Position> whole;
  if (meets_faces && !is_set(params, "no-unwrap")) scene.positions = whole = make_whole(scene);
  Selection selection = blaming(option, [&] { return select_atoms(scene, text); });
  const std::string with_images = replace_all(" " + replace_all(text, "(", "( "), " within ", " pbwithin ");
  if (meets_faces && indices_of(match_atoms(scene, with_images)) != selection) {
    system.warnings.push_back(
        fmt::format("as in VMD, 'within' in --{} does not reach across the periodic cell's faces; 'pbwithin' "
                    "does, and matches other atoms here",
                    option));
  }
  if (lower_case(text).find("altloc") != std::string::npos) return selection;
  if (const std::size_t dropped = drop_other_locations(system.structure, selection)) {
    system.warnings.push_back(
        fmt::format("{} gives some atoms at several locations, so {} further ones were left out of --{}; "
                    "adding 'and altloc *' keeps them",
                    system.structure.name, dropped, option));
  }
  return selection;
}

System read_system(const Params& params, const Files& inputs) {
  const std::string for_atoms = first_given(params, {"structure", "topology", "trajectory"});
  const std::string for_frames = first_given(params, {"trajectory", "structure"});
  const FrameRange range =
      blaming("frames", [&] { return parse_frames(find_param<std::string>(params, "frames").value_or("")); });
  const std::optional<Cell> cell = parse_cell(params);

  System system{.structure = blaming(for_atoms, [&] {
                  return read_structure(inputs, file_names(params, for_atoms).front());
                })};
  system.trajectory = blaming(for_frames, [&] { return read_run(params, for_frames, inputs); });
  Structure& structure = system.structure;
  Run& run = system.trajectory;
  if (run.atoms != std::ssize(structure.atoms)) {
    throw bad_input("{} has {} atoms, but {} has {}: both must list the same atoms in the same order",
                    structure.name, structure.atoms.size(), run.files[0].name, run.atoms)
        .in_field("params." + for_atoms);
  }
  blaming(for_frames, [&] { refuse_damage(run, range); });
  blaming("frames", [&] { keep_frames(run, range); });
  if (cell) replace_cells(run, *cell);
  blaming(for_frames, [&] {
    const FrameReader read = open_frames(inputs, run);
    const Frame& first = run.frames.front();
    const bool is_read = run.name_of(first) == structure.name && first.number == 0 &&
                         !structure.positions.empty() &&
                         std::ranges::all_of(structure.positions, is_ordinary);
    if (!is_read) structure.positions = read(first);
    if (run.frames.size() > 1) read(run.frames.back());
  });
  structure.cell = run.frames.front().cell;
  structure.is_experimental &= !cell && run.files[0].name == structure.name;

  system.files = {structure.name};
  for (const Trajectory& file : run.files) {
    if (std::ranges::count(system.files, file.name) == 0) system.files.push_back(file.name);
  }
  system.warnings = structure.warnings;
  std::ranges::copy(run.warnings, std::back_inserter(system.warnings));
  system.selection = read_selection(params, "select", system);
  return system;
}

}  // namespace traygrid::md
