// Tells when the files of a command's checkpoint are whole, from repeated looks at them.
//
// A file that is open for writing is half-written, unless it is a log: one that can only be appended to, or
// that has stayed open and only grown while another of the files was written from start to end. One that the
// program has closed before, and now writes anew, is never a log.
#pragma once

#include <set>

#include "worker/runner/core/process.hpp"

namespace traygrid::runner {

class CheckpointFiles {
 public:
  void look(const std::filesystem::path& folder, const std::set<std::string>& names,
            const std::map<std::string, Writers>& open);

  // As of the last look.
  std::set<std::string> names() const;
  bool are_whole() const;
  std::optional<std::string> half_written() const;
  bool are_at_rest() const { return last_change_ < looks_; }
  // Whether a file has been opened so lately that it is worth waiting for.
  bool are_being_written() const;
  // Stands for the contents of the closed files, or of the logs if there are no others.
  std::string state() const;

  // A signal may end the program in the middle of a file, which then looks closed. So what is half-written
  // now stays so, unless its writers outlive the signal and show by another file that they end in good order.
  void note_signal();

 private:
  struct Sighting {
    std::string stamp;
    int since =
        0;  // The first look at which it was as it is: open and only growing, or closed and unchanged.
    std::optional<Writers> writers;
    std::uint64_t size = 0;
    std::string last_bytes;
    bool was_finished = false;  // The program has written it from start to end before.
  };

  bool is_half_written(const Sighting& file) const;

  int looks_ = 0;
  int last_change_ = 0;   // Of a closed file.
  int last_writing_ = 0;  // Likewise, but for appending.
  std::map<std::string, Sighting> files_;
  std::set<std::string> open_at_signal_;
  int doubtful_until_ = 0;  // They are whole only after a later writing.
};

}  // namespace traygrid::runner
