#include "kernels/md/system/system.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/md/system/words.hpp"

namespace traygrid::md {
namespace {

constexpr std::string_view trajectory_formats = "DCD, XTC, or XYZ, PDB or GRO with several frames";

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

void keep_frames(Trajectory& trajectory, const FrameRange& range) {
  const std::size_t all = trajectory.frames.size();
  std::erase_if(trajectory.frames, [&](const Frame& frame) {
    return frame.number < range.first || frame.number >= range.end ||
           (frame.number - range.first) % range.step != 0;
  });
  if (trajectory.frames.empty()) {
    throw bad_input("--frames leaves none of the {} frames of {}: A:B counts from 0, and leaves out B", all,
                    trajectory.name);
  }
}

void try_frames(const Files& inputs, const Trajectory& trajectory) {
  const FrameReader read = open_frames(inputs, trajectory);
  read(trajectory.frames.front());
  if (trajectory.frames.size() > 1) read(trajectory.frames.back());
}

std::string first_given(const Params& params, std::initializer_list<std::string_view> options) {
  return std::string(
      *std::ranges::find_if(options, [&](std::string_view name) { return params.contains(name); }));
}

}  // namespace

Option trajectory_argument() {
  return {.name = "trajectory",
          .type = Option::Type::file,
          .placeholder = "TRAJECTORY",
          .help = std::string(trajectory_formats),
          .positional = true,
          .required = true};
}

Option topology_option() {
  return {.name = "topology",
          .type = Option::Type::file,
          .placeholder = "FILE",
          .help = "names the atoms of a DCD or XTC file: PDB, PSF, GRO, PQR or XYZ"};
}

Option structure_argument(std::string placeholder, std::string help) {
  return {.name = "structure",
          .type = Option::Type::file,
          .placeholder = std::move(placeholder),
          .help = std::move(help),
          .positional = true,
          .required = true};
}

Option trajectory_option() {
  return {.name = "trajectory",
          .type = Option::Type::file,
          .placeholder = "FILE",
          .help = fmt::format("frames of the same atoms, to average over: {}", trajectory_formats)};
}

Option select_option() {
  return {.name = "select",
          .type = Option::Type::text,
          .placeholder = "SELECTION",
          .help = "which atoms, such as \"protein and name CA and not resid 1-10\"",
          .fallback = std::string("all")};
}

Option frames_option() {
  return {.name = "frames",
          .type = Option::Type::text,
          .placeholder = "A:B[:STEP]",
          .help = "which frames, counting from 0 and leaving out B; by default all"};
}

Selection read_selection(const Params& params, const std::string& option, const Structure& structure) {
  const std::string text = find_param<std::string>(params, option).value_or("all");
  return blaming(option, [&] { return select_atoms(structure, text); });
}

System read_system(const Params& params, const Files& inputs) {
  const auto text_of = [&](std::string_view option) {
    return find_param<std::string>(params, option).value_or("");
  };
  const std::string for_atoms = first_given(params, {"structure", "topology", "trajectory"});
  const std::string for_frames = first_given(params, {"trajectory", "structure"});
  const FrameRange range = blaming("frames", [&] { return parse_frames(text_of("frames")); });

  System system{.structure = blaming(for_atoms, [&] { return read_structure(inputs, text_of(for_atoms)); })};
  system.selection = read_selection(params, "select", system.structure);
  system.trajectory = blaming(for_frames, [&] { return index_trajectory(inputs, text_of(for_frames)); });
  const Structure& structure = system.structure;
  Trajectory& trajectory = system.trajectory;
  if (trajectory.atoms != std::ssize(structure.atoms)) {
    throw bad_input("{} has {} atoms, but {} has {}: both must list the same atoms in the same order",
                    structure.name, structure.atoms.size(), trajectory.name, trajectory.atoms)
        .in_field("params." + for_atoms);
  }
  blaming("frames", [&] { keep_frames(trajectory, range); });
  blaming(for_frames, [&] { try_frames(inputs, trajectory); });

  system.files = {structure.name};
  if (trajectory.name != structure.name) system.files.push_back(trajectory.name);
  system.warnings = structure.warnings;
  std::ranges::copy(trajectory.warnings, std::back_inserter(system.warnings));
  return system;
}

}  // namespace traygrid::md
