// Starting processes on Linux, for the *_linux.cpp files that do.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace traygrid {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return number_; }
  void close();

 private:
  int number_;
};

struct Pipe {
  Pipe();

  Descriptor read_end;
  Descriptor write_end;
};

struct Spawn {
  // A new session has a share of the processor of its own, whatever the priority of its processes.
  enum class Apart { session, group };

  std::filesystem::path program;
  std::vector<std::string> argv;
  std::map<std::string, std::string> environment;
  std::filesystem::path folder;  // Empty for ours.
  int input = -1;                // -1 for /dev/null.
  int output = 1;
  int errors = 2;
  Apart apart = Apart::session;
};

// Starts the process in a new session or group, with default signals and no descriptor but those three.
// Throws std::system_error if it cannot.
pid_t spawn(const Spawn& request);

// Gives `environment` and those of our variables that it does not name.
std::map<std::string, std::string> with_our_environment(std::map<std::string, std::string> environment);

// Every process on the machine, under the id of its parent.
std::multimap<pid_t, pid_t> processes_by_parent();

// "exited with status 3" or "was killed by signal 9 (Killed)".
std::string describe_wait_status(int status);

}  // namespace traygrid
