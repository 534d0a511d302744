#include "kernels/formats/molecules/readers/mmcif.hpp"

#include <map>

#include "common/base/text.hpp"
#include "kernels/formats/gzip.hpp"
#include "kernels/formats/molecules/elements.hpp"
#include "kernels/formats/molecules/readers/frames.hpp"
#include "kernels/formats/molecules/readers/text_file.hpp"
#include "kernels/formats/molecules/words.hpp"

namespace traygrid::md {
namespace {

// CIF is a list of tags that each have a value, and of loops: several tags, and then their values row by row.
struct Token {
  enum class Kind : std::uint8_t { value, tag, loop, block, end };

  Kind kind = Kind::end;
  std::string text;  // A tag is in lower case, and a value that is unknown is empty.
};

class Tokens {
 public:
  explicit Tokens(TextLines& lines) : lines_(lines) {}

  Token next() {
    for (rest_ = trim(rest_); rest_.empty() || rest_.front() == '#'; rest_ = trim(rest_)) {
      const auto line = lines_.next();
      if (!line) return {};
      rest_ = *line;
      if (rest_.starts_with(';')) return take_paragraph();
    }
    if (rest_.front() == '"' || rest_.front() == '\'') return take_quoted();
    const std::string_view word = take_word(rest_);
    if (word.starts_with('_')) return {Token::Kind::tag, lower_case(word)};
    if (word.size() >= 5 && word[4] == '_') {
      if (lower_case(word) == "loop_") return {Token::Kind::loop};
      if (lower_case(word).starts_with("data_")) return {Token::Kind::block};
    }
    return {Token::Kind::value, std::string(word == "?" || word == "." ? "" : word)};
  }

 private:
  // It stands between two lines that begin with a semicolon. Only its first line is kept.
  Token take_paragraph() {
    Token token{Token::Kind::value, std::string(trim(rest_.substr(1)))};
    do rest_ = need_line(lines_);
    while (!rest_.starts_with(';'));
    rest_.remove_prefix(1);
    return token;
  }

  // A quote ends it only before a blank.
  Token take_quoted() {
    std::size_t end = 1;
    while (end < rest_.size() &&
           (rest_[end] != rest_[0] || (end + 1 < rest_.size() && !is_blank(rest_[end + 1]))))
      ++end;
    Token token{Token::Kind::value, std::string(rest_.substr(1, end - 1))};
    rest_.remove_prefix(std::min(end + 1, rest_.size()));
    return token;
  }

  TextLines& lines_;
  std::string_view rest_;
};

// A number may have its uncertainty in brackets.
std::string_view without_uncertainty(std::string_view word) { return word.substr(0, word.find('(')); }

class MmcifFile {
 public:
  MmcifFile(const Files& files, const std::string& name)
      : structure{.name = name}, lines_(open_unpacked(files, name), name) {
    Tokens tokens(lines_);
    Token token = tokens.next();
    while (token.kind != Token::Kind::end && (token.kind != Token::Kind::block || models.empty())) {
      if (token.kind == Token::Kind::loop) {
        token = read_loop(tokens);
        continue;
      }
      if (token.kind == Token::Kind::tag) items_[token.text] = tokens.next().text;
      token = tokens.next();
    }
    if (models.empty()) {
      throw bad_input(
          "{} has no loop of _atom_site with Cartn_x, Cartn_y and Cartn_z: is it a structure in mmCIF?",
          name);
    }
    structure.positions = models.front();
    read_cell();
  }

  Structure structure;
  std::vector<std::vector<Position>> models;

 private:
  enum Field : std::uint8_t {
    x,
    y,
    z,
    model,
    name,
    residue,
    chain,
    number,
    insertion,
    alternative,
    element,
    occupancy,
    beta,
    record
  };

  // The author's names and numbers are those of the PDB format and of the literature.
  static constexpr std::array field_tags{"cartn_x",
                                         "cartn_y",
                                         "cartn_z",
                                         "pdbx_pdb_model_num",
                                         "auth_atom_id label_atom_id",
                                         "auth_comp_id label_comp_id",
                                         "auth_asym_id label_asym_id",
                                         "auth_seq_id label_seq_id",
                                         "pdbx_pdb_ins_code",
                                         "label_alt_id",
                                         "type_symbol",
                                         "occupancy",
                                         "b_iso_or_equiv",
                                         "group_pdb"};

