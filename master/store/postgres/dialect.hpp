// Puts the store's statements into PostgreSQL's words.
#pragma once

#include <string>
#include <string_view>

namespace traygrid::store::postgres {

// Numbers the parameters, and drops the hints for SQLite's planner.
std::string translate(std::string_view sql);

// The same statement for many rows at once: each of its parameters becomes an array.
std::string translate_for_bulk(std::string_view sql, std::size_t parameters);

}  // namespace traygrid::store::postgres
