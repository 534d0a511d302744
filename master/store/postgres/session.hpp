// A connection that outlives its wires. Any failure drops the wire, which rolls its transaction back; the
// next transaction, or statement outside one, makes a new wire.
#pragma once

#include <set>

#include "master/store/postgres/bulk.hpp"

namespace traygrid::store::postgres {

class Session final : public Connection {
 public:
  Session(Address address, Mode mode) : address_(std::move(address)), mode_(mode) {}

  std::unique_ptr<Statement> prepare(std::string_view sql) override;
  void run_script(const std::string& sql) override;
  std::int64_t changed_rows() override;
  std::int64_t all_changed_rows() const override { return changed_rows_; }

  void begin() override;
  void commit() override;
  void roll_back() noexcept override;

  // For its statements. Only `run_in_bulk` takes SQL that is not translated yet.
  Answer ask(const std::string& sql, const Parameters& parameters);
  Answer recall(const std::string& sql, const Parameters& parameters);
  void run(const std::string& sql, const Parameters& parameters);
  void run_in_bulk(const std::string& sql, const Target& target, Parameters parameters);

 private:
  template <typename Action>
  auto on_wire(Action action);
  void connect();
  void send(Wire& wire, const std::string& sql, const Parameters& parameters);
  bool is_fenced() const { return mode_ == Mode::writer && !address_.term.empty(); }

  Address address_;
  Mode mode_;
  std::optional<Wire> wire_;
  bool in_transaction_ = false;
  std::set<std::string> texts_;  // Of all statements.
  Bulk bulk_;
  std::map<std::string, Answer> recalled_;
  std::int64_t changed_rows_ = 0;
  std::chrono::steady_clock::time_point planned_at_;
};

}  // namespace traygrid::store::postgres
