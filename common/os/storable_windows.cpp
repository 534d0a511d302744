#include <algorithm>
#include <map>

#include "common/base/error.hpp"
#include "common/os/api_windows.hpp"
#include "common/os/storable.hpp"
#include "common/text/windows_devices.hpp"

namespace traygrid {
namespace {

void check_component(std::string_view component, std::string_view name) {
  const auto refusal = [&](const std::string& reason) {
    return bad_input("Windows cannot store a file as '{}', for {}: rename it, or use Linux", name, reason);
  };
  if (const auto at = component.find_first_of(R"(<>:"\|?*)"); at != std::string_view::npos)
    throw refusal(fmt::format("no name may hold '{}'", component[at]));
  if (component.ends_with('.') || component.ends_with(' '))
    throw refusal("no name may end in a point or a space");
  if (names_windows_device(component)) throw refusal(fmt::format("'{}' names a device", component));
}

struct WhateverTheCase {
  bool operator()(const std::wstring& one, const std::wstring& other) const {
    return ::CompareStringOrdinal(one.c_str(), -1, other.c_str(), -1, TRUE) == CSTR_LESS_THAN;
  }
};

}  // namespace

void check_storable(std::span<const File> files) {
  std::map<std::wstring, std::string_view, WhateverTheCase> spellings;  // Of each file and each folder.
  for (const File& file : files) {
    check_file_name(file.name);
    const std::string_view name = file.name;
    for (std::size_t start = 0, end = 0; start < name.size(); start = end + 1) {
      end = std::min(name.find('/', start), name.size());
      check_component(name.substr(start, end - start), name);
      const std::string_view path = name.substr(0, end);
      if (const auto other = spellings.emplace(widen(path), path).first->second; other != path) {
        throw bad_input(
            "Windows cannot store both '{}' and '{}', which differ only in case: rename one, or use Linux",
            other, path);
      }
    }
  }
}

}  // namespace traygrid
