#include "master/store/postgres/bulk.hpp"

#include "master/store/postgres/dialect.hpp"

namespace traygrid::store::postgres {

void Bulk::add(const std::string& sql, const Target& target, Parameters parameters) {
  for (const auto& [type, value] : parameters) bytes_ += value ? value->size() : 0;
  Place& place = latest_[target];
  if (place.batch.sql == &sql && target.effect == Target::Effect::sets) {
    batches_[place.batch][place.run] = std::move(parameters);
    return;
  }
  place.batch = {place.batch.wave + 1, &sql};
  std::vector<Parameters>& runs = batches_[place.batch];
  place.run = runs.size();
  runs.push_back(std::move(parameters));
}

void Bulk::send(Wire& wire) {
  if (batches_.empty()) return;
  for (const auto& [batch, runs] : batches_) {
    if (runs.size() == 1) {
      wire.send(translate(*batch.sql), runs.front());
      continue;
    }
    Parameters arrays;
    for (std::size_t place = 0; place < runs.front().size(); ++place)
      arrays.push_back(array_parameter(runs, place));
    wire.send(translate_for_bulk(*batch.sql, arrays.size()), arrays);
  }
  clear();
}

void Bulk::clear() {
  batches_.clear();
  latest_.clear();
  bytes_ = 0;
}

std::size_t Bulk::ByRow::operator()(const Target& target) const {
  constexpr std::size_t odd_factor = 1'000'003;
  std::size_t hash = target.table.size();
  for (const std::int64_t part : target.key) hash = hash * odd_factor + static_cast<std::size_t>(part);
  return hash;
}

bool Bulk::ByRow::operator()(const Target& one, const Target& other) const {
  return one.key == other.key && one.table == other.table;
}

}  // namespace traygrid::store::postgres
