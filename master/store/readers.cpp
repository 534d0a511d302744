#include "master/store/readers.hpp"

namespace traygrid::store {

constexpr std::size_t max_postgres_readers = 12;  // Each is a process of the server's.

// A new connection, for the others have sound copies of pages in memory.
void Readers::check_pages() {
  if (address_.is_postgres()) return;
  if (Database(address_, Mode::reader).one<std::string>("PRAGMA quick_check(1)") == "ok") return;
  *address_.is_corrupt = true;
  throw Corruption();
}

Database* Readers::borrow() {
  std::unique_lock lock(mutex_);
  returned_.wait(lock,
                 [&] { return !idle_.empty() || !address_.is_postgres() || opened_ < max_postgres_readers; });
  if (idle_.empty()) {
    idle_.push_back(std::make_unique<Database>(address_, Database::Mode::reader));
    ++opened_;
  }
  Database* database = idle_.back().release();
  idle_.pop_back();
  return database;
}

void Readers::GiveBack::operator()(Database* database) const {
  database->roll_back();
  const std::scoped_lock lock(readers->mutex_);
  readers->idle_.emplace_back(database);
  readers->returned_.notify_one();
}

}  // namespace traygrid::store
