// The doctor neither joins nor says hello, for that would use up an invite or end a running worker's session.

#include "common/base/error.hpp"
#include "common/net/master_client.hpp"
#include "worker/doctor/sections.hpp"
#include "worker/membership/identity.hpp"

namespace traygrid::doctor {
namespace {

constexpr std::chrono::seconds patience{10};

// It asks for a file of a release that cannot exist. The master says so only to a token that it accepts.
void try_token(MasterClient& master, const std::stop_token& stop) {
  constexpr std::size_t hash_digits = 64;
  const std::string hash(hash_digits, '0');
  try {
    master.call({.target = "/update/files/" + hash, .patience = patience}, stop);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::not_found) throw;
    if (std::string_view(error.what()).find(hash) == std::string_view::npos)
      throw unavailable("{} answers, but not as a master does: {}", master.access().urls.front(),
                        error.what());
  }
}

std::string remedy_for(const Error& error) {
  switch (error.kind()) {
    case Error::Kind::unavailable:
      return "See whether the master runs, and whether a firewall or a proxy stands between it and this "
             "machine.";
    case Error::Kind::untrusted:
      return "Ask the grid's admin whether the master was replaced. If so, --join with a new invite.";
    default: return "Ask the grid's admin for a new worker invite, and start the worker with --join INVITE.";
  }
}

}  // namespace

void examine_link(const agent::Settings& settings, Report& report, const std::stop_token& stop) {
  report.heading("The master");
  try {
    const std::optional<Identity> identity = load_identity(settings.data);
    if (!identity && !settings.invite)
      return report.note("this worker has not joined a grid; --join INVITE would try that invite");
    MasterClient master(identity ? identity->access : read_invite(*settings.invite));
    const auto start = std::chrono::steady_clock::now();
    try_token(master, stop);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    report.good(fmt::format("{} answers in {:.0f} ms, and accepts {}", master.access().urls.front(),
                            time.count(), identity ? "this worker" : "the invite"));
  } catch (const Error& error) {
    report.failure(error.what(), remedy_for(error));
  }
}

}  // namespace traygrid::doctor
