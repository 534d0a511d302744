#include "common/base/app_description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"

namespace traygrid {
namespace {

// What the option wants, if `value` is something else.
std::optional<std::string> mismatch(const Option& option, const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  const auto* number = std::get_if<double>(&value);
  const auto* words = std::get_if<std::vector<std::string>>(&value);
  const bool finite = number != nullptr && std::isfinite(*number);
  const auto unless = [](bool fits, std::string wanted) {
    return fits ? std::nullopt : std::optional(std::move(wanted));
  };
  if (words != nullptr && option.takes_several_files())
    return unless(!words->empty() && std::ranges::count(*words, "") == 0, "the names of input files");
  switch (option.type) {
    case Option::Type::file: return unless(text != nullptr && !text->empty(), "the name of an input file");
    case Option::Type::file_or_text:
    case Option::Type::text: return unless(text != nullptr, "text");
    case Option::Type::choice:
      return unless(text != nullptr && std::ranges::count(option.choices, *text) > 0,
                    fmt::format("one of {}", fmt::join(option.choices, ", ")));
    case Option::Type::number: return unless(finite, "a number");
    case Option::Type::integer: return unless(finite && *number == std::floor(*number), "a whole number");
    case Option::Type::flag: return unless(std::holds_alternative<bool>(value), "true or false");
    case Option::Type::words: return unless(words != nullptr && !words->empty(), "a list of texts");
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> bounded_param(const Params& params, const std::string& name, double least,
                                    double most) {
  const auto number = find_param<double>(params, name);
  if (!number || (*number >= least && *number <= most)) return number;
  throw bad_input("--{} must be from {:.10g} to {:.10g}, not {}", name, least, most, *number)
      .in_field("params." + name);
}

Params complete_params(const AppDescription& app, Params given) {
  for (auto& [name, value] : given) {
    const auto option = std::ranges::find(app.options, name, &Option::name);
    if (option == app.options.end())
      throw bad_input("{} has no option '{}'", app.name, name).in_field("params." + name);
    if (option->type == Option::Type::text && std::holds_alternative<double>(value)) value = to_string(value);
    if (const auto wanted = mismatch(*option, value)) {
      throw bad_input("{}: {} must be {}, not '{}'", app.name, name, *wanted, to_string(value))
          .in_field("params." + name);
    }
    if (option->least && option->most) bounded_param(given, name, *option->least, *option->most);
  }
  for (const Option& option : app.options) {
    if (option.fallback) given.try_emplace(option.name, *option.fallback);
    if (option.required && !given.contains(option.name)) {
      throw bad_input("{} needs {}: {}", app.name, option.name, option.help)
          .in_field("params." + option.name);
    }
  }
  return given;
}

const AppDescription& command_app() {
  static const AppDescription description{
      .name = "command",
      .summary = "Run your own program, once or for each number of an array or row of a table",
      .examples = {"traygrid run --array 1-100 --input sim.sh --out results -- ./sim.sh {index}"},
      .options = {{.name = "argv",
                   .type = Option::Type::words,
                   .placeholder = "COMMAND ARG...",
                   .help = "the program and its arguments",
                   .positional = true,
                   .required = true},
                  {.name = "input_paths",
                   .type = Option::Type::words,
                   .placeholder = "PATH...",
                   .help = "the paths by which the command names inputs that arrive under their last part"}}};
  return description;
}

const AppDescription& function_app() {
  static const AppDescription description{.name = "python_function",
                                          .summary = "Call Python functions",
                                          .options = {command_app().options.front()}};
  return description;
}

}  // namespace traygrid
