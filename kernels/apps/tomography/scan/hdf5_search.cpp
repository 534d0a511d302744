#include "kernels/apps/tomography/scan/hdf5_search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/file_names.hpp"

namespace traygrid::fbp {
namespace {

using Entry = Hdf5File::Entry;
using Entries = std::vector<Entry>;
using Words = std::initializer_list<const char*>;
using Units = std::map<std::string, double>;

bool mentions(const std::string& text, Words words) {
  return std::ranges::any_of(
      words, [&](const char* word) { return lower_case(text).find(word) != std::string::npos; });
}

// A dataset that is just called "data" has the role that its group's name says.
Role role_of(const std::string& path) {
  const std::string name = base_name(base_name(path) == "data" ? path.substr(0, path.rfind('/')) : path);
  if (mentions(name, {"dark"})) return Role::dark;
  return mentions(name, {"flat", "white", "bright"}) ? Role::flat : Role::unknown;
}

// Those of three dimensions or, failing them, of two.
Entries stacks_of(Entries entries, Role role) {
  std::erase_if(entries, [&](const Entry& entry) {
    return entry.sizes.size() < 2 || entry.sizes.size() > 3 || std::ranges::min(entry.sizes) < 1 ||
           entry.sizes.back() < 2 || role_of(entry.path) != role;
  });
  const auto is_stack = [](const Entry& entry) { return entry.sizes.size() == 3; };
  if (std::ranges::any_of(entries, is_stack)) std::erase_if(entries, std::not_fn(is_stack));
  return entries;
}

// The one that shares the most groups with `path`; nothing if several do so alike.
std::optional<std::string> nearest(Entries entries, const std::string& path) {
  if (entries.empty()) return std::nullopt;
  const auto shared_groups = [&](const Entry& entry) {
    return std::count(path.begin(), std::ranges::mismatch(path, entry.path).in1, '/');
  };
  const auto most = shared_groups(std::ranges::max(entries, {}, shared_groups));
  std::erase_if(entries, [&](const Entry& entry) { return shared_groups(entry) < most; });
  return entries.size() == 1 ? std::optional(entries[0].path) : std::nullopt;
}

// A list with a value for each frame, under the first of `names` that any has in its own. In a file that is
// being written, it may be ahead of the frames or behind them.
std::optional<std::string> list_for(const Entries& entries, const Entry& frames, Words names) {
  for (const char* name : names) {
    Entries lists;
    std::ranges::copy_if(entries, std::back_inserter(lists), [&](const Entry& entry) {
      const bool fits = entry.sizes == std::vector{frames.sizes.at(0)} ||
                        (entry.is_growing && entry.sizes.size() == 1 && entry.sizes[0] > 1);
      return fits && mentions(base_name(entry.path), {name});
    });
    if (!lists.empty()) return nearest(lists, frames.path);
  }
  return std::nullopt;
}

ScanPaths paths_around(const Entries& entries, const Entry& frames) {
  const auto fields = [&](Role role) {
    Entries stacks = stacks_of(entries, role);
    std::erase_if(stacks, [&](const Entry& entry) {
      return entry.path == frames.path || entry.sizes.back() != frames.sizes.back();
    });
    return nearest(stacks, frames.path);
  };
  return {frames.path, fields(Role::flat), fields(Role::dark),
          list_for(entries, frames, {"image_key_control", "image_key"}),
          list_for(entries, frames, {"rotation_angle", "theta", "angle", "omega", "rot"})};
}

// Beamlines leave placeholders here, such as text or -1, and those count as absent.
double read_quantity(const Hdf5File& file, const std::string& path, const Units& units) try {
  if (!file.has(path)) return 0;
  std::string label = lower_case(trim(file.text_attribute(path, "units")));
  if (label.ends_with('s')) label.pop_back();
  const auto unit = units.find(replace_all(label, "metre", "meter"));
  if (unit == units.end()) return 0;
  const std::vector<double> values = file.numbers(path);
  return !values.empty() && std::isnormal(values[0]) && values[0] > 0 ? values[0] * unit->second : 0;
} catch (const Error& error) {
  if (error.retry_can_help()) throw;
  return 0;
}

}  // namespace

ScanPaths search_group(const Hdf5File& file, const std::string& name, const std::string& group) {
  const Entries entries = file.datasets(group);
  Entries stacks = stacks_of(entries, Role::unknown);
  if (stacks.size() == 1) return paths_around(entries, stacks[0]);
  if (stacks.empty()) {
    return {.flats = nearest(stacks_of(entries, Role::flat), group),
            .darks = nearest(stacks_of(entries, Role::dark), group)};
  }
  constexpr std::size_t most_listed = 8;
  std::vector<std::string> listed;
  for (const Entry& stack : std::span(stacks).first(std::min(stacks.size(), most_listed)))
    listed.push_back(fmt::format("{} ({})", stack.path, fmt::join(stack.sizes, " x ")));
  throw bad_input("{} holds {} stacks of images, such as {}: name one, as in {}:{}", name, stacks.size(),
                  fmt::join(listed, ", "), name, stacks[0].path);
}

ScanPaths search_around(const Hdf5File& file, const std::string& frames) {
  const std::vector<std::int64_t> sizes = file.sizes(frames);
  return sizes.empty() ? ScanPaths{frames} : paths_around(file.datasets("/"), {frames, sizes});
}

Setting read_setting(const Hdf5File& file, const std::string& frames) {
  static const Units in_um{{"m", 1e6},          {"meter", 1e6},    {"cm", 1e4},  {"mm", 1e3},
                           {"millimeter", 1e3}, {"um", 1},         {"µm", 1},    {"μm", 1},
                           {"micron", 1},       {"micrometer", 1}, {"nm", 1e-3}, {"nanometer", 1e-3},
                           {"angstrom", 1e-4}};
  static const Units in_kev{{"kev", 1}, {"ev", 1e-3}, {"j", 6.241509074e15}};
  // Each place is tried in the group of the frames, and then in each group above it.
  const auto find = [&](Words places, const Units& units) {
    for (const char* place : places) {
      for (std::string group = frames; !group.empty();) {
        group.resize(group.rfind('/'));
        if (const double value = read_quantity(file, group + place, units); value > 0) return value;
      }
    }
    return 0.0;
  };
  return {.pixel_um = find({"/sample/x_pixel_size", "/instrument/detector/x_pixel_size",
                            "/measurement/instrument/detector/actual_pixel_size_x",
                            "/measurement/instrument/objective/resolution",
                            "/measurement/instrument/detection_system/objective/resolution"},
                           in_um),
          .distance_mm = find({"/sample/propagation_distance", "/instrument/detector/distance",
                               "/measurement/instrument/sample/detector_distance"},
                              in_um) /
                         1e3,
          .energy_kev = find(
              {"/instrument/beam/incident_energy", "/beam/incident_energy", "/sample/beam/incident_energy",
               "/instrument/monochromator/energy", "/measurement/instrument/monochromator/energy"},
              in_kev)};
}

}  // namespace traygrid::fbp
