#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "common/os/browser.hpp"
#include "common/os/spawn_linux.hpp"

namespace traygrid {

void open_in_browser(const std::string& url) {
  Spawn request{.program = "/usr/bin/env", .argv = {"env", "xdg-open", url}, .output = STDERR_FILENO};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    request.environment.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  }
  std::thread([pid = spawn(request)] { ::waitpid(pid, nullptr, 0); }).detach();
}

}  // namespace traygrid
