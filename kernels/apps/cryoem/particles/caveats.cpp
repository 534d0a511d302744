#include "kernels/apps/cryoem/particles/caveats.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/base/text.hpp"

namespace traygrid::cryoem {
namespace {

struct Ignored {
  std::string_view label;
  double neutral = 0;  // The value that has no effect.
  std::string_view subject;
};

constexpr double never = NAN;
constexpr std::string_view damping = "all images weigh alike, and the map keeps their mean damping";
constexpr std::string_view helices =
    "helical segments are treated as single particles, without helical symmetry";
constexpr std::string_view tomography = "images from tilt series are treated as independent particles";

constexpr std::array ignored_columns{
    Ignored{"rlnCtfBfactor", 0, damping}, Ignored{"rlnCtfScalefactor", 1, damping},
    Ignored{"rlnHelicalTubeID", never, helices}, Ignored{"rlnTomoName", never, tomography},
    Ignored{"rlnTomoParticleName", never, tomography}};

bool has_effect(std::string_view value, double neutral) { return star_number(value).value_or(0) != neutral; }

}  // namespace

bool is_set(std::string_view flag) {
  const std::string word = lower_case(flag);
  return word == "true" || word == "yes" || has_effect(flag, 0);
}

Caveats::Caveats(const ParticleTable& table) : table_(table) {
  for (const auto& [label, neutral, subject] : ignored_columns) {
    if (const Field field = table.field(label)) ignored_.push_back({field, neutral, subject});
  }
}

void Caveats::check_row(std::vector<std::string>& warnings) {
  const auto applies = [&](const Watch& watch) {
    return has_effect(table_.text(watch.field), watch.neutral);
  };
  for (auto found = std::ranges::find_if(ignored_, applies); found != ignored_.end();
       found = std::ranges::find_if(ignored_, applies)) {
    const std::string_view subject = found->subject;
    warnings.push_back(fmt::format("{} is ignored: {}", found->field.label, subject));
    std::erase_if(ignored_, [&](const Watch& watch) { return watch.subject == subject; });
  }
}

}  // namespace traygrid::cryoem
