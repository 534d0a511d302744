// One connection to PostgreSQL, in libpq's pipeline mode: statements are sent without waiting for each other.
// Once a call has thrown, the wire is of no more use.
#pragma once

#include <chrono>
#include <map>
#include <utility>

#include "master/store/connection.hpp"
#include "master/store/postgres/values.hpp"

struct pg_conn;

namespace traygrid::store::postgres {

// The server has refused a statement, so its transaction has not been committed.
class Refusal : public Failure {
 public:
  using Failure::Failure;
};

class Wire {
 public:
  // `patience` is the longest silence that is borne.
  Wire(const Address& address, std::chrono::seconds patience);

  // Prepares the statement, if this is its first time.
  void send(const std::string& sql, const Parameters& parameters = {});
  // Sets what has been sent on its way.
  void push();
  // Waits for all that has been sent, and returns the last answer. Outside a transaction, that commits.
  Answer finish();
  void run_script(const std::string& sql);

  // False if the server has hung up while the wire lay idle.
  bool is_sound();
  // By the statements that have been answered since the last call.
  std::int64_t take_changed_rows() { return std::exchange(changed_rows_, 0); }

 private:
  std::optional<Answer> read();
  void check(const Answer& answer) const;
  void await_socket();
  void require(bool success) const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  std::chrono::seconds patience_;
  std::stop_token stop_;
  std::map<std::string, std::string> names_;  // Of prepared statements, by their text.
  std::size_t unanswered_ = 0;                // An estimate, in bytes.
  Answer last_;
  std::int64_t changed_rows_ = 0;
};

}  // namespace traygrid::store::postgres
