// What sets packs apart: their instructions and files, and their rows of a job's table.
#pragma once

#include "common/protocol/work.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// Without its values: those are the table's.
void add_pack_data(Database& database, const PackId& pack, const PackData& data);
void add_table(Database& database, JobId job, const TableRows& rows);

// Quickest for neighbouring packs of one job. It remembers what it has read, so it serves one request alone.
class PackDataReader {
 public:
  explicit PackDataReader(Database& database) : database_(database) {}

  PackData load(const PackId& pack);

 private:
  std::vector<std::string> row_of(const PackId& pack);

  Database& database_;
  JobId job_;
  bool has_data_ = false;
  bool has_table_ = false;
  std::int64_t page_start_ = 0;
  TableRows page_;
};

}  // namespace traygrid::store
