#include "kernels/apps/md/fields/orbital/molden_sections.hpp"

#include <cmath>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/md/fields/grid.hpp"
#include "kernels/formats/gzip.hpp"
#include "kernels/formats/molecules/elements.hpp"
#include "kernels/formats/molecules/words.hpp"
#include "kernels/formats/text_lines.hpp"

namespace traygrid::md::fields {
namespace {

constexpr int most_primitives = 100;  // In a shell.
constexpr double largest_number = 1e15;
constexpr double least_exponent = 1e-8;
constexpr std::string_view shell_letters = "spdfgh";

// Fortran writes 1e-3 as 0.1D-02, and 1e-103 as 0.1-102.
std::optional<double> parse_real(std::string_view word) {
  auto number = parse<double>(word);
  if (!number) {
    std::string plain = replace_all(lower_case(word), "d", "e");
    const std::size_t sign = plain.find_first_of("+-", 1);
    if (sign != std::string::npos && plain[sign - 1] != 'e') plain.insert(sign, 1, 'e');
    number = parse_decimal(plain);
  }
  return number && std::abs(*number) <= largest_number ? number : std::nullopt;
}

// Under a pseudopotential many programs give the valence charge for the atomic number. The label then tells.
int element_of(std::string_view label, int charge) {
  static const std::set cores{2, 10, 18, 28, 36, 46, 54, 60, 68, 78};
  const int named = find_element(label.substr(0, label.find_first_of("0123456789_-:(")));
  return charge == 0 || cores.contains(named - charge) ? named : charge;
}

class Parser {
 public:
  Parser(const Files& files, const std::string& name)
      : lines_(open_unpacked(files, name), name), file_{name} {}

  Sections read() {
    while (const auto line = next_line()) {
      if (line->starts_with('[')) {
        read_tags(lower_case(*line));
      } else if (section_ != nullptr) {
        (this->*section_)(*line);
      }
    }
    return {std::move(file_), std::move(tags_)};
  }

 private:
  // Never an empty one.
  std::optional<std::string_view> next_line() {
    while (const auto line = lines_.next()) {
      line_ = trim(line->substr(0, line->find('\r')));
      if (!line_.empty()) return line_;
    }
    return std::nullopt;
  }

  Error fault(std::string_view cause) const {
    return bad_input("{} line {}: {}", file_.name, lines_.number(), cause);
  }
  Error expected(std::string_view what) const {
    return fault(fmt::format("expected {}, not '{}'", what, excerpt(line_)));
  }

  double take_real(std::string_view& text, std::string_view what) const {
    const auto number = parse_real(take_word(text));
    if (!number) throw expected(what);
    return *number;
  }

  // Tags such as [5D] start no section, and may share a line.
  void read_tags(std::string_view line) {
    while (line.starts_with('[')) {
      const std::string tag = replace_all(line.substr(1, line.find(']') - 1), " ", "");
      if (!tags_.insert(tag).second && (tag == "atoms" || tag == "gto"))
        throw fault("a second molecule starts here: give each a file of its own");
      if (tag.empty() || !is_digit(tag.front())) return start_section(tag, line);
      line.remove_prefix(std::min(line.find('[', 1), line.size()));
    }
  }

  void start_section(const std::string& tag, std::string_view line) {
    if (tag == "sto") throw fault("Slater-type orbitals are not supported: export a Gaussian basis");
    section_ = nullptr;
    if (tag == "gto") section_ = &Parser::read_shell;
    if (tag == "mo") section_ = &Parser::read_orbital_line;
    if (tag == "atoms") {
      section_ = &Parser::read_center;
      unit_ = line.find("ang") != std::string_view::npos ? 1 / bohr : 1;
    }
  }

  void read_center(std::string_view line) {
    constexpr std::string_view what = "an atom's name, number, atomic number, x, y and z";
    const std::string_view label = take_word(line);
    take_word(line);
    Center center{.charge = take_real(line, what)};
    if (center.charge < 0 || center.charge > last_element) throw expected(what);
    center.element = element_of(label, static_cast<int>(center.charge));
    for (double& coordinate : center.position) coordinate = unit_ * take_real(line, what);
    file_.centers.push_back(center);
  }

