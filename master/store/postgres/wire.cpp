#include "master/store/postgres/wire.hpp"

#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>

#include "master/store/postgres/login.hpp"

namespace traygrid::store::postgres {
namespace {

using namespace std::chrono_literals;

constexpr int binary = 1;
constexpr int stop_check_ms = 100;
constexpr std::size_t statement_bytes = 500;  // What one costs beside its parameters, roughly.
constexpr std::size_t max_unanswered_bytes = 4 << 20;

// libpq has a line for each host, and indents its hints.
std::string one_line(std::string_view message) {
  std::string text;
  while (!message.empty()) {
    const std::string_view line = message.substr(0, message.find('\n'));
    if (!line.empty() && !line.starts_with('\t')) text.append(text.empty() ? "" : "; ").append(line);
    message.remove_prefix(std::min(line.size() + 1, message.size()));
  }
  return text.substr(0, text.find_last_not_of(" .") + 1);
}

}  // namespace

Wire::Wire(const Address& address, std::chrono::seconds patience)
    : connection_(nullptr, PQfinish), patience_(patience), stop_(address.stop) {
  if (stop_.stop_requested()) throw Failure("this master is leaving off");
  connection_.reset(connect(address));
  if (PQstatus(connection_.get()) != CONNECTION_OK)
    fail_to_connect(one_line(PQerrorMessage(connection_.get())));
  PQsetNoticeProcessor(
      connection_.get(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
  require(PQsetnonblocking(connection_.get(), 1) == 0 && PQenterPipelineMode(connection_.get()) == 1);
}

void Wire::send(const std::string& sql, const Parameters& parameters) {
  if (unanswered_ > max_unanswered_bytes) finish();
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> sizes;
  for (const auto& [type, value] : parameters) {
    types.push_back(static_cast<Oid>(type));
    values.push_back(value ? value->data() : nullptr);
    sizes.push_back(value ? static_cast<int>(value->size()) : 0);
    unanswered_ += sizes.back();
  }
  unanswered_ += statement_bytes;
  const int count = static_cast<int>(parameters.size());
  const auto [name, is_new] = names_.try_emplace(sql, std::to_string(names_.size()));
  if (is_new)
    require(PQsendPrepare(connection_.get(), name->second.c_str(), sql.c_str(), count, types.data()) == 1);
  const std::vector formats(parameters.size(), binary);
  require(PQsendQueryPrepared(connection_.get(), name->second.c_str(), count, values.data(), sizes.data(),
                              formats.data(), binary) == 1);
}

void Wire::push() { require(PQflush(connection_.get()) >= 0); }

Answer Wire::finish() {
  if (std::exchange(unanswered_, 0) == 0) return last_;
  require(PQpipelineSync(connection_.get()) == 1);
  while (true) {
    const std::optional<Answer> answer = read();  // Nothing marks the end of each statement's answers.
    if (!answer) continue;
    if (PQresultStatus(answer->result_.get()) == PGRES_PIPELINE_SYNC) return last_;
    check(*answer);
    last_ = *answer;
    changed_rows_ += last_.changed_rows();
  }
}

// A pipeline takes only single statements.
void Wire::run_script(const std::string& sql) {
  finish();
  require(PQexitPipelineMode(connection_.get()) == 1 && PQsendQuery(connection_.get(), sql.c_str()) == 1);
  while (const std::optional<Answer> answer = read()) check(*answer);
  require(PQenterPipelineMode(connection_.get()) == 1);
}

// A server that closes a connection says why first, so it can take two reads to see the end.
bool Wire::is_sound() {
  pollfd socket{.fd = PQsocket(connection_.get()), .events = POLLIN};
  while (::poll(&socket, 1, 0) > 0) {
    if (PQconsumeInput(connection_.get()) != 1) return false;
  }
  return true;
}

std::optional<Answer> Wire::read() {
  while (PQisBusy(connection_.get()) == 1) await_socket();
  PGresult* result = PQgetResult(connection_.get());
  if (result != nullptr) return Answer(result);
  require(PQstatus(connection_.get()) == CONNECTION_OK);
  return std::nullopt;
}

// The details of an error are left out, for they quote rows.
void Wire::check(const Answer& answer) const {
  const PGresult* result = answer.result_.get();
  if (PQresultStatus(result) == PGRES_COMMAND_OK || PQresultStatus(result) == PGRES_TUPLES_OK) return;
  const char* message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  const char* severity = PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
  require(message != nullptr && severity != nullptr);
  if (std::string_view(severity) == "ERROR") throw Refusal(one_line(message));
  throw Failure(one_line(message));
}

// Silence is counted in turns, so that time in which this process stood still is not held against the server.
void Wire::await_socket() {
  const int unsent = PQflush(connection_.get());
  require(unsent >= 0);
  if (PQisBusy(connection_.get()) == 0) return;  // Flushing may read as well.
  pollfd socket{.fd = PQsocket(connection_.get()), .events = POLLIN};
  if (unsent > 0) socket.events |= POLLOUT;
  for (auto left = patience_ / (stop_check_ms * 1ms); ::poll(&socket, 1, stop_check_ms) <= 0; --left) {
    if (stop_.stop_requested()) throw Failure("this master is leaving off");
    if (left == 0) throw Failure(fmt::format("the server has not answered for {} s", patience_.count()));
  }
  require(PQconsumeInput(connection_.get()) == 1);
}

void Wire::require(bool success) const {
  if (!success) throw Failure(one_line(PQerrorMessage(connection_.get())));
}

}  // namespace traygrid::store::postgres
