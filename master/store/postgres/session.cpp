#include "master/store/postgres/session.hpp"

#include "master/store/postgres/dialect.hpp"

namespace traygrid::store::postgres {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t bytes_per_push = 64 << 10;  // The server works on these while the next are made.
constexpr auto life_of_plans = 2s;                // A table may grow a millionfold before the server notices.

// Every statement is written for an index, and its plan is made once. A commit waits for the disk, and for
// synchronous replicas, whatever the server's default is.
constexpr const char* settings =
    "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off;"
    "SET enable_mergejoin = off; SET jit = off; SET plan_cache_mode = force_generic_plan;"
    "SET max_parallel_workers_per_gather = 0; SET default_transaction_isolation = 'read committed';"
    "SET statement_timeout = 0; SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0;"
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5;"
    "SELECT set_config('synchronous_commit', 'on', false)"
    "  WHERE current_setting('synchronous_commit') != 'remote_apply'";

std::chrono::seconds patience_of(const Address& address, Mode mode) {
  if (mode == Mode::sentinel) return 4s;
  return address.term.empty() ? 1h : 60s;  // A copy of a whole grid has long steps.
}

class PostgresStatement final : public Statement {
 public:
  PostgresStatement(Session& session, const std::string& sql)
      : session_(session), sql_(sql), translated_(translate(sql)) {}

  void bind_integer(std::optional<std::int64_t> number) override {
    parameters_.push_back(integer_parameter(number));
  }
  void bind_text(std::optional<std::string_view> text) override {
    parameters_.push_back({Type::bytes, std::optional<std::string>(text)});
  }

  bool next() override {
    if (!answer_) answer_ = session_.ask(translated_, parameters_);
    return ++row_ < answer_->rows();
  }
  void run() override { session_.run(translated_, parameters_); }
  void run_in_bulk(const Target& target) override {
    session_.run_in_bulk(sql_, target,
                         {std::move_iterator(parameters_.begin()), std::move_iterator(parameters_.end())});
  }
  void recall() override { answer_ = session_.recall(translated_, parameters_); }

  bool is_null(int column) override { return answer_->is_null(row_, column); }
  std::int64_t integer(int column) override { return answer_->integer(row_, column); }
  std::string_view text(int column) override { return answer_->bytes(row_, column); }

  void reset() noexcept override {
    parameters_.clear();
    answer_.reset();
    row_ = -1;
  }

 private:
  Session& session_;
  const std::string& sql_;
  std::string translated_;
  Parameters parameters_;
  std::optional<Answer> answer_;
  int row_ = -1;
};

}  // namespace

template <typename Action>
auto Session::on_wire(Action action) {
  try {
    if (!in_transaction_ && (!wire_ || !wire_->is_sound())) connect();
    if (!wire_) throw Failure("the transaction has been given up");
    return action(*wire_);
  } catch (const Failure&) {
    wire_.reset();
    throw;
  }
}

std::unique_ptr<Statement> Session::prepare(std::string_view sql) {
  return std::make_unique<PostgresStatement>(*this, *texts_.emplace(sql).first);
}

void Session::run_script(const std::string& sql) {
  recalled_.clear();
  on_wire([&](Wire& wire) {
    bulk_.send(wire);
    wire.run_script(sql);
  });
}

std::int64_t Session::changed_rows() {
  return on_wire([](Wire& wire) { return wire.finish().changed_rows(); });
}

void Session::begin() {
  on_wire([&](Wire& wire) {
    wire.send(mode_ == Mode::reader ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" : "BEGIN");
    if (const auto now = std::chrono::steady_clock::now(); now - planned_at_ > life_of_plans) {
      planned_at_ = now;
      wire.send("DISCARD PLANS");
    }
    if (is_fenced()) wire.send("SELECT fence()");
  });
  in_transaction_ = true;
}

void Session::commit() {
  if (!wire_) throw Failure("the transaction has been given up");
  try {
    ask("COMMIT", {});
  } catch (const Refusal&) {
    throw;
  } catch (const Failure&) {
    throw InDoubt("the connection broke during a commit");
  }
  recalled_.clear();
  changed_rows_ += wire_->take_changed_rows();
  in_transaction_ = false;
}

void Session::roll_back() noexcept {
  bulk_.clear();
  recalled_.clear();
  try {
    if (in_transaction_ && wire_) ask("ROLLBACK", {});
    if (wire_) wire_->take_changed_rows();
  } catch (const std::exception&) {
    wire_.reset();
  }
  in_transaction_ = false;
}

Answer Session::ask(const std::string& sql, const Parameters& parameters) {
  return on_wire([&](Wire& wire) {
    send(wire, sql, parameters);
    return wire.finish();
  });
}

Answer Session::recall(const std::string& sql, const Parameters& parameters) {
  if (!in_transaction_) return ask(sql, parameters);
  std::string question = sql;
  for (const auto& [type, value] : parameters)
    question += value ? fmt::format(" {} {}", value->size(), *value) : " -";
  if (const auto known = recalled_.find(question); known != recalled_.end()) return known->second;
  const Answer answer = on_wire([&](Wire& wire) {
    wire.send(sql, parameters);
    return wire.finish();
  });
  return recalled_[question] = answer;
}

void Session::run(const std::string& sql, const Parameters& parameters) {
  if (!in_transaction_) return void(ask(sql, parameters));
  on_wire([&](Wire& wire) { send(wire, sql, parameters); });
}

void Session::run_in_bulk(const std::string& sql, const Target& target, Parameters parameters) {
  if (!in_transaction_) return run(translate(sql), parameters);
  bulk_.add(sql, target, std::move(parameters));
  if (bulk_.bytes() < bytes_per_push) return;
  on_wire([&](Wire& wire) {
    bulk_.send(wire);
    wire.push();
  });
}

// The last wire's transaction may still be on its way. Once this one is the writer, that has ended or never
// will.
void Session::connect() {
  wire_.reset();
  wire_.emplace(address_, patience_of(address_, mode_));
  wire_->run_script(settings);
  if (is_fenced()) wire_->run_script("SELECT become_writer()");
}

void Session::send(Wire& wire, const std::string& sql, const Parameters& parameters) {
  if (!sql.starts_with("SELECT")) recalled_.clear();
  bulk_.send(wire);
  wire.send(sql, parameters);
}

}  // namespace traygrid::store::postgres

namespace traygrid::store {

std::unique_ptr<Connection> open_postgres(const Address& address, Mode mode) {
  return std::make_unique<postgres::Session>(address, mode);
}

}  // namespace traygrid::store
