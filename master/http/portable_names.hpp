// An archive may be unpacked on any system, so its names must differ by more than some systems ignore.
#pragma once

#include "common/results/pack_files.hpp"

namespace traygrid::http {

// Claims paths whatever their case, the encoding of their accents, the letters that Windows replaces and the
// points and spaces that it drops. It refuses the names that lead elsewhere on Windows: those of its devices,
// and those with a backslash.
ClaimPath portable_claims();

}  // namespace traygrid::http
