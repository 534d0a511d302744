// LAMMPS's data file has a title, a header whose lines are numbers and then what they mean, and sections,
// each under a line with its name. Comments begin with '#'.
#include <map>

#include "common/base/text.hpp"
#include "kernels/formats/molecules/elements.hpp"
#include "kernels/formats/molecules/readers/lammps.hpp"

namespace traygrid::md {
namespace {

using Words = std::vector<std::string_view>;

// The columns of an atom style. The id is the first, and three flags for the image may follow the last.
struct Style {
  std::string_view names;
  std::size_t columns;
  std::size_t type;
  std::size_t x;
  std::size_t molecule = 0;  // None, if it is 0.
  std::size_t charge = 0;
};

// A file that does not name its style has the first of these that all its atoms fit.
constexpr std::array styles{Style{"atomic", 5, 1, 2},           Style{"bond angle molecular", 6, 2, 3, 1},
                            Style{"charge", 6, 1, 3, 0, 2},     Style{"full", 7, 2, 4, 1, 3},
                            Style{"sphere ellipsoid", 7, 1, 4}, Style{"dipole", 9, 1, 3, 0, 2}};

class DataFile {
 public:
  explicit DataFile(TextLines& lines) : lines_(lines) {}

  TextFrame read() {
    lines_.next();
    std::string section;
    while (const auto line = lines_.next()) {
      const std::string_view text = trim(line->substr(0, line->find('#')));
      const Words words = split_words(text);
      const Words comment = split_words(after(*line, "#"));
      if (words.empty()) continue;
      if (std::ranges::none_of(words,
                               [](std::string_view word) { return parse<double>(word).has_value(); })) {
        section = text;
        if (section == "Atoms" && !comment.empty()) style_name_ = comment[0];
      } else if (section.empty()) {
        read_header_line(words);
      } else if (section == "Atoms") {
        rows_.emplace_back(text);
      } else if (section == "Bonds") {
        read_bond(words);
      } else if (section == "Masses" || section == "Atom Type Labels") {
        read_type(words, section == "Masses", comment);
      }
    }
    return rows_.empty() && atom_count_ == 0 ? TextFrame{} : make_frame();
  }

 private:
  struct Type {
    std::string name;
    std::optional<double> mass;
  };

  void read_header_line(const Words& words) {
    const auto number = [&](std::size_t i) { return read_number(lines_, words[i], "a value of the header"); };
    const auto says = [&](std::size_t numbers, std::string_view meaning) {
      return words.size() > numbers && words[numbers] == meaning;
    };
    const auto three = [&] { return Vector{number(0), number(1), number(2)}; };
    if (says(1, "atoms")) atom_count_ = read_count(lines_, words[0]);
    if (says(1, "bonds")) bond_count_ = number(0);
    if (says(1, "atom") && says(2, "types")) type_count_ = number(0);
    for (int axis = 0; axis < 3; ++axis) {
      if (says(2, std::array{"xlo", "ylo", "zlo"}[axis])) edges_[axis][axis] = number(1) - number(0);
      if (says(3, std::array{"avec", "bvec", "cvec"}[axis])) edges_[axis] = three();
    }
    if (says(3, "xy"))
      std::tie(edges_[1][0], edges_[2][0], edges_[2][1]) = std::tuple(number(0), number(1), number(2));
  }

  // By its number or its label.
  std::optional<int> find_type(std::string_view word) const {
    if (const auto label = labels_.find(word); label != labels_.end()) return label->second;
    const auto number = parse<int>(word);
    return number >= 1 && number <= type_count_ ? number : std::nullopt;
  }

  // Many programs put a type's name in a comment after its mass.
  void read_type(const Words& words, bool has_mass, const Words& comment) {
    constexpr std::size_t longest_name = 4;
    const auto number = find_type(words[0]);
    if (!number || words.size() < 2)
      throw bad_line(lines_, "one of the atom types and its value belong here");
    Type& type = types_[*number];
    if (has_mass) {
      type.mass = std::max(0.0, read_number(lines_, words[1], "the mass"));
      if (type.name.empty() && comment.size() == 1 && comment[0].size() <= longest_name)
        type.name = comment[0];
    } else {
      labels_[type.name = words[1]] = *number;
    }
  }

  void read_bond(const Words& words) {
    if (words.size() < 4) throw bad_line(lines_, "a bond has an id, a type and two atoms");
    bonds_.push_back({read_whole_number(lines_, words[2], "an atom's id"),
                      read_whole_number(lines_, words[3], "an atom's id")});
  }

