#include <algorithm>

#include "common/base/error.hpp"
#include "common/os/api_windows.hpp"
#include "common/os/file_times.hpp"

namespace traygrid {
namespace {

// Windows counts ticks of 100 ns since 1601.
constexpr std::int64_t ticks_per_us = 10;
constexpr std::int64_t us_from_1601_to_1970 = 11'644'473'600'000'000;

}  // namespace

std::int64_t modified_us_of(const std::filesystem::path& path) {
  const Handle file = open_existing(path, FILE_READ_ATTRIBUTES);
  FILE_BASIC_INFO times{};
  if (!file || ::GetFileInformationByHandleEx(file.get(), FileBasicInfo, &times, sizeof times) == 0) return 0;
  const std::int64_t time = times.LastWriteTime.QuadPart / ticks_per_us - us_from_1601_to_1970;
  return time == 0 ? 1 : std::clamp(time, -farthest_us, farthest_us);
}

void set_modified_us(const std::filesystem::path& path, std::int64_t modified_us) {
  if (modified_us == 0) return;
  const std::int64_t ticks =
      (std::clamp(modified_us, -farthest_us, farthest_us) + us_from_1601_to_1970) * ticks_per_us;
  const FILETIME time{static_cast<DWORD>(ticks), static_cast<DWORD>(ticks >> 32)};
  const Handle file = open_existing(path, FILE_WRITE_ATTRIBUTES);
  if (file && ::SetFileTime(file.get(), nullptr, nullptr, &time) != 0) return;
  const std::string reason = error_text();
  throw unavailable("cannot set the time of {}: {}", path.string(), reason);
}

}  // namespace traygrid
