#include "worker/runner/collect.hpp"

#include <vector>

#include "common/base/error.hpp"
#include "common/os/disk.hpp"
#include "common/os/entries.hpp"
#include "kernels/local_files.hpp"
#include "worker/runner/grid_files.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_collected_files = 50'000;

bool is_real_folder(const fs::directory_entry& entry) { return !is_link(entry) && entry.is_directory(); }

class Search {
 public:
  explicit Search(fs::path root) : root_(std::move(root)) {}

  Matches matches;

  void descend(const fs::directory_entry& entry, std::span<const std::string> pattern) {
    if (pattern.empty()) return take(entry);
    if (!is_real_folder(entry)) return;
    const bool any_depth = pattern.front() == "**";
    if (any_depth) descend(entry, pattern.subspan(1));
    for (const fs::directory_entry& child : fs::directory_iterator(entry)) {
      if (name_matches(pattern.front(), child.path().filename().string()))
        descend(child, pattern.subspan(any_depth ? 0 : 1));
    }
  }

 private:
  void take(const fs::directory_entry& entry) {
    if (is_real_folder(entry)) {
      for (const fs::directory_entry& child : fs::directory_iterator(entry)) take(child);
      return;
    }
    std::error_code broken_link;
    const bool ours =
        entry.is_regular_file(broken_link) && (!is_link(entry) || lies_within(entry, {&root_, 1}));
    (ours ? matches.files : matches.skipped).insert(entry.path().lexically_relative(root_).generic_string());
  }

  fs::path root_;
};

}  // namespace

Matches find_matches(const fs::path& folder, std::string_view pattern) {
  std::vector<std::string> components;
  for (const fs::path& component : fs::path(pattern)) {
    const bool repeated = component == "**" && !components.empty() && components.back() == "**";
    if (!component.empty() && component != "." && !repeated) components.push_back(component.string());
  }
  Search search(folder);
  search.descend(fs::directory_entry(folder), components);
  return std::move(search.matches);
}

std::vector<File> collect_files(const fs::path& folder, const std::set<std::string>& names,
                                ResultWriter& writer) {
  if (names.size() > max_collected_files) {
    throw bad_input("{} files match; the limit is {}, so put them in an archive", names.size(),
                    max_collected_files);
  }
  std::vector<File> files;
  for (const std::string& name : names) {
    check_file_name(name);
    append_all(*open_local_file(folder / name), name, writer);
    files.emplace_back(writer.finish(name)).executable = is_executable(folder / name);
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
