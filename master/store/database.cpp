#include "master/store/database.hpp"

#include <fmt/chrono.h>

namespace traygrid::store {

std::string format_timestamp(std::int64_t seconds) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(seconds));
}

Database::Database(const Address& address, Mode mode)
    : is_postgres_(address.is_postgres()),
      connection_(is_postgres_ ? open_postgres(address, mode) : open_sqlite(address, mode)) {}

Statement& Database::statement_of(const char* sql) {
  std::unique_ptr<Statement>& statement = statements_[sql];
  if (!statement) statement = connection_->prepare(sql);
  return *statement;
}

}  // namespace traygrid::store
