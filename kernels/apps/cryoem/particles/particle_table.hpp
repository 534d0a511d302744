// The particles of a STAR file, row by row, each joined with its optics group.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/formats/star.hpp"

namespace traygrid::cryoem {

// Whether the file is an MRC stack, or is meant to be one, rather than a STAR file.
bool is_bare_stack(const Files& files, const std::string& name);

// Where the two tables stand in a file, and all of the optics table.
struct StarLayout {
  struct Group {
    std::vector<std::string> values;
    std::uint64_t line = 0;
  };

  std::uint64_t particles_line = 0;
  std::uint64_t optics_line = 0;  // 0 if there is no such table.
  StarTable optics;
  std::map<int, Group> groups;        // By rlnOpticsGroup.
  std::optional<double> model_pixel;  // In Å: the rlnPixelSize of a model.star.

  // Throws bad_input unless just one table lists images.
  static StarLayout of(const Files& files, const std::string& name);
};

// A label, and where its values are found. The row's own come first.
struct Field {
  std::string_view label;
  std::optional<std::size_t> in_row;
  std::optional<std::size_t> in_group;

  explicit operator bool() const { return in_row || in_group; }
};

// Errors are bad_input, and name the line that holds the value.
class ParticleTable {
 public:
  ParticleTable(const Files& files, const std::string& name, const StarLayout& layout);

  const StarTable& table() const { return reader_.table(); }
  Field field(std::string_view label) const;
  // rlnImageName, or the rlnReferenceImage of class averages.
  Field image_field() const;

  bool next_row();
  std::span<const std::string_view> row() const { return reader_.row(); }
  int group_number() const { return group_number_; }

  // These two are for a field that the file has.
  std::string_view text(const Field& field) const;
  double number(const Field& field) const;
  double number_or(const Field& field, double otherwise) const { return field ? number(field) : otherwise; }

  Error error(std::string_view problem) const { return reader_.error(problem); }
  // "LABEL is VALUE, " and then the `problem`.
  Error error(const Field& field, std::string_view problem) const;

 private:
  const StarLayout& layout_;
  StarReader reader_;
  std::optional<std::size_t> group_column_;
  int group_number_ = 1;
  const StarLayout::Group* group_ = nullptr;
};

}  // namespace traygrid::cryoem
