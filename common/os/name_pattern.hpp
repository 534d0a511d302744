// A shell's patterns for the name of a file: `*`, `?` and `[...]`.
#pragma once

#include <string>

namespace traygrid {

// Whether one name, without folders, matches. Wildcards do not match a leading dot.
bool name_matches(const std::string& pattern, const std::string& name);

}  // namespace traygrid
