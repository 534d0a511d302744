
#include "cli/commands.hpp"
#include "cli/page/relay.hpp"
#include "common/os/browser.hpp"

namespace traygrid::cli {

namespace {

struct OpenOptions {
  int port = 0;
  bool no_browser = false;
};

void open_page(const Invocation& typed, const OpenOptions& options) {
  Session session = connect(typed);
  const auto grid = session.get<GridStatus>("/grid");
  Access access = session.access();
  access.learn(std::string(access.urls.front()), grid.urls);
  page::relay(access, options.port, typed.stop, [&](const std::string& link) {
    print((typed.json ? to_json(std::map<std::string, std::string>{{"url", link}}) : link) + '\n');
    say("That link shows the page of {} as {}, to your account alone, until you press Ctrl-C",
        access.urls.front(), grid.name);
    try {
      if (!options.no_browser) open_in_browser(link);
    } catch (const std::runtime_error& error) {
      say("Cannot start a browser: {}. Open the link yourself", error.what());
    }
  });
}

}  // namespace

void add_open_command(const Subcommand& traygrid) {
  const Subcommand open = traygrid.add("open", "Show the grid's page in your browser, until Ctrl-C",
                                       {"traygrid open", "traygrid open --no-browser --port 8447"});
  OpenOptions& options = open.runs(open_page);
  open.flag("--no-browser", &options.no_browser, "Only print the link");
  open.option("--port", &options.port, "N", "Where on 127.0.0.1 it is shown [any free port]",
              {.bounds = {{0, UINT16_MAX}}});
}

}  // namespace traygrid::cli
