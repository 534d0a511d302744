#include "kernels/apps/cryoem/particles/particle_table.hpp"

#include <cmath>

#include "common/base/text.hpp"
#include "kernels/formats/file_names.hpp"
#include "kernels/formats/mrc.hpp"

namespace traygrid::cryoem {
namespace {

constexpr std::size_t most_groups = 100'000;
constexpr double largest_number = 1e9;

int read_group_number(const StarReader& reader, std::size_t column) {
  const std::string_view text = reader.row()[column];
  const double number = star_number(text).value_or(-1);
  if (number < 0 || number > largest_number || number != std::floor(number))
    throw reader.error(fmt::format("rlnOpticsGroup is '{}', which is not a group's number", excerpt(text)));
  return static_cast<int>(number);
}

bool is_optics(const StarTable& table) {
  return lower_case(table.block) == "optics" ||
         (table.column("rlnOpticsGroup") && table.column("rlnImagePixelSize"));
}

void read_optics(StarReader& reader, StarLayout& layout) {
  if (layout.optics_line != 0) {
    throw reader.error(
        fmt::format("a second optics table, after that of line {}: join STAR files with "
                    "relion_star_handler --combine",
                    layout.optics_line));
  }
  layout.optics_line = reader.line();
  const std::optional<std::size_t> column = reader.table().column("rlnOpticsGroup");
  while (reader.next_row()) {
    if (layout.groups.size() == most_groups)
      throw reader.error(fmt::format("a file may have at most {} optics groups", most_groups));
    const int number =
        column ? read_group_number(reader, *column) : static_cast<int>(layout.groups.size()) + 1;
    const StarLayout::Group group{{reader.row().begin(), reader.row().end()}, reader.line()};
    if (!layout.groups.emplace(number, group).second)
      throw reader.error(fmt::format("optics group {} is defined twice: renumber one", number));
  }
  if (!layout.groups.empty()) layout.optics = reader.table();
}

}  // namespace

bool is_bare_stack(const Files& files, const std::string& name) {
  return lower_case(extension(name)).starts_with(".mrc") || looks_like_mrc(*files.open(name));
}

StarLayout StarLayout::of(const Files& files, const std::string& name) {
  StarLayout layout;
  std::uint64_t classes_line = 0;
  for (StarReader reader(files, name); reader.next_table();) {
    const StarTable& table = reader.table();
    if (table.column("rlnImageName")) {
      if (layout.particles_line != 0) {
        throw reader.error(
            fmt::format("a second table of particles, after that of line {}: join STAR files "
                        "with relion_star_handler --combine",
                        layout.particles_line));
      }
      layout.particles_line = reader.line();
    } else if (table.column("rlnReferenceImage")) {
      if (classes_line == 0) classes_line = reader.line();
    } else if (is_optics(table)) {
      read_optics(reader, layout);
    } else if (const auto column = table.column("rlnPixelSize"); column && reader.next_row()) {
      layout.model_pixel = star_number(reader.row()[*column]);
    }
  }
  if (layout.particles_line == 0) layout.particles_line = classes_line;
  if (layout.particles_line == 0) {
    throw bad_input(
        "{} has no table with rlnImageName: give a STAR file of extracted particles, such as "
        "particles.star or run_data.star",
        name);
  }
  return layout;
}

ParticleTable::ParticleTable(const Files& files, const std::string& name, const StarLayout& layout)
    : layout_(layout), reader_(files, name) {
  while (reader_.line() != layout.particles_line) {
    if (!reader_.next_table()) throw bad_input("{} changed while it was read: try again", name);
  }
  group_column_ = table().column("rlnOpticsGroup");
  if (!group_column_ && layout.groups.size() > 1)
    throw error("there are several optics groups, but the particles have no rlnOpticsGroup: add that column");
  if (!layout.groups.empty()) group_number_ = layout.groups.begin()->first;
}

Field ParticleTable::field(std::string_view label) const {
  return {label, table().column(label), layout_.optics.column(label)};
}

Field ParticleTable::image_field() const {
  const Field particle = field("rlnImageName");
  return particle ? particle : field("rlnReferenceImage");
}

bool ParticleTable::next_row() {
  if (!reader_.next_row()) return false;
  if (group_column_) group_number_ = read_group_number(reader_, *group_column_);
  if (layout_.groups.empty()) return true;
  const auto found = layout_.groups.find(group_number_);
  if (found == layout_.groups.end())
    throw error(fmt::format("optics group {} is not in the optics table: add it there", group_number_));
  group_ = &found->second;
  return true;
}

std::string_view ParticleTable::text(const Field& field) const {
  return field.in_row ? row()[*field.in_row] : std::string_view(group_->values[field.in_group.value()]);
}

double ParticleTable::number(const Field& field) const {
  const std::optional<double> value = star_number(text(field));
  if (!value) throw error(field, "which is not a number such as -12.5: correct it, or remove the row");
  if (std::abs(*value) > largest_number)
    throw error(field, "which is too large: correct it, or remove the row");
  return *value;
}

Error ParticleTable::error(const Field& field, std::string_view problem) const {
  return reader_.error_at(field.in_row ? reader_.line() : group_->line,
                          fmt::format("{} is '{}', {}", field.label, excerpt(text(field)), problem));
}

}  // namespace traygrid::cryoem
