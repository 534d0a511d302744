#include "master/store/readers.hpp"

namespace traygrid::store {

Database* Readers::borrow() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) idle_.push_back(std::make_unique<Database>(file_, Database::Mode::reader));
  Database* database = idle_.back().release();
  idle_.pop_back();
  return database;
}

void Readers::GiveBack::operator()(Database* database) const {
  database->roll_back();
  const std::scoped_lock lock(readers->mutex_);
  readers->idle_.emplace_back(database);
}

}  // namespace traygrid::store
