#include "worker/update/trial.hpp"

#include <algorithm>
#include <fstream>

#include "common/net/master_client.hpp"
#include "common/os/child.hpp"
#include "common/release/installation.hpp"
#include "common/release/messages.hpp"
#include "worker/hardware/detect.hpp"
#include "worker/launcher/contract.hpp"
#include "worker/membership/identity.hpp"
#include "worker/membership/patience.hpp"

namespace traygrid::update {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::minutes patience{2};
constexpr std::size_t max_quoted_bytes = 300;

// In ASCII, since it travels as JSON.
std::string plain(std::string text) {
  text.resize(std::min(text.size(), max_quoted_bytes));
  std::ranges::replace_if(
      text, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '?');
  return text;
}

std::string last_words(const fs::path& log) {
  std::ifstream file(log);
  std::string last;
  for (std::string line; std::getline(file, line);) {
    if (!line.empty()) last = line;
  }
  return last.empty() ? "" : ": " + plain(last);
}

}  // namespace

void hold_trial(const fs::path& installation, const std::string& version, std::vector<std::string> arguments,
                const std::stop_token& stop) {
  const fs::path log = installation / "trial.log";
  fs::remove(log);
  arguments.emplace_back("--trial");
  std::optional<Child> candidate;
  try {
    candidate.emplace(Child::Options{.program = (installation / "bin" / launcher::agent_program).string(),
                                     .arguments = std::move(arguments),
                                     .log = log});
  } catch (const Error& error) {
    throw bad_input("in its trial run: {}", error.what());
  }
  const std::stop_callback give_up(stop, [&] { candidate->release(); });
  const auto start = std::chrono::steady_clock::now();
  const std::optional<std::string> answer = candidate->read_line(patience);
  const bool hung = std::chrono::steady_clock::now() - start >= patience;
  const std::string ending = candidate->finish();
  if (!answer) throw bad_input("its trial run {}{}", hung ? "gave no answer" : ending, last_words(log));
  if (*answer != version)
    throw bad_input("it is signed as {}, but says that it is {}", version, plain(*answer));
}

void stand_trial(const fs::path& data, const std::stop_token& stop) {
  const Hardware found = hardware::detect(1, {Backend::serial}, stop).hardware;
  const auto serial = std::ranges::find(found.paths, Backend::serial, &ComputePath::backend);
  if (!serial->usable()) throw unavailable("it cannot compute: {}", serial->problem);
  const auto identity = load_identity(data);
  if (!identity) throw bad_input("this worker has not joined a grid yet");
  MasterClient master(identity->access);
  keep_trying("reach the master", stop, [&] {
    master.post<release::UpdateOffer>(release::update_route, release::UpdateRequest(), stop);
  });
  write_line_to_parent(release::own_version());
}

}  // namespace traygrid::update
