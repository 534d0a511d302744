#include "common/command_line.hpp"

#include <CLI/CLI.hpp>

#include "common/base/error.hpp"
#include "common/config_file.hpp"
#include "common/release/installation.hpp"

namespace traygrid {
namespace {

// Hands CLI11 the entries of the file.
class ConfigFile final : public CLI::ConfigTOML {
 public:
  explicit ConfigFile(const CLI::App& app) : app_(app) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& file) const override {
    std::vector<CLI::ConfigItem> items;
    for (ConfigEntry& entry : parse_config_file(std::string(std::istreambuf_iterator(file), {}),
                                                app_.get_config_ptr()->as<std::string>())) {
      const CLI::Option* option = app_.get_option_no_throw("--" + entry.option);
      if (option == nullptr || !option->get_configurable()) {
        throw bad_input("{}: there is no option '{}'; '{} --help' lists them", entry.place, entry.option,
                        app_.get_name());
      }
      if (entry.values.size() > 1 && option->get_items_expected_max() <= 1)
        throw bad_input("{}: '{}' takes one value, not a list", entry.place, entry.option);
      if (entry.values.empty()) continue;
      if (option->empty()) places_[entry.option] = entry.place;  // Otherwise the command line wins.
      items.push_back({.name = entry.option, .inputs = std::move(entry.values)});
    }
    return items;
  }

  // "FILE line N: " if CLI11's complaint names an option that the file has set.
  std::string place_of(const std::string& complaint) const {
    const auto start = complaint.find("--");
    if (start == std::string::npos) return "";
    const auto end = complaint.find_first_of(": =", start);
    const auto place = places_.find(complaint.substr(start + 2, end - start - 2));
    return place == places_.end() ? "" : place->second + ": ";
  }

 private:
  const CLI::App& app_;
  mutable std::map<std::string, std::string> places_;
};

}  // namespace

std::optional<int> parse_server_options(CLI::App& app, int argc, char** argv) {
  // On Windows, CLI11 would take a key that begins with '/' for an option.
  app.allow_windows_style_options(false);
  for (CLI::App* command : app.get_subcommands({})) command->allow_windows_style_options(false);
  app.set_version_flag("--version", release::own_version());
  app.set_config("--config", "", "Read any of these options from a TOML file")->type_name("FILE");
  const auto file = std::make_shared<ConfigFile>(app);
  app.config_formatter(file);
  try {
    app.parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw bad_input("{}{}; see '{} --help'", file->place_of(error.what()), error.what(), app.get_name());
  }
}

}  // namespace traygrid