  void read_shell(std::string_view line) {
    const std::string label = lower_case(take_word(line));
    if (const auto number = parse<int>(label)) {
      if (*number < 1) throw expected("an atom's number, from 1");
      center_ = *number - 1;
      return;
    }
    if (center_ < 0) throw expected("the number of the atom whose shells follow");
    const int count = parse<int>(take_word(line)).value_or(0);
    if (label != "sp" && (label.size() != 1 || shell_letters.find(label) == std::string_view::npos))
      throw expected("a shell of the kind s, p, sp, d, f, g or h");
    if (count < 1 || count > most_primitives)
      throw expected(fmt::format("1 to {} primitives in a shell", most_primitives));
    for (const char letter : label)
      file_.shells.push_back({center_, static_cast<int>(shell_letters.find(letter))});
    for (int i = 0; i < count; ++i) read_primitive(std::span(file_.shells).last(label.size()));
  }

  void read_primitive(std::span<Shell> shells) {
    constexpr std::string_view what = "a positive exponent and its coefficient";
    auto line = next_line();
    if (!line) throw fault("the file ends within a shell: copy or export it again");
    const double exponent = take_real(*line, what);
    if (exponent < least_exponent) throw expected(what);
    for (Shell& shell : shells) shell.primitives.push_back({exponent, take_real(*line, what)});
  }

  void read_orbital_line(std::string_view line) {
    const std::size_t equals = line.find('=');
    const bool understood =
        equals == std::string_view::npos
            ? read_coefficient(line)
            : read_property(lower_case(trim(line.substr(0, equals))), line.substr(equals + 1));
    if (understood) return;
    const Error error =
        expected("a property such as 'Ene= -0.5', or a function's number and its coefficient");
    if (next_line() || file_.orbitals.empty()) throw Error(error);
    file_.is_cut_short = true;
  }

  bool read_property(const std::string& key, std::string_view value) {
    if (file_.orbitals.empty() || !file_.orbitals.back().coefficients.empty() || keys_.contains(key)) {
      file_.orbitals.emplace_back();
      keys_.clear();
    }
    keys_.insert(key);
    Orbital& orbital = file_.orbitals.back();
    if (key == "spin") orbital.beta = lower_case(trim(value)).starts_with('b');
    if (key != "ene" && !key.starts_with("occ")) return true;
    const auto number = parse_real(take_word(value));
    (key == "ene" ? orbital.energy : orbital.occupation) = number.value_or(0);
    return number.has_value();
  }

  // In Fortran's columns the two may touch, and a number that does not fit becomes stars.
  bool read_coefficient(std::string_view line) {
    if (file_.orbitals.empty()) return false;
    std::vector<Coefficient>& coefficients = file_.orbitals.back().coefficients;
    const std::string_view index = line.substr(0, line.find_first_not_of("0123456789*"));
    const int number = index.starts_with('*') && !coefficients.empty() ? coefficients.back().function + 2
                                                                       : parse<int>(index).value_or(0);
    const std::string_view rest = line.substr(index.size());
    const auto value = parse_real(trim(rest));
    if (number < 1 || !value || rest.starts_with('.')) return false;
    if (number > most_functions)
      throw fault(fmt::format("a basis may have at most {} functions", most_functions));
    coefficients.push_back({number - 1, *value});
    return true;
  }

  TextLines lines_;
  std::string_view line_;
  Molden file_;
  std::set<std::string> tags_;  // Of all sections so far.
  std::set<std::string> keys_;  // Of the last orbital's properties.
  void (Parser::*section_)(std::string_view) = nullptr;
  double unit_ = 1;
  int center_ = -1;
};

}  // namespace

Sections read_sections(const Files& files, const std::string& name) { return Parser(files, name).read(); }

}  // namespace traygrid::md::fields
