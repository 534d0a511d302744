// Read-only connections for the threads that answer questions. They see committed state alone, and never wait
// for the writer.
#pragma once

#include <condition_variable>
#include <mutex>

#include "master/store/database.hpp"

namespace traygrid::store {

class Readers {
 public:
  explicit Readers(Address address) : address_(std::move(address)) {}

  // Returns `question(database, args...)`, which sees the database as of one moment.
  template <typename Question, typename... Args>
  auto ask(Question question, const Args&... args) {
    const Loan loan(borrow(), GiveBack{this});
    loan->begin();
    return question(*loan, args...);
  }

 private:
  struct GiveBack {
    Readers* readers;
    void operator()(Database* database) const;
  };
  using Loan = std::unique_ptr<Database, GiveBack>;

  Database* borrow();

  Address address_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::size_t opened_ = 0;
  std::vector<std::unique_ptr<Database>> idle_;
};

}  // namespace traygrid::store
