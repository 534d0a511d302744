// What a job runs. A job travels and is stored as one flat record, and this is where that is read by its
// kind. Most code needs only what follows from the kind, which is in execution.hpp.
#pragma once

#include <variant>

#include "common/protocol/submission.hpp"

namespace traygrid {

// Each refers to the job that it was made from.
struct Command {
  std::span<const std::string> argv;
  std::span<const std::string>
      input_paths;  // The command names inputs so, which arrive under their last part.
  const std::map<std::string, std::string>& env;
  const std::vector<std::string>& collect;
  const std::vector<std::string>& collect_optional;
  const std::vector<std::string>& checkpoint;
};

// The job grows: its owner adds packs for as long as there are calls to make.
struct Function {
  std::span<const std::string> argv;  // It starts the interpreter.
};

struct BuiltIn {};

struct Plugin {
  std::string_view certificate;  // It is JSON, and has the signed manifest.
  const File* library;           // It is among the job's inputs, unless the record is damaged.
  std::vector<Backend> backends;
};

using Program = std::variant<Command, Function, BuiltIn, Plugin>;

Program program_of(const JobSpec& job);

// Makes a job of an app one of a plug-in. Users cannot set the members that this does.
void make_plugin_job(JobSpec& job, std::string certificate, const Part& library,
                     const std::vector<Backend>& backends);

// Says whether the jobs of this app have outputs. Otherwise each pack has results of its own.
inline bool has_outputs(std::string_view app) {
  return app != command_app().name && app != function_app().name;
}

}  // namespace traygrid