  // Gives the token after it.
  Token read_loop(Tokens& tokens) {
    std::vector<std::string> tags;
    Token token = tokens.next();
    for (; token.kind == Token::Kind::tag; token = tokens.next()) {
      items_.try_emplace(token.text);
      tags.push_back(token.text);
    }
    for (std::size_t field = 0; field < field_tags.size(); ++field) {
      columns_[field].clear();
      for (const std::string_view tag : split_words(field_tags[field])) {
        const auto found = std::ranges::find(tags, fmt::format("_atom_site.{}", tag));
        if (found != tags.end()) columns_[field].push_back(found - tags.begin());
      }
    }
    for (row_.clear(); token.kind == Token::Kind::value; token = tokens.next()) {
      if (columns_[x].empty()) continue;
      row_.push_back(std::move(token.text));
      if (row_.size() < tags.size()) continue;
      add_atom();
      row_.clear();
    }
    if (!row_.empty())
      throw bad_line(lines_, "the last atom lacks some of its values: is the file truncated?");
    return token;
  }

  std::string_view value(Field field) const {
    for (const std::size_t column : columns_[field]) {
      if (!row_[column].empty()) return row_[column];
    }
    return {};
  }

  void add_atom() {
    const std::size_t index =
        model_indices_.try_emplace(std::string(value(model)), models.size()).first->second;
    models.resize(model_indices_.size());
    if (models[index].size() == most_atoms)
      throw bad_line(lines_, fmt::format("a model may have at most {} atoms", most_atoms));
    const auto figure = [&](Field field) { return without_uncertainty(value(field)); };
    models[index].push_back(read_position(lines_, std::array{figure(x), figure(y), figure(z)}));
    if (index > 0) return;
    const auto letter = [&](Field field) { return value(field).empty() ? ' ' : value(field)[0]; };
    structure.atoms.push_back({.name = std::string(value(name)),
                               .residue_name = std::string(value(residue)),
                               .chain = std::string(value(chain)),
                               .alternative = letter(alternative),
                               .residue_number = leading_number(value(number)).value_or(0),
                               .element = find_element(value(element)),
                               .insertion = letter(insertion),
                               .occupancy = parse<float>(figure(occupancy)).value_or(0),
                               .beta = parse<float>(figure(beta)).value_or(0),
                               .is_hetero = value(record) == "HETATM"});
  }

  void read_cell() {
    const auto item = [&](const char* tag) {
      return parse<double>(without_uncertainty(items_[fmt::format("_cell.{}", tag)])).value_or(0);
    };
    const Vector lengths{item("length_a"), item("length_b"), item("length_c")};
    if (lengths != Vector{1, 1, 1})
      structure.cell =
          Cell::from_shape(lengths, {item("angle_alpha"), item("angle_beta"), item("angle_gamma")});
    const std::string group = replace_all(items_["_symmetry.space_group_name_h-m"], " ", "");
    structure.is_experimental = items_.contains("_exptl.method") || (!group.empty() && group != "P1");
  }

  TextLines lines_;
  std::map<std::string, std::string> items_;  // The tags of loops have no values here.
  std::array<std::vector<std::size_t>, field_tags.size()> columns_;
  std::vector<std::string> row_;
  std::map<std::string, std::size_t> model_indices_;
};

}  // namespace

Structure read_mmcif_structure(const Files& files, const std::string& name) {
  return MmcifFile(files, name).structure;
}

Trajectory index_mmcif(const Files& files, const std::string& name) {
  const MmcifFile file(files, name);
  const std::uint64_t size = files.open(name)->size();
  Trajectory trajectory{.name = name,
                        .format = Format::mmcif,
                        .atoms = static_cast<int>(file.structure.atoms.size()),
                        .header_bytes = size,
                        .unpacking_bytes = 4 * open_unpacked(files, name)->size()};
  for (const std::vector<Position>& model : file.models) {
    require_same_atoms(trajectory, static_cast<int>(model.size()));
    add_frame(trajectory, 0, size, file.structure.cell);
  }
  return trajectory;
}

FrameReader open_mmcif(const Files& files, const std::string& name) {
  const auto file = std::make_shared<const MmcifFile>(files, name);
  return [file](const Frame& frame) {
    return frame.number < file->models.size() ? file->models[frame.number] : std::vector<Position>();
  };
}

}  // namespace traygrid::md
