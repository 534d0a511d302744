#include "kernels/apps/cryoem/particles/optics_table.hpp"

#include <algorithm>
#include <set>

#include "kernels/apps/cryoem/particles/row_draft.hpp"

namespace traygrid::cryoem {
namespace {

// RELION refuses a table without these.
std::vector<std::pair<std::string_view, double>> needed_values(const Box& box) {
  const Microscopy usual;
  return {{"rlnVoltage", usual.kilovolts},
          {"rlnSphericalAberration", usual.spherical_aberration_mm},
          {"rlnAmplitudeContrast", usual.amplitude_contrast},
          {"rlnImagePixelSize", box.pixel_angstroms},
          {"rlnImageSize", box.size},
          {"rlnImageDimensionality", 2}};
}

std::vector<std::string> values_of(const Box& box) {
  return {fmt::format("{:.6g}", box.pixel_angstroms), std::to_string(box.size)};
}

// There are none if all are the dataset's.
std::vector<Box> boxes_by_row(const Dataset& dataset) {
  const auto is_resampled = [&](const Particle& particle) {
    return particle.pixel_ratio != 1 || dataset.stored_box(particle).size != dataset.box.size;
  };
  std::vector<Box> boxes;
  if (std::ranges::none_of(dataset.particles, is_resampled)) return boxes;
  for (const Particle* particle : by_row(dataset.particles))
    boxes.push_back(particle != nullptr ? dataset.stored_box(*particle) : dataset.box);
  return boxes;
}

}  // namespace

OpticsTable::OpticsTable(const Files& files, const std::string& name, const StarLayout& layout,
                         const Dataset& dataset) {
  boxes_ = boxes_by_row(dataset);
  ParticleTable particles(files, name, layout);
  for (const char* label :
       {"rlnVoltage", "rlnSphericalAberration", "rlnAmplitudeContrast", "rlnBeamTiltX", "rlnBeamTiltY",
        "rlnOddZernike", "rlnEvenZernike", "rlnMagMat00", "rlnMagMat01", "rlnMagMat10", "rlnMagMat11"}) {
    if (const Field field = particles.field(label); field.in_row) row_fields_.push_back(field);
  }
  if (row_fields_.empty() && boxes_.empty() && !layout.groups.empty()) {
    for (const auto& [number, group] : layout.groups) numbers_.emplace(Key{number, {}}, number);
    return;
  }
  for (std::size_t row = 0; particles.next_row(); ++row) numbers_.try_emplace(key_of(particles, row));

  // A group keeps its number. If its rows differ, the others get new ones. Those in the dataset's box come
  // first, so that the file is read in that box again.
  int highest = numbers_.empty() ? 0 : numbers_.rbegin()->first.first;
  std::set<int> taken;
  const std::vector<std::string> usual = values_of(dataset.box);
  for (const bool is_usual : {true, false}) {
    for (auto& [key, number] : numbers_) {
      if (is_usual == (boxes_.empty() || std::ranges::equal(std::span(key.second).last(usual.size()), usual)))
        number = taken.insert(key.first).second ? key.first : ++highest;
    }
  }
}

OpticsTable::Key OpticsTable::key_of(const ParticleTable& particles, std::size_t row) const {
  Key key{particles.group_number(), {}};
  for (const Field& field : row_fields_) {
    const std::string_view text = particles.text(field);
    key.second.push_back(text.starts_with('[') ? std::string(text)
                                               : fmt::format("{}", star_number(text).value_or(0)));
  }
  if (!boxes_.empty())
    std::ranges::copy(values_of(boxes_[std::min(row, boxes_.size() - 1)]), std::back_inserter(key.second));
  return key;
}

void OpticsTable::write(StarWriter& writer, const StarLayout& layout, const Box& box) const {
  RowDraft draft("optics", layout.optics.labels);
  const std::size_t number_column = draft.column("rlnOpticsGroup");
  const std::size_t name_column = draft.column("rlnOpticsGroupName");
  std::map<std::size_t, std::string> fillings;
  for (const auto& [label, value] : needed_values(box)) {
    if (!layout.optics.column(label)) fillings[draft.column(label)] = fmt::format("{:.7g}", value);
  }
  for (const Field& field : row_fields_) draft.column(field.label);

  std::map<int, const Key*> keys;
  for (const auto& [key, number] : numbers_) keys[number] = &key;
  const std::vector<std::string> no_values;
  writer.begin_table(draft.table());
  for (const auto& [number, key] : keys) {
    draft.start(layout.groups.empty() ? no_values : layout.groups.at(key->first).values);
    draft.set(number_column, std::to_string(number));
    if (draft.row()[name_column].empty() || number != key->first)
      draft.set(name_column, fmt::format("opticsGroup{}", number));
    for (const auto& [column, value] : fillings) draft.set(column, value);
    for (std::size_t i = 0; i < row_fields_.size(); ++i)
      draft.set(draft.column(row_fields_[i].label), key->second[i]);
    if (!boxes_.empty()) {
      draft.set(draft.column("rlnImagePixelSize"), key->second.at(row_fields_.size()));
      draft.set(draft.column("rlnImageSize"), key->second.back());
    }
    writer.write_row(draft.row());
  }
}

}  // namespace traygrid::cryoem
