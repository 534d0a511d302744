#include <cstdio>

#include "cli/commands.hpp"
#include "cli/page/relay.hpp"
#include "cli/terminal/output.hpp"
#include "common/os/browser.hpp"
#include "common/program.hpp"

namespace traygrid::cli {

int command::open(const Invocation& typed) {
  Session session = connect(typed);
  const auto grid = session.get<GridStatus>("/grid");
  Access access = session.access();
  access.learn(std::string(access.urls.front()), grid.urls);
  page::Relay relay(access, typed.port);

  const std::string link = relay.link();
  print((typed.json ? to_json(std::map<std::string, std::string>{{"url", link}}) : link) + '\n');
  std::fflush(stdout);
  say("That link shows the page of {} as {}, to your account alone, until you press Ctrl-C",
      access.urls.front(), grid.name);
  try {
    if (!typed.no_browser) open_in_browser(link);
  } catch (const std::runtime_error& error) {
    say("Cannot start a browser: {}. Open the link yourself", error.what());
  }
  relay.serve(typed.stop);
  return exit_status::done;
}

}  // namespace traygrid::cli
