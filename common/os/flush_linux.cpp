#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "common/base/error.hpp"
#include "common/os/flush.hpp"
#include "common/os/spawn_linux.hpp"

namespace traygrid {

void flush_file_system(const std::filesystem::path& folder) {
  const Descriptor handle(::open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  if (handle.get() < 0 || ::syncfs(handle.get()) != 0)
    throw unavailable("cannot write {} to disk: {}", folder.string(), std::generic_category().message(errno));
}

}  // namespace traygrid
