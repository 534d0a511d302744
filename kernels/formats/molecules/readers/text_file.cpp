#include "kernels/formats/molecules/readers/text_file.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/text.hpp"
#include "kernels/formats/gzip.hpp"
#include "kernels/formats/molecules/elements.hpp"
#include "kernels/formats/molecules/readers/frames.hpp"
#include "kernels/formats/molecules/words.hpp"

namespace traygrid::md {
namespace {

// A source that consists of one frame's bytes.
class Window final : public Source {
 public:
  Window(const Source& whole, const Frame& frame) : whole_(whole), offset_(frame.offset), size_(frame.size) {}
  std::uint64_t size() const override { return size_; }
  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    whole_.read(offset_ + offset, bytes);
  }

 private:
  const Source& whole_;
  std::uint64_t offset_;
  std::uint64_t size_;
};

TextFrame read_frame(Format format, TextLines& lines, Detail detail) {
  switch (format) {
    case Format::pdb: return read_pdb(lines, detail);
    case Format::pqr: return read_pqr(lines, detail);
    case Format::gro: return read_gro(lines, detail);
    case Format::xyz: return read_xyz(lines, detail);
    case Format::prmtop: return read_prmtop(lines, detail);
    case Format::lammps_dump: return read_lammps_dump(lines, detail);
    case Format::lammps_data: return read_lammps_data(lines, detail);
    default: return read_psf(lines, detail);
  }
}

TextLines lines_of(const Source& source, const Frame& frame, const std::string& name) {
  return {std::make_unique<Window>(source, frame),
          frame.offset == 0 ? name : fmt::format("{} frame {},", name, frame.number)};
}

Error no_atoms(const std::string& name) {
  return bad_input("{} holds no atoms: is it empty, or in another format than its name says?", name);
}

// Where each CRYST1 follows the end of its frame, it was read with the frame after.
void move_cells_back(std::vector<Frame>& frames, const std::optional<Cell>& after_last) {
  if (frames.empty() || (frames.front().cell && !after_last)) return;
  for (std::size_t i = 1; i < frames.size(); ++i) frames[i - 1].cell = frames[i].cell;
  if (after_last) frames.back().cell = after_last;
}

// Says whether there was one. A frame that does not mention a cell has that of the frame before.
bool index_next_frame(TextLines& lines, Trajectory& trajectory) {
  const std::uint64_t offset = lines.offset();
  const TextFrame frame = read_frame(trajectory.format, lines, Detail::count);
  if (frame.count == 0) {
    if (trajectory.format == Format::pdb) move_cells_back(trajectory.frames, frame.cell);
    return false;
  }
  const bool is_first = trajectory.frames.empty();
  if (is_first) trajectory.atoms = frame.count;
  if (frame.count != trajectory.atoms) {
    throw bad_line(lines,
                   fmt::format("frame {} has {} atoms, and the first has {}: all must have the same atoms",
                               trajectory.frames.size(), frame.count, trajectory.atoms));
  }
  const auto cell = is_first || frame.mentions_cell ? frame.cell : trajectory.frames.back().cell;
  add_frame(trajectory, offset, lines.offset() - offset, cell, frame.time);
  return true;
}

// Counting lines does not show that the file's very last one is cut short.
void drop_torn_frame(const Source& source, Trajectory& trajectory) {
  const Frame& last = trajectory.frames.back();
  if (last.number == 0 || last.offset + last.size < source.size()) return;
  TextLines lines = lines_of(source, last, trajectory.name);
  try {
    read_frame(trajectory.format, lines, Detail::positions);
  } catch (const Error& error) {
    if (!lines.at_end() || error.retry_can_help()) throw;
    trajectory.frames.pop_back();
    note_cut_frame(trajectory);
  }
}

// Where a column is full, programs follow 9999 or 99999 with 0.
void unwrap_residue_numbers(std::vector<Atom>& atoms) {
  int last = 0;
  int added = 0;
  for (Atom& atom : atoms) {
    const int written = atom.residue_number;
    if (written == 0 && (last == 9'999 || last == 99'999) && added < most_atoms) {
      added += last + 1;
    } else if (written < last || written > most_atoms) {
      added = 0;  // Another chain begins.
    }
    atom.residue_number += added;
    last = written;
  }
}

}  // namespace

Structure read_text_structure(const Files& files, const std::string& name, Format format) {
  const std::unique_ptr<Source> source = open_unpacked(files, name);
  TextLines lines = lines_of(*source, {.size = size_without_zeros(*source)}, name);
  TextFrame frame = read_frame(format, lines, Detail::atoms);
  if (frame.count == 0) throw no_atoms(name);
  Structure structure{.name = name,
                      .atoms = std::move(frame.atoms),
                      .positions = std::move(frame.positions),
                      .has_charges = frame.has_charges || format == Format::pqr || format == Format::psf,
                      .has_masses = frame.has_masses || format == Format::psf,
                      .bonds = std::move(frame.bonds),
                      .cell = frame.cell,
                      .is_experimental = frame.is_experimental};
  unwrap_residue_numbers(structure.atoms);
  return structure;
}

