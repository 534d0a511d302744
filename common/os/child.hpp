// One of Traygrid's own programs, run as a child and spoken to in lines over its stdin and stdout.
//
// That channel is also its lifeline: our programs end, and end what they started, when it closes. That
// holds even if the parent is killed. The child is in a session of its own, so Ctrl-C reaches only the
// parent.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace traygrid {

class Child {
 public:
  struct Options {
    std::string program;  // A name in the program folder.
    std::vector<std::string> arguments;
    std::map<std::string, std::string> environment;  // Added to ours.
    std::optional<std::filesystem::path> log;        // Takes its stderr, which is otherwise ours.
  };

  explicit Child(const Options& options);
  ~Child();  // Calls `finish`.

  int process_id() const;
  // Does nothing if the child has gone.
  void write_line(std::string_view line);
  // Empty once the child has closed its stdout, or after `patience`.
  std::optional<std::string> read_line(std::optional<std::chrono::milliseconds> patience = std::nullopt);
  // Whether `read_line` has something to read, or the end, within `patience`.
  bool await_output(std::chrono::milliseconds patience);
  // Closes the lifeline, which ends a read or write under way, and returns at once. Any thread may call.
  void release();
  bool has_ended();
  // Closes the lifeline, kills the child if it lingers, and says how it ended.
  std::string finish(std::chrono::milliseconds patience = std::chrono::seconds(5));

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// For a child whose libraries may print: after `divert_stdout`, only `write_line_to_parent` reaches the
// parent.
void divert_stdout();
void write_line_to_parent(std::string_view line);

// From now on, a descendant whose parent dies becomes this process's child, so that none can slip away.
void adopt_orphans();

// Kills all descendants of this process but the `Child` objects and theirs, and waits until they are gone.
void kill_strays();

}  // namespace traygrid
