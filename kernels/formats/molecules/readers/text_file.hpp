// The text formats. Each has one function, which reads the next frame; the index, the structure and a frame's
// positions all come from that.
#pragma once

#include "common/base/error.hpp"
#include "kernels/formats/molecules/structure.hpp"
#include "kernels/formats/molecules/trajectory.hpp"
#include "kernels/formats/text_lines.hpp"

namespace traygrid::md {

// How much to read. Each includes the one before.
enum class Detail : std::uint8_t { count, positions, atoms };

struct TextFrame {
  int count = 0;  // Of atoms; none at the file's end.
  bool mentions_cell = false;
  std::optional<Cell> cell;
  std::vector<Position> positions;
  std::vector<Atom> atoms;
  std::vector<Bond> bonds;
  std::optional<double> time;
  bool is_experimental = false;
  bool has_charges = false;
  bool has_masses = false;
};

TextFrame read_pdb(TextLines& lines, Detail detail);
TextFrame read_pqr(TextLines& lines, Detail detail);
TextFrame read_gro(TextLines& lines, Detail detail);
TextFrame read_xyz(TextLines& lines, Detail detail);
TextFrame read_psf(TextLines& lines, Detail detail);
TextFrame read_prmtop(TextLines& lines, Detail detail);
TextFrame read_lammps_dump(TextLines& lines, Detail detail);
TextFrame read_lammps_data(TextLines& lines, Detail detail);

Structure read_text_structure(const Files& files, const std::string& name, Format format);
Trajectory index_text(const Files& files, const std::string& name, Format format);
FrameReader open_text(const Files& files, const Trajectory& trajectory);

// For the formats' functions:

Error bad_line(const TextLines& lines, std::string_view problem);

std::string_view need_line(TextLines& lines);

// The number of atoms, from `line` or the next that is not blank; 0 at the file's end.
int read_count(TextLines& lines, std::string_view line);

// So many characters from `start`, which counts from 0, or those that the line has; without blanks around
// them.
std::string_view columns(std::string_view line, std::size_t start, std::size_t count);

double read_number(const TextLines& lines, std::string_view word, std::string_view meaning);

// From three fields of `width` characters.
Position read_columns(const TextLines& lines, std::string_view line, std::size_t start, std::size_t width,
                      double unit = 1);
Position read_position(const TextLines& lines, std::span<const std::string_view, 3> words, double unit = 1);

// 52 for "52" and "52A".
std::optional<int> leading_number(std::string_view word);
// 'A' for "52A", and a blank for "52".
char insertion_code(std::string_view word);

// 5 for the mark "t=" in "water t= 5.0, step= 10".
std::optional<double> number_after(std::string_view text, std::string_view mark);

}  // namespace traygrid::md