  bool fits(const Style& style, std::string_view row) const {
    const Words words = split_words(row);
    const auto is_whole = [](std::string_view word) { return parse<std::int64_t>(word).has_value(); };
    const auto is_number = [](std::string_view word) { return parse<double>(word).has_value(); };
    return (words.size() == style.columns || words.size() == style.columns + 3) && is_whole(words[0]) &&
           is_whole(words[style.molecule]) && is_number(words[style.charge]) &&
           find_type(words[style.type]) &&
           std::ranges::all_of(std::span(words).subspan(style.x, 3), is_number) &&
           std::ranges::all_of(std::span(words).subspan(style.columns), is_whole);
  }

  const Style& find_style() const {
    const auto is_named = [&](const Style& style) { return is_among(style_name_, style.names); };
    const bool has_name = std::ranges::any_of(styles, is_named);
    std::size_t most_fitting = 0;
    for (const Style& style : styles) {
      if (has_name && !is_named(style)) continue;
      const auto misfit =
          std::ranges::find_if_not(rows_, [&](const std::string& row) { return fits(style, row); });
      if (misfit == rows_.end() && style_name_ != "hybrid") return style;
      most_fitting = std::max<std::size_t>(most_fitting, misfit - rows_.begin());
    }
    throw bad_input(
        "{}: the atom '{}' does not fit the file's types and style: name that as in 'Atoms # full', as one "
        "of "
        "atomic, charge, bond, angle, molecular, full, sphere, ellipsoid and dipole",
        lines_.name(), excerpt(rows_[most_fitting % rows_.size()]));
  }

  void add_atom(const Style& style, const Words& words, TextFrame& frame) {
    const auto three = [&](std::size_t first) {
      const auto number = [&](std::size_t i) {
        return read_number(lines_, words[first + i], "an atom's position");
      };
      return Vector{number(0), number(1), number(2)};
    };
    const Vector image = words.size() > style.columns ? three(style.columns) : Vector{};
    frame.positions.push_back(
        to_position(plus(three(style.x), LammpsBox{.edges = edges_}.along_edges(image))));
    const int number = *find_type(words[style.type]);
    const Type& type = types_[number];
    Atom& atom = frame.atoms.emplace_back(Atom{.name = type.name, .type = std::to_string(number)});
    if (atom.name.empty()) atom.name = atom.type;
    if (style.molecule > 0) atom.residue_number = read_molecule(lines_, words[style.molecule]);
    if (style.charge > 0) atom.charge = read_number(lines_, words[style.charge], "an atom's charge");
    atom.mass = type.mass.value_or(0);
    atom.element = guess_element(atom.name, "", atom.mass);
    frame.has_masses &= type.mass.has_value();
  }

  TextFrame make_frame() {
    if (std::ssize(rows_) != atom_count_ || static_cast<double>(bonds_.size()) != bond_count_) {
      throw bad_input("{} lists {} of its {} atoms, and {} of its {:.0f} bonds: is it truncated?",
                      lines_.name(), rows_.size(), atom_count_, bonds_.size(), bond_count_);
    }
    const Style& style = find_style();
    TextFrame frame{.count = atom_count_,
                    .mentions_cell = true,
                    .cell = Cell::from_edges(edges_),
                    .has_charges = style.charge > 0,
                    .has_masses = true};
    std::vector<std::int64_t> ids;
    for (const std::string& row : rows_) {
      const Words words = split_words(row);
      ids.push_back(read_whole_number(lines_, words[0], "an atom's id"));
      add_atom(style, words, frame);
    }
    sort_lammps_atoms(lines_, frame, ids);
    const auto index_of = [&](std::int64_t id) {
      const auto found = std::ranges::lower_bound(ids, id);
      if (found == ids.end() || *found != id)
        throw bad_input("{} has a bond to atom {}, but no such atom", lines_.name(), id);
      return static_cast<int>(found - ids.begin());
    };
    for (const auto& [one, other] : bonds_) frame.bonds.push_back({index_of(one), index_of(other)});
    return frame;
  }

  TextLines& lines_;
  int atom_count_ = 0;
  double bond_count_ = 0;
  double type_count_ = 0;
  std::array<Vector, 3> edges_{};
  std::map<int, Type> types_;
  std::map<std::string, int, std::less<>> labels_;
  std::string style_name_;
  std::vector<std::string> rows_;  // Their style may only show once all are known.
  std::vector<std::array<std::int64_t, 2>> bonds_;
};

}  // namespace

TextFrame read_lammps_data(TextLines& lines, Detail /*detail*/) { return DataFile(lines).read(); }

}  // namespace traygrid::md
