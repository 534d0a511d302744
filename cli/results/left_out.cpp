#include "cli/results/left_out.hpp"

#include <fmt/format.h>

#include "common/os/storable.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

constexpr std::size_t most_named = 10;

}  // namespace

void LeftOut::keep_storable(std::vector<File>& files) {
  std::erase_if(files, [&](const File& file) {
    try {
      check_storable({&file, 1});
      return false;
    } catch (const Error& error) {
      const std::scoped_lock lock(mutex_);
      if (unstorable_count_++ == 0) first_reason_ = error.what();
      return true;
    }
  });
}

void LeftOut::note_lost(std::string what) {
  const std::scoped_lock lock(mutex_);
  ++lost_count_;
  if (first_lost_.size() < most_named) first_lost_.push_back(std::move(what));
}

void LeftOut::require_none() const {
  if (lost_count_ > 0) {
    throw ResultsLost(fmt::format("the master's copy of {} is damaged or missing: {}{}",
                                  counted(lost_count_, "result"), fmt::join(first_lost_, "; "),
                                  lost_count_ > std::ssize(first_lost_) ? "; and more" : ""));
  }
  if (unstorable_count_ == 0) return;
  throw bad_input("{} could not be fetched, and the master keeps the job. {}",
                  counted(unstorable_count_, "file"), first_reason_);
}

}  // namespace traygrid::cli
