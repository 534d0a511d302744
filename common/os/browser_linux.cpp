#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "common/os/browser.hpp"
#include "common/os/spawn_linux.hpp"

namespace traygrid {

void open_in_browser(const std::string& url) {
  const Spawn request{.program = "/usr/bin/env",
                      .argv = {"env", "xdg-open", url},
                      .environment = with_our_environment({}),
                      .output = STDERR_FILENO};
  std::thread([pid = spawn(request)] { ::waitpid(pid, nullptr, 0); }).detach();
}

}  // namespace traygrid
