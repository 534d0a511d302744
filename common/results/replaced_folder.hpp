// The folder replaced-N, to which files move that stand in the way of a job's results.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace traygrid {

// Whether `folder` has a file, folder or link of this name, with no link on the way to it.
bool has_entry(const std::filesystem::path& folder, const std::string& name);

// Within an app's working folder on a share: a file that names the replaced-N which its workers have made.
inline constexpr const char* replaced_note = "notes/replaced";

class ReplacedFolder {
 public:
  // It is made within `folder` when it is first needed, under the first number that is free. With
  // `overwrite`, files are deleted instead.
  ReplacedFolder(std::filesystem::path folder, bool overwrite)
      : folder_(std::move(folder)), overwrite_(overwrite) {}

  // Goes on with one that was made earlier for the same job, if that is still there.
  void resume(const std::string& name);

  // Takes a file, a link or a whole folder away. It keeps its relative path, `name`.
  void take(const std::string& name);
  // Takes a file or link away that stands where `name` needs a folder. A link would lead the results
  // elsewhere, or two of them to one place.
  void clear_way_to(const std::string& name);

  // How many it has taken.
  std::int64_t count() const { return count_; }
  // Such as "replaced-1". There is a second only if one name had to be taken twice.
  const std::vector<std::string>& names() const { return names_; }

 private:
  bool has_room_for(const std::string& name) const;
  void make_next();

  std::filesystem::path folder_;
  bool overwrite_;
  std::vector<std::string> names_;
  std::int64_t count_ = 0;
};

}  // namespace traygrid
