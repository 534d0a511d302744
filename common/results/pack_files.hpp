// Where a job's results lie in a fetched folder, and in an archive.
#pragma once

#include <functional>

#include "common/protocol/status.hpp"

namespace traygrid {

// Takes the path of a file or folder for good. It returns false if that path is taken, or one that the
// destination cannot tell from it. A folder is claimed before what is in it.
using ClaimPath = std::function<bool(const std::string& path)>;

// Renames those files and folders whose paths cannot be claimed, by adding ".collected" and, if need be, a
// number. The earlier of two keeps its name.
void make_names_distinct(std::span<File> files, const ClaimPath& claim);

// INDEX/stdout, INDEX/stderr and the collected files. None if no attempt has ended. Without `claim`, the
// destination tells all names apart.
std::vector<File> files_of(PackDetail pack, const ClaimPath& claim = {});

}  // namespace traygrid
