#include "worker/update/memory.hpp"

#include <algorithm>
#include <set>

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "common/protocol/json.hpp"
#include "common/release/installation.hpp"

namespace traygrid::update {
namespace {

namespace fs = std::filesystem;

constexpr const char* refusals_name = "refusals.json";
constexpr std::size_t max_refusals = 20;  // More than a master keeps releases.

void save(const fs::path& file, std::string_view bytes) {
  fs::create_directories(file.parent_path());
  save_private_file(file, bytes);
}

}  // namespace

std::vector<release::Refusal> Memory::refusals() const {
  try {
    auto all = from_json<std::vector<release::Refusal>>(read_file(shelf_.folder / refusals_name));
    std::erase_if(all,
                  [](const auto& each) { return !release::is_newer(each.version, release::own_version()); });
    return all;
  } catch (const Error&) {
    return {};  // There are none, or damage costs each bad release one more try.
  }
}

void Memory::refuse(const release::Refusal& refusal) {
  std::vector<release::Refusal> all = refusals();
  if (std::ranges::count(all, refusal.version, &release::Refusal::version) == 0) {
    log::warn("refusing release {}: {}", refusal.version, refusal.reason);
    if (all.size() >= max_refusals) all.erase(all.begin());
    all.push_back(refusal);
    save(shelf_.folder / refusals_name, to_json(all, json::Layout::indented) + '\n');
  }
  std::vector<std::string> order = shelf_.order();
  if (std::erase(order, refusal.version) > 0) save_order(order);
}

void Memory::yield_to(const std::string& installed_version) {
  std::vector<std::string> order = shelf_.order();
  if (std::erase_if(order, [&](const auto& each) { return !release::is_newer(each, installed_version); }) > 0)
    save_order(order);
}

void Memory::put_first(const std::string& version, const std::string& fallback) {
  fs::remove(shelf_.proof(version));
  save_order(fallback.empty() ? std::vector{version} : std::vector{version, fallback});
}

void Memory::prove(const std::string& version) {
  if (!fs::exists(shelf_.proof(version))) save(shelf_.proof(version), "");
}

void Memory::tidy(const std::vector<std::string>& wanted) {
  if (!fs::exists(shelf_.folder)) return;
  std::set<fs::path> kept{shelf_.order_file(), shelf_.folder / refusals_name};
  for (const auto& versions : {shelf_.order(), wanted}) {
    for (const std::string& version : versions) kept.insert({shelf_.folder / version, shelf_.proof(version)});
  }
  for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(shelf_.folder), {})) {
    std::error_code still_running;  // As an old tray may be, whose files Windows then keeps for a later try.
    if (!kept.contains(entry)) fs::remove_all(entry, still_running);
  }
}

void Memory::save_order(const std::vector<std::string>& order) {
  std::string lines;
  for (const std::string& version : order) lines += version + '\n';
  save(shelf_.order_file(), lines);
}

}  // namespace traygrid::update
