#include "master/store/allotments.hpp"

#include <cmath>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "master/store/names.hpp"

namespace traygrid::store {
namespace {

constexpr double least_weight = 0.01;
constexpr double most_weight = 1000;
constexpr int highest_cap = 1'000'000;

double accept_weight(double weight) {
  if (weight >= least_weight && weight <= most_weight) return weight;
  throw bad_input("a weight must be from {} to {}, not {}; the default is 1", least_weight, most_weight,
                  weight)
      .in_field("weight");
}

std::optional<int> accept_cap(const Value& cap, const char* field, const char* noun) {
  const auto* word = std::get_if<std::string>(&cap);
  if (word != nullptr && lower_case(*word) == none_word) return std::nullopt;
  const auto* number = std::get_if<double>(&cap);
  if (number != nullptr && *number >= 0 && *number <= highest_cap && std::trunc(*number) == *number)
    return static_cast<int>(*number);
  throw bad_input("a cap on {} must be a whole number from 0 to {}, or 'none'", noun, highest_cap)
      .in_field(field);
}

// A slip in its spelling would make a second group, with a share of its own.
std::string accept_group(const std::string& typed, const std::map<std::string, Allotment>& others) {
  if (const std::string tidy = tidy_name(typed); tidy.empty() || lower_case(tidy) == none_word) return "";
  std::string group = accept_name(typed, "group");
  for (const auto& [member, allotment] : others) {
    if (allotment.group == group || !look_alike(allotment.group, group)) continue;
    throw bad_input(
        "'{0}' looks like the group '{1}', which '{2}' is in: write '{1}', or choose another name", group,
        allotment.group, member)
        .in_field("group");
  }
  return group;
}

}  // namespace

std::map<std::string, Allotment> load_allotments(Database& database) {
  return database.query("SELECT name, group_name, weight, max_cores, max_gpus FROM allotments")
      .by_key<std::string>(&Allotment::group, &Allotment::weight, &Allotment::max_cores,
                           &Allotment::max_gpus);
}

Allotment changed_allotment(Database& database, const std::string& name, const UserChange& change) {
  auto others = load_allotments(database);
  Allotment allotment = others[name];
  others.erase(name);
  if (change.group) allotment.group = accept_group(*change.group, others);
  if (change.weight) allotment.weight = accept_weight(*change.weight);
  if (change.max_cores) allotment.max_cores = accept_cap(*change.max_cores, "max_cores", "cores");
  if (change.max_gpus) allotment.max_gpus = accept_cap(*change.max_gpus, "max_gpus", "GPUs");
  return allotment;
}

void save_allotment(Database& database, const std::string& name, const Allotment& allotment) {
  drop_allotment(database, name);
  if (allotment == Allotment()) return;
  database.run("INSERT INTO allotments VALUES (?, ?, ?, ?, ?)", name, allotment.group, allotment.weight,
               allotment.max_cores, allotment.max_gpus);
}

bool drop_allotment(Database& database, const std::string& name) {
  database.run("DELETE FROM allotments WHERE name = ?", name);
  return database.changed_rows() > 0;
}

}  // namespace traygrid::store
