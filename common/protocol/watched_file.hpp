// The file, in a watched folder, that a job is submitted for.
#pragma once

#include <boost/describe/class.hpp>

#include <string>

namespace traygrid {

inline constexpr int max_watch_steps = 100;

// Three hashes, by which a watcher knows a file or a folder again. They mean nothing to the master.
struct Fingerprint {
  std::string stamp;     // It changes whenever the contents may have.
  std::string identity;  // It outlasts a rename.
  std::string contents;
};
BOOST_DESCRIBE_STRUCT(Fingerprint, (), (stamp, identity, contents))

// A user gets one job for each watch, name, version and step, however often and by whomever it is submitted.
struct WatchedFile {
  std::string watch;   // A SHA-256.
  std::string folder;  // It is only shown.
  std::string name;    // Within that folder.
  int version = 1;     // It rises each time that the name has new contents.
  int step = 1;
  Fingerprint fingerprint;
};
BOOST_DESCRIBE_STRUCT(WatchedFile, (), (watch, folder, name, version, step, fingerprint))

}  // namespace traygrid
