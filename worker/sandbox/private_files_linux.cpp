#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <mutex>
#include <thread>

#include "common/os/flush.hpp"
#include "worker/sandbox/layers_linux.hpp"
#include "worker/sandbox/private_files.hpp"

namespace traygrid::sandbox {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using Paths = std::vector<std::string>;

// Each folder in these is a tree of its own, so that a large one does not delay the news of a small one.
constexpr std::array parents_of_trees{"/usr", "/usr/local", "/opt"};
constexpr std::array other_trees{"/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64"};
// Each takes a mount to cover, so a folder that holds more is covered as a whole.
constexpr std::size_t most_in_folder = 256;
constexpr std::size_t most_entries_of_small_tree = 5000;
constexpr int rest_per_search = 100;

enum class Kind { open, folder, closed };

// `name` is within the folder `parent`, or is absolute.
Kind kind_of(int parent, const char* name, struct stat& status) {
  if (::fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || S_ISLNK(status.st_mode))
    return Kind::open;
  const auto may = [&](int what) { return ::faccessat(parent, name, what, 0) == 0; };
  if (S_ISREG(status.st_mode))
    return (status.st_mode & S_IROTH) == 0 && may(R_OK) ? Kind::closed : Kind::open;
  if (!S_ISDIR(status.st_mode)) return Kind::closed;
  if ((status.st_mode & (S_IROTH | S_IXOTH)) == (S_IROTH | S_IXOTH)) return Kind::folder;
  return may(R_OK) || may(X_OK) ? Kind::closed : Kind::open;
}

class Search {
 public:
  explicit Search(std::stop_token stop) : stop_(std::move(stop)) {}

  Paths found;
  std::size_t entries = 0;

  void go_through(const std::string& folder, std::optional<dev_t> device = {}, bool is_remote = false) {
    const std::unique_ptr<DIR, int (*)(DIR*)> list(::opendir(folder.c_str()), ::closedir);
    struct stat status {};
    if (!list || stop_.stop_requested() || ::fstat(::dirfd(list.get()), &status) != 0) return;
    if (device != status.st_dev) is_remote = !is_on_local_disk(folder);
    device = status.st_dev;
    const std::size_t earlier = found.size();
    while (const dirent* entry = ::readdir(list.get())) {
      const std::string_view name = entry->d_name;
      if (name == "." || name == ".." || entry->d_type == DT_LNK) continue;
      ++entries;
      const Kind kind = kind_of(::dirfd(list.get()), entry->d_name, status);
      if (kind == Kind::open) continue;
      const std::string path = folder + '/' + entry->d_name;
      if (kind == Kind::closed) found.push_back(path);
      // A cluster's software on a file server would take hours. We cannot have put anything among it.
      if (kind == Kind::folder &&
          (!is_remote || status.st_uid == ::geteuid() || ::access(path.c_str(), W_OK) == 0))
        go_through(path, device, is_remote);
    }
    if (found.size() - earlier <= most_in_folder) return;
    found.resize(earlier);
    found.push_back(folder);
  }

 private:
  std::stop_token stop_;
};

struct Findings {
  Paths paths;
  bool is_large = false;
  Clock::time_point due;
};

Findings search(const std::string& tree, const std::stop_token& stop = {}) {
  const auto start = Clock::now();
  Search search(stop);
  search.go_through(tree);
  return {std::move(search.found), search.entries > most_entries_of_small_tree,
          Clock::now() + rest_per_search * (Clock::now() - start)};
}

// Adds what is private among the trees themselves, and among the files beside them, to `found`.
Paths list_trees(Paths& found) {
  std::error_code absent;
  std::vector<fs::path> parents;
  parents.reserve(parents_of_trees.size());
  for (const char* parent : parents_of_trees) parents.push_back(fs::canonical(parent, absent));
  std::vector<fs::path> tops(other_trees.begin(), other_trees.end());
  for (const fs::path& parent : parents) {
    for (const fs::directory_entry& entry : fs::directory_iterator(parent, absent)) tops.push_back(entry);
  }
  Paths trees;
  for (const fs::path& top : tops) {
    struct stat status {};
    const Kind kind = kind_of(AT_FDCWD, top.c_str(), status);
    if (kind == Kind::closed) found.push_back(top);
    if (kind == Kind::folder && std::ranges::count(parents, top) == 0) trees.push_back(top);
  }
  return trees;
}

class Index {
 public:
  Paths all() {
    Paths found;
    Paths overdue;
    const std::scoped_lock lock(mutex_);
    for (const std::string& tree : list_trees(found)) {
      Findings& known = trees_[tree];
      if (Clock::now() >= known.due) {
        if (known.is_large)
          overdue.push_back(tree);
        else
          known = search(tree);
      }
      found.insert(found.end(), known.paths.begin(), known.paths.end());
    }
    if (!overdue.empty() && !is_searching_) {
      background_ =
          std::jthread([this, overdue](const std::stop_token& stop) { search_again(overdue, stop); });
      is_searching_ = true;
    }
    return found;
  }

 private:
  void search_again(const Paths& trees, const std::stop_token& stop) {
    for (const std::string& tree : trees) {
      Findings findings = search(tree, stop);
      if (stop.stop_requested()) return;
      const std::scoped_lock lock(mutex_);
      trees_[tree] = std::move(findings);
    }
    const std::scoped_lock lock(mutex_);
    is_searching_ = false;
  }

  std::mutex mutex_;
  std::map<std::string, Findings> trees_;
  bool is_searching_ = false;
  std::jthread background_;
};

}  // namespace

Paths private_system_files() {
  static Index index;
  return index.all();
}

}  // namespace traygrid::sandbox
