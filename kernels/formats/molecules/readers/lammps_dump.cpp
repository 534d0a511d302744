// A frame of LAMMPS's dump is a few items, each a line that begins "ITEM:" and the lines after it. The last,
// ATOMS, names its columns.
#include "common/base/text.hpp"
#include "kernels/formats/molecules/elements.hpp"
#include "kernels/formats/molecules/readers/lammps.hpp"

namespace traygrid::md {
namespace {

using Column = std::optional<std::size_t>;
using Triple = std::array<std::size_t, 3>;

// The heading ends with the kinds of boundary, such as "pp pp ff", of which p is periodic. A slanted box is
// given by the bounds of an upright one around it and by its tilts, or else by its edges and origin.
LammpsBox read_box(TextLines& lines, const std::string& heading, TextFrame& frame) {
  const bool has_edges = is_among("abc", heading);
  const std::size_t count = has_edges ? 4 : is_among("xy", heading) ? 3 : 2;
  std::array<Vector, 4> numbers{};  // By column.
  for (int axis = 0; axis < 3; ++axis) {
    std::string_view line = need_line(lines);
    for (std::size_t i = 0; i < count; ++i) numbers[i][axis] = read_number(lines, take_word(line), "a bound");
  }
  LammpsBox box{numbers[3]};
  if (has_edges) {
    for (int axis = 0; axis < 3; ++axis)
      box.edges[axis] = {numbers[0][axis], numbers[1][axis], numbers[2][axis]};
  } else {
    const auto [xy, xz, yz] = numbers[2];
    const Vector low = minus(numbers[0], {std::min({0.0, xy, xz, xy + xz}), std::min(0.0, yz), 0});
    const Vector high = minus(numbers[1], {std::max({0.0, xy, xz, xy + xz}), std::max(0.0, yz), 0});
    const Vector sides = minus(high, low);
    box = {low, {{{sides[0], 0, 0}, {xy, sides[1], 0}, {xz, yz, sides[2]}}}};
  }
  frame.cell = Cell::from_edges(box.edges);
  frame.mentions_cell = true;
  const std::vector<std::string_view> words = split_words(heading);
  for (std::size_t axis = 0; frame.cell && words.size() >= 3 && axis < 3; ++axis) {
    const std::string_view boundary = words[words.size() - 3 + axis];
    if (boundary.find_first_not_of("fsm") == std::string_view::npos) frame.cell->open_axes |= 1U << axis;
  }
  return box;
}

class Columns {
 public:
  Columns(const TextLines& lines, std::string_view heading) : lines_(lines) {
    for (const std::string_view name : split_words(heading)) names_.emplace_back(name);
    if (names_.empty()) names_ = {"id", "type", "xs", "ys", "zs"};  // Before 2009, columns had no names.
    const Column id = find("id");
    if (!id)
      throw bad_line(lines, "the atoms have no id, and LAMMPS changes their order: dump the column id too");
    id_ = *id;
    for (const std::string_view kind : {"u", "su", "", "s"}) {
      const auto place = find_triple("", kind);
      if (!place) continue;
      place_ = *place;
      is_scaled_ = kind.starts_with('s');
      if (!kind.ends_with('u')) images_ = find_triple("i", "");
      return;
    }
    throw bad_line(lines, "the atoms have no positions: dump x y z, xs ys zs, xu yu zu or xsu ysu zsu");
  }

  Column find(std::string_view name) const {
    const auto found = std::ranges::find(names_, name);
    return found == names_.end() ? Column() : found - names_.begin();
  }

  void take(std::string_view line) {
    words_.resize(names_.size());
    for (std::string_view& word : words_) word = take_word(line);
    if (words_.back().empty())
      throw bad_line(lines_, fmt::format("an atom's {} columns belong here", names_.size()));
  }

  std::int64_t id() const { return read_whole_number(lines_, words_[id_], "the id"); }

  Position position(const LammpsBox& box) const {
    Vector place = read(place_);
    if (is_scaled_) place = plus(box.origin, box.along_edges(place));
    return to_position(images_ ? plus(place, box.along_edges(read(*images_))) : place);
  }

