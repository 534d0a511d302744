// Read-only connections for the threads that answer questions. They see committed state alone, and never wait
// for the writer.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "master/store/checksums.hpp"

namespace traygrid::store {

class Readers {
 public:
  // Has a damaged record set right, and returns once that is committed.
  using Repair = std::function<void(const DamagedRecord&)>;

  explicit Readers(Address address, Repair repair = {})
      : address_(std::move(address)), repair_(std::move(repair)) {}

  // Returns `question(database, args...)`, which sees the database as of one moment. A question that meets a
  // damaged record is asked again after its repair.
  template <typename Question, typename... Args>
  auto ask(Question question, const Args&... args) {
    for (std::optional<DamagedRecord> repaired;; repair_(*repaired)) {
      try {
        const Loan loan(borrow(), GiveBack{this});
        loan->begin();
        return question(*loan, args...);
      } catch (const RecordDamage& damage) {
        if (!repair_ || std::exchange(repaired, damage.record()) == damage.record()) throw;
      }
    }
  }

  // Reads all of SQLite's file, and throws Corruption if its structure is broken. PostgreSQL checks its own.
  void check_pages();
  bool is_corrupt() const { return *address_.is_corrupt; }

 private:
  struct GiveBack {
    Readers* readers;
    void operator()(Database* database) const;
  };
  using Loan = std::unique_ptr<Database, GiveBack>;

  Database* borrow();

  Address address_;
  Repair repair_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::size_t opened_ = 0;
  std::vector<std::unique_ptr<Database>> idle_;
};

}  // namespace traygrid::store
