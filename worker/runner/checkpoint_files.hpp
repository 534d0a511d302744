// Tells when the files of a command's checkpoint are whole, from repeated looks at them.
//
// A file that is open for writing is half-written, unless it is a log: one that can only be appended to, or
// that has stayed open and only grown while another of the files was written from start to end.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

namespace traygrid::runner {

class CheckpointFiles {
 public:
  // `open` has the files that are open for writing, each with whether it can only append.
  void look(const std::filesystem::path& folder, const std::set<std::string>& names,
            const std::map<std::filesystem::path, bool>& open);

  // As of the last look.
  std::set<std::string> names() const;
  bool are_whole() const;
  bool are_at_rest() const { return last_change_ < looks_; }
  // Whether a file has been opened so lately that it is worth waiting for.
  bool are_being_written() const;
  // Stands for the contents of the closed files, or of the logs if there are no others.
  std::string state() const;

  // A signal may end the program in the middle of a file, which then looks closed. So what is half-written
  // now stays so, until the program has shown by writing another file that it was ending in good order.
  void note_signal();

 private:
  struct Sighting {
    std::string stamp;
    int since =
        0;  // The look at which it was first seen as it is: open and only growing, or closed and unchanged.
    bool open = false;
    bool appends = false;
    std::uint64_t size = 0;
    std::string last_bytes;  // Of an open file.
  };

  bool is_half_written(const Sighting& file) const;

  int looks_ = 0;
  int last_change_ = 0;  // Of a closed file.
  std::map<std::string, Sighting> files_;
  std::set<std::string> open_at_signal_;
  int doubtful_since_ = 0;  // The look at a signal that found a file half-written.
};

}  // namespace traygrid::runner