Trajectory index_text(const Files& files, const std::string& name, Format format) {
  if (format == Format::psf || format == Format::prmtop)
    throw bad_input("{} is a {} file, which holds no positions: give a trajectory with it", name,
                    format == Format::psf ? "PSF" : "prmtop");
  Trajectory trajectory{.name = name, .format = format, .is_gzip = is_gzip(*files.open(name))};
  const std::unique_ptr<Source> source = open_unpacked(files, name);
  if (trajectory.is_gzip)
    trajectory.unpacking_bytes = 2 * source->size();  // The buffer is copied as it grows.
  const Window written(*source, {.size = size_without_zeros(*source)});
  TextLines lines = lines_of(written, {.size = written.size()}, name);
  try {
    while (index_next_frame(lines, trajectory)) continue;
  } catch (const Error& error) {
    if (trajectory.frames.empty() || !lines.at_end() || error.retry_can_help()) throw;
    note_cut_frame(trajectory);
  }
  if (trajectory.frames.empty()) throw no_atoms(name);
  drop_torn_frame(written, trajectory);
  if (written.size() < source->size() && trajectory.warnings.empty()) note_cut_frame(trajectory);
  return trajectory;
}

FrameReader open_text(const Files& files, const Trajectory& trajectory) {
  // A pack may lack the file's start, which is what would show gzip.
  std::shared_ptr source =
      trajectory.is_gzip ? open_unpacked(files, trajectory.name) : files.open(trajectory.name);
  return
      [source = std::move(source), name = trajectory.name, format = trajectory.format](const Frame& frame) {
        TextLines lines = lines_of(*source, frame, name);
        return read_frame(format, lines, Detail::positions).positions;
      };
}

Error bad_line(const TextLines& lines, std::string_view problem) {
  return bad_input("{} line {}: {}", lines.name(), lines.number(), problem);
}

std::string_view need_line(TextLines& lines) {
  const auto line = lines.next();
  if (!line) throw bad_line(lines, "the file ends in the middle of a frame: copy it again");
  return *line;
}

int read_count(TextLines& lines, std::string_view line) {
  std::string_view word = take_word(line);
  for (; word.empty(); word = take_word(line)) {
    if (lines.at_end()) return 0;
    line = need_line(lines);
  }
  const auto count = parse<int>(word);
  if (count > 0 && count <= most_atoms) return *count;
  throw bad_line(lines, fmt::format("the number of atoms belongs here, from 1 to {}, not '{}'", most_atoms,
                                    excerpt(word)));
}

std::string_view columns(std::string_view line, std::size_t start, std::size_t count) {
  return start < line.size() ? trim(line.substr(start, count)) : "";
}

double read_number(const TextLines& lines, std::string_view word, std::string_view meaning) {
  auto number = parse<double>(word);
  if (!number) number = parse_decimal(replace_all(lower_case(word), "d", "e"));  // As in Fortran's 1.5D+01.
  if (number && std::abs(*number) <= most_coordinate) return *number;
  if (word.empty()) throw bad_line(lines, fmt::format("{} is missing", meaning));
  throw bad_line(lines,
                 fmt::format("{} should be a number of ordinary size, not '{}'", meaning, excerpt(word)));
}

Position read_position(const TextLines& lines, std::span<const std::string_view, 3> words, double unit) {
  return {static_cast<float>(unit * read_number(lines, words[0], "x")),
          static_cast<float>(unit * read_number(lines, words[1], "y")),
          static_cast<float>(unit * read_number(lines, words[2], "z"))};
}

Position read_columns(const TextLines& lines, std::string_view line, std::size_t start, std::size_t width,
                      double unit) {
  if (line.size() < start + 3 * width) {
    throw bad_line(lines, fmt::format("the line is too short: x, y and z belong in columns {} to {}",
                                      start + 1, start + 3 * width));
  }
  const std::array words{columns(line, start, width), columns(line, start + width, width),
                         columns(line, start + 2 * width, width)};
  return read_position(lines, words, unit);
}

std::optional<int> leading_number(std::string_view word) {
  if (!word.empty() && is_letter(word.back())) word.remove_suffix(1);
  return parse<int>(word);
}

char insertion_code(std::string_view word) {
  return !word.empty() && is_letter(word.back()) ? word.back() : ' ';
}

std::optional<double> number_after(std::string_view text, std::string_view mark) {
  text = after(text, mark);
  const std::string_view word = take_word(text);
  return parse<double>(word.substr(0, word.find(',')));
}

}  // namespace traygrid::md
