#include "common/command_line.hpp"

#include <CLI/CLI.hpp>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/os/host.hpp"
#include "common/release/installation.hpp"

namespace traygrid {
namespace {

// TOML as people write it: in any encoding, with underscores for dashes, and with ~ for the home folder.
class ConfigFile final : public CLI::ConfigTOML {
 public:
  explicit ConfigFile(const CLI::App& app) : app_(app) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& file) const override {
    std::istringstream text(
        decode_text(std::string(std::istreambuf_iterator(file), {}), "the --config file"));
    const char* home_variable = os_name() == "windows" ? "USERPROFILE" : "HOME";
    std::vector<CLI::ConfigItem> items = CLI::ConfigTOML::from_config(text);
    for (CLI::ConfigItem& item : items) {
      if (!item.parents.empty())
        throw bad_input("--config: put the options at the top, not under [{}]", item.parents.front());
      item.name = replace_all(item.name, "_", "-");
      if (app_.get_option_no_throw("--" + item.name) == nullptr) {
        throw bad_input("--config: there is no option '{}'; '{} --help' lists them", item.name,
                        app_.get_name());
      }
      for (std::string& value : item.inputs) {
        if (value.starts_with("~/")) value.replace(0, 1, environment_variable(home_variable).value_or("~"));
      }
    }
    return items;
  }

 private:
  const CLI::App& app_;
};

}  // namespace

std::optional<int> parse_server_options(CLI::App& app, int argc, char** argv) {
  app.allow_windows_style_options(false);
  app.set_version_flag("--version", release::own_version());
  app.set_config("--config", "", "Read any of these options from a TOML file")->type_name("FILE");
  app.config_formatter(std::make_shared<ConfigFile>(app));
  try {
    app.parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw bad_input("{}; see '{} --help'", error.what(), app.get_name());
  }
}

}  // namespace traygrid
