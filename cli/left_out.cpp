#include "cli/left_out.hpp"

#include "common/base/error.hpp"
#include "common/os/storable.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {

// Names that clash only with each other take all the files with them, for none is more right than another.
std::vector<File> LeftOut::storable(std::vector<File> files) {
  std::erase_if(files, [&](const File& file) { return !admits({&file, 1}); });
  return admits(files) ? std::move(files) : std::vector<File>();
}

void LeftOut::require_none() const {
  if (count_ == 0) return;
  throw bad_input("{} could not be fetched, and the master keeps the job. {}", counted(count_, "file"),
                  first_reason_);
}

bool LeftOut::admits(std::span<const File> files) {
  try {
    check_storable(files);
    return true;
  } catch (const Error& error) {
    const std::scoped_lock lock(mutex_);
    if (count_ == 0) first_reason_ = error.what();
    count_ += std::ssize(files);
    return false;
  }
}

}  // namespace traygrid::cli
