// Modification times of files and folders, in microseconds since 1970. Links are followed.
//
// On Windows, std::filesystem keeps only whole seconds, which would make files of one second equally old.
#pragma once

#include <cstdint>
#include <filesystem>

namespace traygrid {

// Times are kept within this distance of 1970, about 285 years, so that every JSON reader holds them exactly.
inline constexpr std::int64_t farthest_us = 9'000'000'000'000'000;

// Returns 0, which stands for "unknown", if the file cannot be looked at. A file that is dated exactly to the
// start of 1970, as in reproducible builds, counts as one microsecond younger.
std::int64_t modified_us_of(const std::filesystem::path& path);

// Leaves the time as it is if `modified_us` is 0. Throws an `unavailable` error that names the path.
void set_modified_us(const std::filesystem::path& path, std::int64_t modified_us);

}  // namespace traygrid
