// What an app says about itself, once. Help texts, validation and forms are all made from this.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/base/params.hpp"

namespace traygrid {

struct Option {
  enum class Type {
    file,          // A file or folder; the value is its name among the job's inputs.
    file_or_text,  // Like `file` when the app's check lists a file of that name, otherwise text.
    text,
    choice,
    number,
    integer,
    flag,
    words,  // A list of texts.
  };

  enum class Form {
    plain,
    list,   // An option of the type `file` takes one name or several.
    range,  // An option of the type `text` is A:B or A:B:STEP.
  };

  std::string name;  // The parameter's name, and the flag's.
  Type type = Type::text;
  std::string placeholder;  // What help shows for the value, such as "A:B".
  std::string help;
  bool positional = false;  // Typed without a flag.
  bool required = false;
  std::optional<Value> fallback;  // The default.
  std::vector<std::string> choices;
  Form form = Form::plain;
  std::optional<double> least;  // A number has both bounds or neither.
  std::optional<double> most;

  bool names_files() const { return type == Type::file || type == Type::file_or_text; }
  bool takes_several_files() const { return type == Type::file && form == Form::list; }
};

struct AppDescription {
  std::string name;
  int version = 1;
  std::string summary;
  std::vector<std::string> examples;  // Whole command lines.
  std::vector<Option> options;
};

// Returns `given` with the defaults filled in. Throws for a parameter that is unknown, missing, mistyped or
// out of bounds.
Params complete_params(const AppDescription& app, Params given);

// Throws bad_input, which blames the option, if it is given and is out of these bounds. This is for bounds
// that depend on the input; the others belong in the description.
std::optional<double> bounded_param(const Params& params, const std::string& name, double least, double most);

// The app that runs the user's own program.
const AppDescription& command_app();
// The app whose packs are batches of calls, for an interpreter that stays. No plug-in can have its name.
const AppDescription& function_app();

}  // namespace traygrid
