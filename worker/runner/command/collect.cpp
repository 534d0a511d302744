#include "worker/runner/command/collect.hpp"

#include <vector>

#include "common/os/disk.hpp"
#include "common/os/entries.hpp"
#include "common/os/file_times.hpp"
#include "common/os/name_pattern.hpp"
#include "common/protocol/json.hpp"
#include "common/protocol/work.hpp"
#include "common/text/quantities.hpp"
#include "kernels/host/local_files.hpp"
#include "worker/runner/core/grid_files.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_collected_files = 50'000;
constexpr std::size_t max_skipped_names = 100;
// No file within a folder of a longer name could be brought back.
constexpr std::size_t max_folder_name_bytes = 2048;
// The rest of a result is its error and the parts of its streams.
constexpr std::size_t max_list_bytes = max_result_bytes - (256 << 10);

void check_count(std::size_t files) {
  if (files <= max_collected_files) return;
  throw TooManyFiles(bad_input("more than {} files match, which is the limit, so put them in an archive",
                               max_collected_files));
}

void check_list_size(std::size_t bytes) {
  if (bytes <= max_list_bytes) return;
  throw TooManyFiles(
      bad_input("the list of its files is longer than the limit of {}, so put them in an archive",
                format_size(max_result_bytes)));
}

// A folder's name is empty for the root, and otherwise ends in a slash. Only one folder is open at a time.
class Search {
 public:
  Search(fs::path root, Matches& matches) : root_(std::move(root)), matches_(matches) {}

  bool has_found() const { return found_ > 0; }

  void descend(const std::string& folder, std::span<const std::string> pattern) {
    if (pattern.empty() || (pattern.size() == 1 && pattern.front() == "**")) return take_folder(folder);
    const bool any_depth = pattern.front() == "**";
    if (any_depth) descend(folder, pattern.subspan(1));
    const auto rest = pattern.subspan(any_depth ? 0 : 1);
    std::vector<std::string> subfolders;
    for (const fs::directory_entry& entry : list(folder)) {
      const std::string name = entry.path().filename().string();
      if (!name_matches(pattern.front(), name)) continue;
      if (is_real_folder(entry)) {
        subfolders.push_back(name);
      } else if (rest.empty()) {
        take_file(entry, folder + name);
      }
    }
    for (const std::string& name : subfolders) descend(folder + name + '/', rest);
  }

 private:
  static bool is_real_folder(const fs::directory_entry& entry) {
    return !is_link(entry) && entry.is_directory();
  }

  fs::directory_iterator list(const std::string& folder) const {
    if (folder.size() > max_folder_name_bytes) {
      throw bad_input("the folders under {} are nested so deep that their paths exceed {} bytes",
                      folder.substr(0, folder.find('/')), max_folder_name_bytes);
    }
    return fs::directory_iterator(root_ / folder);
  }

  void take_folder(const std::string& folder) {
    const std::size_t found_before = found_;
    std::vector<std::string> subfolders;
    for (const fs::directory_entry& entry : list(folder)) {
      const std::string name = entry.path().filename().string();
      is_real_folder(entry) ? subfolders.push_back(name) : take_file(entry, folder + name);
      check_count(subfolders.size());
    }
    for (const std::string& name : subfolders) take_folder(folder + name + '/');
    if (found_ == found_before && !folder.empty()) add(folder);
  }

  void take_file(const fs::directory_entry& entry, const std::string& name) {
    std::error_code broken_link;
    if (entry.is_regular_file(broken_link) && (!is_link(entry) || lies_within(entry, {&root_, 1})))
      return add(name);
    if (matches_.skipped.size() < max_skipped_names) matches_.skipped.insert(name);
    matches_.has_skipped_more |= !matches_.skipped.contains(name);
  }

  void add(const std::string& name) {
    ++found_;
    if (matches_.names.insert(name).second) matches_.name_bytes += name.size();
    check_count(matches_.names.size());
    check_list_size(matches_.name_bytes);
  }

  fs::path root_;
  Matches& matches_;
  std::size_t found_ = 0;
};

}  // namespace

bool find_matches(const fs::path& folder, std::string_view pattern, Matches& matches) {
  std::vector<std::string> components;
  for (const fs::path& component : fs::path(pattern)) {
    const bool repeated = component == "**" && !components.empty() && components.back() == "**";
    if (!component.empty() && component != "." && !repeated) components.push_back(component.string());
  }
  if (is_link(folder) || !fs::is_directory(folder)) return false;
  Search search(folder, matches);
  search.descend("", components);
  return search.has_found();
}

std::vector<File> collect_files(const fs::path& folder, const std::set<std::string>& names,
                                ResultWriter& writer) {
  for (const std::string& name : names) check_file_name(name);
  std::vector<File> files;
  std::size_t list_bytes = 0;
  for (const std::string& name : names) {
    const fs::path path = folder / name;
    File file{.name = name, .modified_us = modified_us_of(path)};
    if (!file.is_folder()) {
      append_all(*open_local_file(path), name, writer);
      file.parts = writer.finish(name).parts;
      file.executable = is_executable(path);
    }
    list_bytes += to_json(file).size() + 1;
    check_list_size(list_bytes);
    files.push_back(std::move(file));
  }
  return files;
}

// Brackets serve on Windows too, where a backslash parts folders, and two are as good as one.
std::string literal_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    const bool is_wildcard = c == '*' || c == '?' || c == '[';
    pattern += is_wildcard ? std::string{'[', c, ']'} : std::string(c == '\\' ? 2 : 1, c);
  }
  return pattern;
}

}  // namespace traygrid::runner
