#include "worker/launcher/invite_argument.hpp"

#include <algorithm>
#include <iostream>
#include <stdexcept>
#include <string_view>

#include "worker/launcher/system.hpp"

namespace traygrid::launcher {
namespace {

bool is_invite(std::string_view text) { return text.find("token=") != std::string_view::npos; }

std::string read_from_stdin() {
  std::string line;
  std::getline(std::cin, line);
  if (!is_invite(line)) throw std::runtime_error("--join - found no invite on stdin");
  return line;
}

}  // namespace

std::optional<std::string> move_invite_to_environment(int& argc, char** argv) {
  constexpr std::string_view joined = "--join=";
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    const bool is_apart = word == "--join" && i + 1 < argc;
    if (!is_apart && !word.starts_with(joined)) continue;
    std::string invite(is_apart ? argv[i + 1] : word.substr(joined.size()));
    if (invite == "-") invite = read_from_stdin();
    if (!is_invite(invite)) continue;

    const int words = is_apart ? 2 : 1;
    wipe_argument(argv[i + words - 1]);
    std::copy(argv + i + words, argv + argc + 1, argv + i);
    argc -= words;
    set_variable(invite_variable, invite);
    return invite;
  }
  return std::nullopt;
}

}  // namespace traygrid::launcher
