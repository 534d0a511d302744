#include "common/plugin/manifest.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "common/base/error.hpp"
#include "common/crypto/ed25519.hpp"
#include "common/protocol/job_options.hpp"
#include "common/protocol/json.hpp"

namespace traygrid::plugin {
namespace {

constexpr std::size_t max_name_length = 40;
constexpr std::size_t max_options = 100;

// The command line and Python take these beside the options of job_options.hpp.
constexpr std::array reserved_options{"array",   "delete", "help",          "input", "inputs",
                                      "json",    "local",  "no-duplicates", "out",   "output-folder",
                                      "plug-in", "reuse",  "software",      "table"};

// The first line keeps this signature from passing for a release's.
std::string message_of(const std::string& text) { return "traygrid plug-in\n" + text; }

void check_word(std::string_view what, std::string_view word) {
  const auto is_letter = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  const auto fits = [&](char letter) {
    return is_letter(letter) || (letter >= '0' && letter <= '9') || letter == '-';
  };
  if (word.empty() || word.size() > max_name_length || !is_letter(word.front()) ||
      !std::ranges::all_of(word, fits)) {
    throw bad_input("'{}' cannot name {}: use up to {} of a-z, 0-9 and '-', beginning with a letter", word,
                    what, max_name_length);
  }
}

void check_option(const std::string& app, const Option& option) {
  check_word("an option", option.name);
  const std::string what = fmt::format("the option '{}'", option.name);
  if (std::ranges::count(reserved_options, option.name) > 0)
    throw bad_input("{} has a name that every job uses: choose another", what);
  check_label("the help of " + what, option.help);
  if (!option.placeholder.empty()) check_label("the placeholder of " + what, option.placeholder);
  if ((option.type == Option::Type::choice) == option.choices.empty())
    throw bad_input("{} must have choices if it is a TG_CHOICE, and otherwise none", what);
  for (const std::string& choice : option.choices) check_label("a choice of " + what, choice);
  if (option.type == Option::Type::flag && (option.positional || option.required || option.fallback))
    throw bad_input("{} is a flag, so it cannot be positional, be required or have a default", what);
  if (option.fallback && (option.required || option.type == Option::Type::file))
    throw bad_input("{} is required or names a file, so it cannot have a default", what);
  const bool is_number = option.type == Option::Type::number || option.type == Option::Type::integer;
  if ((option.least || option.most) && !(is_number && option.least && option.least <= option.most))
    throw bad_input("{} can have bounds only if it is a number, and then its least must not pass its most",
                    what);
  if (option.fallback) complete_params({.name = app, .options = {option}}, {{option.name, *option.fallback}});
}

void check_app_options(const AppDescription& app) {
  if (app.options.size() > max_options) throw bad_input("an app has {} options at most", max_options);
  std::set<std::string_view> names;
  bool follows_list = false;
  for (const Option& option : app.options) {
    check_option(app.name, option);
    if (!names.insert(option.name).second) throw bad_input("two options are named '{}'", option.name);
    if (option.positional && std::exchange(follows_list, option.takes_several_files()))
      throw bad_input("only the last positional option can take several files");
  }
}

void check_manifest(const Manifest& manifest) {
  check_traits(manifest);
  check_label("a plug-in's platform", manifest.platform);
  if (!manifest.library.is_blob()) throw bad_input("a plug-in's library must be a blob");
  check_parts({&manifest.library, 1});
}

}  // namespace

void check_name(std::string_view name) {
  check_word("an app", name);
  if (name == command_app().name) throw bad_input("'{}' is a built-in app: choose another name", name);
}

void check_traits(const Traits& traits) {
  const AppDescription& app = traits.app;
  check_name(app.name);
  if (app.version < 1) throw bad_input("a plug-in's version counts from 1");
  check_label("a plug-in's summary", app.summary);
  for (const std::string& example : app.examples) check_label("a plug-in's example", example);
  check_app_options(app);
  if (traits.backends.empty()) throw bad_input("a plug-in needs a compute path");
  if (!(traits.tolerance > 0) || traits.timeout.count() <= 0)
    throw bad_input("a plug-in's tolerance and time-out must be above zero");
}

void check_against_job_options(const AppDescription& app) {
  for (const Option& option : app.options) {
    if (std::ranges::count(job_options(), option.name, &JobOption::name) > 0)
      throw bad_input("the option '{}' has a name that every job uses: choose another", option.name);
  }
}

release::SignedManifest sign(const Manifest& manifest, std::string_view private_key) {
  check_manifest(manifest);
  check_against_job_options(manifest.app);
  const std::string text = to_json(manifest);
  return {text, ed25519::sign(private_key, message_of(text))};
}

Manifest verify(const Certificate& certificate) {
  const auto& [text, signature] = certificate.manifest;
  if (!ed25519::verify(certificate.keyring.key, message_of(text), signature)) {
    throw bad_input("the plug-in's signature is not that of the key {}, or its manifest was changed",
                    certificate.keyring.key);
  }
  auto manifest = from_json<Manifest>(text);
  // A manifest of the first release is signed, and so cannot be migrated where it is stored. It has no forms.
  for (Option& option : manifest.app.options) {
    if (option.placeholder.ends_with("...")) option.form = Option::Form::list;
  }
  check_manifest(manifest);
  return manifest;
}

}  // namespace traygrid::plugin
