// One folder is open at a time, and every call is relative to it. So neither the length of a path nor the
// number of open files bounds the depth.
#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <vector>

#include "common/os/spawn_linux.hpp"
#include "common/os/tree.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

constexpr int folder_flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

class Removal {
 public:
  // Returns the first error.
  std::error_code run(const fs::path& folder, const std::set<std::string>& kept) {
    if (!enter(AT_FDCWD, folder.c_str())) return error_;
    sweep(kept);
    while (levels_.size() > 1 || !levels_.back().full_folders.empty()) {
      std::vector<std::string>& folders = levels_.back().full_folders;
      if (folders.empty()) {
        if (!leave()) break;
      } else if (enter(here_.get(), folders.back().c_str())) {
        sweep({});
      } else {
        folders.pop_back();
      }
    }
    return error_;
  }

 private:
  // A folder on the way from the top to `here_`.
  struct Level {
    dev_t device;
    ino_t inode;
    std::vector<std::string> full_folders;  // The last of them is the next level.
  };

  bool fail() {
    if (!error_ && errno != ENOENT) error_.assign(errno, std::generic_category());
    return false;
  }

  bool enter(int parent, const char* name) {
    Descriptor folder(::openat(parent, name, folder_flags));
    if (folder.get() < 0 && errno == EACCES && ::fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) == 0)
      folder = Descriptor(::openat(parent, name, folder_flags));
    struct stat status {};
    if (folder.get() < 0 || ::fstat(folder.get(), &status) != 0) return fail();
    if ((status.st_mode & S_IRWXU) != S_IRWXU && ::fchmod(folder.get(), status.st_mode | S_IRWXU) != 0)
      return fail();
    here_ = std::move(folder);
    levels_.push_back({status.st_dev, status.st_ino, {}});
    return true;
  }

  // Goes up, and removes the folder that it has left. If that was moved meanwhile, ".." is a stranger.
  bool leave() {
    levels_.pop_back();
    Level& above = levels_.back();
    here_ = Descriptor(::openat(here_.get(), "..", folder_flags));
    struct stat status {};
    if (here_.get() < 0 || ::fstat(here_.get(), &status) != 0) return fail();
    if (status.st_dev != above.device || status.st_ino != above.inode) {
      errno = ESTALE;
      return fail();
    }
    if (::unlinkat(here_.get(), above.full_folders.back().c_str(), AT_REMOVEDIR) != 0) fail();
    above.full_folders.pop_back();
    return true;
  }

  // Removes all but the folders that hold something. A mount point answers EBUSY, and so is not among those.
  void sweep(const std::set<std::string>& kept) {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(::fdopendir(::openat(here_.get(), ".", folder_flags)),
                                                      ::closedir);
    if (!listing) return void(fail());
    while (const dirent* entry = ::readdir(listing.get())) {
      std::string name = entry->d_name;
      if (name == "." || name == ".." || kept.contains(name)) continue;
      if (::unlinkat(here_.get(), name.c_str(), 0) == 0) continue;
      if (errno == EISDIR && ::unlinkat(here_.get(), name.c_str(), AT_REMOVEDIR) == 0) continue;
      if (errno == ENOTEMPTY || errno == EEXIST) {
        levels_.back().full_folders.push_back(std::move(name));
      } else {
        fail();
      }
    }
  }

  Descriptor here_;
  std::vector<Level> levels_;
  std::error_code error_;
};

}  // namespace

const bool folders_have_stamps = true;

void remove_contents(const fs::path& folder, const std::set<std::string>& kept) {
  if (const std::error_code error = Removal().run(folder, kept))
    throw fs::filesystem_error("cannot empty", folder, error);
}

// Access lists are among the extended attributes.
std::string attributes_of(const fs::path& folder) {
  struct stat status {};
  if (::lstat(folder.c_str(), &status) != 0) return {};
  std::array<char, 1024> names;
  const ssize_t count = ::llistxattr(folder.c_str(), names.data(), names.size());
  return fmt::format("{}:{:o}:{}:{}:{}", status.st_ino, status.st_mode, status.st_gid, count,
                     std::string_view(names.data(), count < 0 ? 0 : count));
}

}  // namespace traygrid
