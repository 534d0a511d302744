#include "worker/hardware/proc_linux.hpp"

#include <cstdlib>
#include <fstream>

#include "common/os/spawn_linux.hpp"

namespace traygrid::proc {

namespace fs = std::filesystem;

fs::path folder_of(int process) { return fs::path("/proc") / std::to_string(process); }

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code gone;
  for (fs::directory_iterator entry(folder, gone), end; !gone && entry != end; entry.increment(gone))
    entries.push_back(entry->path());
  return entries;
}

std::map<std::string, std::uint64_t> numbers_in(const fs::path& file, int base) {
  std::map<std::string, std::uint64_t> numbers;
  std::ifstream lines(file);
  for (std::string name, value; std::getline(lines, name, ':') && std::getline(lines, value);)
    numbers.emplace(name, std::strtoull(value.c_str(), nullptr, base));
  return numbers;
}

std::string stat_after_name(int process) {
  std::string line;
  std::getline(std::ifstream(folder_of(process) / "stat"), line, '\0');
  return line.substr(line.rfind(')') + 1);
}

// Not every kernel lists children, and going through all processes takes far longer.
std::vector<int> process_tree(int root) {
  static const bool lists_children = fs::exists("/proc/thread-self/children");
  const auto all = lists_children ? std::multimap<pid_t, pid_t>() : processes_by_parent();

  std::vector<int> tree{root};
  for (std::size_t i = 0; i < tree.size(); ++i) {
    for (const fs::path& thread : entries_of(folder_of(tree[i]) / "task")) {
      std::ifstream children(thread / "children");
      for (int child = 0; children >> child;) tree.push_back(child);
    }
    for (auto [child, end] = all.equal_range(tree[i]); child != end; ++child) tree.push_back(child->second);
  }
  return tree;
}

}  // namespace traygrid::proc
