// How far a file's stamp can be trusted. A program that has mapped a file into memory changes it without
// changing its times.
#pragma once

#include <string>

namespace traygrid::cli {

// True only if it is certain that no program has the file open, or mapped, for writing.
bool has_no_writers(const std::string& path);

// Whether a program has the file open for writing. Linux cannot tell on a file server, and tells only the
// file's owner and root.
enum class Writers { none, some, unknown };
Writers writers_of(const std::string& path);

// Whether the file's times are sure to change when a program that opens it from now on writes to it, also
// through a mapping. That does not hold in memory, on file servers or on Windows.
bool times_show_new_writers(const std::string& path);

}  // namespace traygrid::cli
