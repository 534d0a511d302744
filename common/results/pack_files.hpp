// Where a command's results lie in a fetched folder, and in an archive.
#pragma once

#include "common/protocol/status.hpp"

namespace traygrid {

// INDEX/stdout, INDEX/stderr and the collected files. None if no attempt has ended.
std::vector<File> files_of(const PackDetail& pack);

}  // namespace traygrid
