// The servers' --config file.
#include <CLI/CLI.hpp>

#include <array>
#include <fstream>

#include "common/command_line.hpp"
#include "tests/fuzz/target.hpp"

namespace traygrid::fuzz {
namespace {

void read_config(std::string_view input) {
  std::array<std::string, 2> words{"server", "--config=config.toml"};
  std::array argv{words[0].data(), words[1].data()};
  std::ofstream("config.toml", std::ios::binary) << input;

  std::string folder;
  int cpus = 0;
  std::vector<std::string> tags;
  CLI::App app;
  app.add_option("--data-folder", folder);
  app.add_option("--cpus", cpus);
  app.add_option("--tag", tags);
  app.add_flag("--quiet");
  parse_server_options(app, argv.size(), argv.data());
}

const Target configs(
    "config",
    {"data_folder = \"~/grid\" # here\ncpus = 2\ntag = ['a', \"b\"]\nquiet = true\n",
     "data-folder = '''C:\\grid#2'''\ncpus = 0x1_0\ntag = [1.5e3, \"\\u00e9\", 1979-05-27T07:32:00Z]\n",
     "[a.b]\nc = {d = [[1]]}\n[[e]]"},
    read_config);

}  // namespace
}  // namespace traygrid::fuzz
