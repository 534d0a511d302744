// What the servers' command lines share.
#pragma once

#include <optional>

namespace CLI {
class App;
}

namespace traygrid {

// Adds --version and --config, and parses. Returns the exit status if the program has nothing more to do, as
// after
// --help. Throws bad_input.
std::optional<int> parse_server_options(CLI::App& app, int argc, char** argv);

}  // namespace traygrid
