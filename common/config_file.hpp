// Reads a server's --config file, which is TOML with one key for each option.
#pragma once

#include <string>
#include <vector>

namespace traygrid {

struct ConfigEntry {
  std::string option;               // With dashes, where the file may have underscores.
  std::vector<std::string> values;  // As they would be typed on the command line.
  std::string place;                // "FILE line N"
};

// `bytes` may be in any encoding that an editor saves. A leading ~ in a value stands for the home folder.
// Throws bad_input, naming the file, the line and the cause.
std::vector<ConfigEntry> parse_config_file(std::string_view bytes, const std::string& file_name);

}  // namespace traygrid
