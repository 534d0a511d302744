#include "master/store/pack_data.hpp"

#include <utility>

#include "master/store/checksums.hpp"

namespace traygrid::store {
namespace {

constexpr std::size_t page_bytes = 600;  // Small enough to need no overflow page in SQLite.

}  // namespace

void add_pack_data(Database& database, const PackId& pack, const PackData& data) {
  const CheckedJson record(data);
  database.run("INSERT INTO pack_data VALUES (?, ?, ?, ?, ?)", pack, record.text, record.checksum);
}

void add_table(Database& database, JobId job, const TableRows& rows) {
  for (std::size_t next = 0; next < rows.size();) {
    const std::size_t start = next + 1;
    std::string page;
    while (next < rows.size() && page.size() < page_bytes)
      page.append(page.empty() ? "[" : ",").append(to_json(rows[next++]));
    page += ']';
    database.run("INSERT INTO table_pages VALUES (?, ?, ?, ?)", job, start, page, checksum_of(page));
  }
}

PackData PackDataReader::load(const PackId& pack) {
  if (std::exchange(job_, pack.job) != pack.job) {
    has_data_ = database_.recall("SELECT 1 FROM pack_data WHERE job = ? LIMIT 1", job_).next();
    has_table_ = database_.recall("SELECT 1 FROM table_pages WHERE job = ? LIMIT 1", job_).next();
    page_ = {};
  }
  PackData data;
  if (has_data_) {
    Rows found = database_.recall(
        "SELECT data, checksum FROM pack_data WHERE job = ? AND round = ? AND idx = ?", pack);
    if (found.next())
      data = take_checked<PackData>(found,
                                    {DamagedRecord::Kind::instructions, pack.job, pack.round, pack.index});
  }
  if (has_table_) data.values = row_of(pack);
  return data;
}

// Empty if the job is being deleted.
std::vector<std::string> PackDataReader::row_of(const PackId& pack) {
  const auto is_at_hand = [&] {
    return pack.index >= page_start_ && pack.index < page_start_ + std::ssize(page_);
  };
  if (!is_at_hand()) {
    Rows found = database_.recall(
        "SELECT start, rows, checksum FROM table_pages WHERE job = ? AND start <= ? ORDER BY start DESC "
        "LIMIT 1",
        pack.job, pack.index);
    if (found.next()) {
      const auto start = found.take<std::int64_t>();
      page_ = take_checked<TableRows>(found, {DamagedRecord::Kind::table, pack.job, 1, start});
      page_start_ = start;
    }
  }
  return is_at_hand() ? page_[pack.index - page_start_] : std::vector<std::string>();
}

}  // namespace traygrid::store
