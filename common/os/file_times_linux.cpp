#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <system_error>

#include "common/base/error.hpp"
#include "common/os/file_times.hpp"

namespace traygrid {

using std::chrono::microseconds;
using std::chrono::nanoseconds;
using std::chrono::seconds;

std::int64_t modified_us_of(const std::filesystem::path& path) {
  constexpr std::int64_t farthest_s = farthest_us / 1'000'000 - 1;
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return 0;
  const microseconds time =
      seconds(std::clamp<std::int64_t>(status.st_mtim.tv_sec, -farthest_s, farthest_s)) +
      std::chrono::floor<microseconds>(nanoseconds(status.st_mtim.tv_nsec));
  return time.count() == 0 ? 1 : time.count();
}

void set_modified_us(const std::filesystem::path& path, std::int64_t modified_us) {
  if (modified_us == 0) return;
  const microseconds time(std::clamp(modified_us, -farthest_us, farthest_us));
  const auto whole = std::chrono::floor<seconds>(time);
  const std::array<timespec, 2> accessed_and_modified{
      {{.tv_nsec = UTIME_OMIT}, {.tv_sec = whole.count(), .tv_nsec = nanoseconds(time - whole).count()}}};
  if (::utimensat(AT_FDCWD, path.c_str(), accessed_and_modified.data(), 0) != 0)
    throw unavailable("cannot set the time of {}: {}", path.string(), std::generic_category().message(errno));
}

}  // namespace traygrid
