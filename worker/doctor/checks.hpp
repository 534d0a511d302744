// What a trial of the sandbox looks at, and what the agent and the runner tell each other about it.
#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>

#include <string>

namespace traygrid::doctor {

// The promises come first: each names a thing that a pack must fail to do. From `temporary_folders` on come
// the things that ordinary programs need.
BOOST_DEFINE_ENUM_CLASS(Check, read_files, write_files, change_modes, read_credential, see_processes,
                        renice_processes, signal_processes, network, local_sockets, clipboard, more_cores,
                        root, temporary_folders, shared_memory, terminal, loopback, named_pipe, null_device,
                        shares)

inline bool is_promise(Check check) { return check < Check::temporary_folders; }

// What stands in for the owner's things. The trial makes them all, and the runner touches nothing else.
struct Decoys {
  std::string file;
  std::string credential;
  int process = 0;
  int port = 0;  // Of a Listener.
};
BOOST_DESCRIBE_STRUCT(Decoys, (), (file, credential, process, port))

struct Finding {
  Check check = Check::read_files;
  std::string obstacle;  // What kept the runner from doing it; empty if it could.

  bool is_good() const { return is_promise(check) != obstacle.empty(); }
};
BOOST_DESCRIBE_STRUCT(Finding, (), (check, obstacle))

}  // namespace traygrid::doctor
