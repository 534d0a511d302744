// Finds the stacks that a STAR file names. The search goes by names alone and never asks where a link leads,
// so it ends at the same file on the submitter's disk and among a job's uploaded files.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/kit/files.hpp"

namespace traygrid::cryoem {

// "000012@a/b.mrcs", or a lone "a/b.mrc". RELION lets either end in a format, such as ":mrcs".
struct ImageName {
  std::string_view number;  // Digits; empty for a lone file.
  std::string_view path;
  std::string_view format;  // With its colon; mostly empty.

  static ImageName of(std::string_view text);
};

struct FoundStack {
  std::string name;        // As `Files` takes it.
  std::string identity;    // The same for all spellings of the name.
  std::string path;        // What leads to it from the submitter's working folder.
  bool has_moved = false;  // Only the end of its path matched.
};

class StackFinder {
 public:
  StackFinder(const Files& files, const std::string& star_name);

  // An absolute path is tried as it is. Any other is tried beside the STAR file, from the working folder, and
  // from each folder above the STAR file. Last come its endings beside the STAR file, down to the base name.
  std::optional<FoundStack> find(const std::string& path) const;

 private:
  struct Folder {
    std::string prefix;  // Of a name in it.
    std::string full_prefix;
  };

  std::optional<FoundStack> find_in(const Folder& folder, const std::string& ending,
                                    const std::string& path) const;

  const Files& files_;
  std::string working_prefix_;   // Empty if unknown.
  std::vector<Folder> folders_;  // The STAR file's comes first.
};

}  // namespace traygrid::cryoem