  Atom atom() const {
    const auto word = [&](std::string_view name) {
      const Column column = find(name);
      return column ? words_[*column] : std::string_view();
    };
    Atom atom{.type = std::string(word("type"))};
    for (const std::string_view name : {"typelabel", "element", "type"}) {
      if (atom.name.empty()) atom.name = word(name);
    }
    if (find("mol")) atom.residue_number = read_molecule(lines_, word("mol"));
    if (find("q")) atom.charge = read_number(lines_, word("q"), "the charge");
    if (find("mass")) atom.mass = std::max(0.0, read_number(lines_, word("mass"), "the mass"));
    atom.element = find("mass") ? guess_element(atom.name, "", atom.mass) : 0;
    // Unless it is told the elements, LAMMPS calls every atom C.
    if (find("element") && (word("element") != "C" || atom.element == 0))
      atom.element = find_element(word("element"));
    return atom;
  }

 private:
  std::optional<Triple> find_triple(std::string_view before, std::string_view behind) const {
    Triple triple{};
    for (int axis = 0; axis < 3; ++axis) {
      const Column column = find(fmt::format("{}{}{}", before, "xyz"[axis], behind));
      if (!column) return std::nullopt;
      triple[axis] = *column;
    }
    return triple;
  }

  Vector read(const Triple& triple) const {
    const auto number = [&](std::size_t column) {
      return read_number(lines_, words_[column], names_[column]);
    };
    return {number(triple[0]), number(triple[1]), number(triple[2])};
  }

  const TextLines& lines_;
  std::vector<std::string> names_;
  std::size_t id_ = 0;
  Triple place_{};
  bool is_scaled_ = false;
  std::optional<Triple> images_;
  std::vector<std::string_view> words_;
};

void read_atoms(TextLines& lines, Columns layout, const LammpsBox& box, Detail detail, TextFrame& frame) {
  frame.has_charges = layout.find("q").has_value();
  frame.has_masses = layout.find("mass").has_value();
  std::vector<std::int64_t> ids;
  for (int atom = 0; atom < frame.count; ++atom) {
    const std::string_view line = need_line(lines);
    if (line.starts_with("ITEM:")) throw bad_line(lines, "the frame above has fewer atoms than it says");
    if (detail == Detail::count) continue;
    layout.take(line);
    ids.push_back(layout.id());
    frame.positions.push_back(layout.position(box));
    if (detail == Detail::atoms) frame.atoms.push_back(layout.atom());
  }
  sort_lammps_atoms(lines, frame, ids);
}

// Only the first frame names the units, so no others can be converted.
void check_units(TextLines& lines) {
  const std::string_view units = trim(need_line(lines));
  if (!is_among(units, "real metal lj"))
    throw bad_line(lines,
                   fmt::format("the units '{}' have no lengths in Å: use real or metal", excerpt(units)));
}

}  // namespace

TextFrame read_lammps_dump(TextLines& lines, Detail detail) {
  std::optional<std::string_view> first = lines.next();
  while (first && trim(*first).empty()) first = lines.next();
  if (!first) return {};
  TextFrame frame;
  std::optional<LammpsBox> box;
  for (std::string_view line = *first;; line = need_line(lines)) {
    if (!line.starts_with("ITEM:"))
      throw bad_line(lines, "'ITEM:' belongs here: is the number of atoms right?");
    const std::string item(trim(line.substr(5)));
    if (item == "TIMESTEP") {
      frame.time = static_cast<double>(read_whole_number(lines, trim(need_line(lines)), "the step"));
    } else if (item == "TIME") {
      need_line(lines);
    } else if (item == "UNITS") {
      check_units(lines);
    } else if (item == "NUMBER OF ATOMS") {
      frame.count = read_count(lines, need_line(lines));
    } else if (item.starts_with("BOX BOUNDS")) {
      box = read_box(lines, item, frame);
    } else if (item.starts_with("ATOMS") && box && frame.count > 0) {
      read_atoms(lines, {lines, item.substr(5)}, *box, detail, frame);
      return frame;
    } else {
      throw bad_line(
          lines, fmt::format("'{}' does not belong here: use the dump style atom or custom", excerpt(item)));
    }
  }
}

}  // namespace traygrid::md
