// Users' data that lies in the database (a job's description and table, instructions, plans, checkpoints and
// results, with their inline files) is stored as JSON beside its CRC-32, and checked whenever it is read.
#pragma once

#include "master/store/database.hpp"

namespace traygrid::store {

// Where one such record lies.
struct DamagedRecord {
  enum class Kind { brief, table, instructions, result, vote, plan, checkpoint, piece };

  Kind kind = Kind::result;
  JobId job;
  int round = 1;
  std::int64_t index = 0;  // Of its pack or piece, or of the first row on its page of the table.

  PackId pack() const { return {job, round, index}; }
  // Such as "the stored result of pack 7 of job 3 is damaged".
  std::string description() const;
  bool operator==(const DamagedRecord&) const = default;
};

class RecordDamage : public Failure {
 public:
  explicit RecordDamage(const DamagedRecord& record) : Failure(record.description()), record_(record) {}
  const DamagedRecord& record() const { return record_; }

 private:
  DamagedRecord record_;
};

std::int64_t checksum_of(std::string_view text);

// A record as it is stored.
struct CheckedJson {
  explicit CheckedJson(const auto& value) : text(to_json(value)), checksum(checksum_of(text)) {}

  std::string text;
  std::int64_t checksum;
};

// Reads two columns, a record and its checksum. Gives nothing unless they match.
template <typename T>
std::optional<T> take_if_sound(Rows& rows) {
  const auto text = rows.take<std::string>();
  if (rows.take<std::int64_t>() != checksum_of(text)) return std::nullopt;
  return from_json<T>(text);
}

// Likewise, but throws RecordDamage, as `record`, unless they match.
template <typename T>
T take_checked(Rows& rows, const DamagedRecord& record) {
  std::optional<T> value = take_if_sound<T>(rows);
  if (!value) throw RecordDamage(record);
  return std::move(*value);
}

// The same, of the first row.
template <typename T>
std::optional<T> first_checked(Rows rows, const DamagedRecord& record) {
  return rows.next() ? std::optional(take_checked<T>(rows, record)) : std::nullopt;
}

// Goes through all records in steps, each of which reads a few.
class RecordSurvey {
 public:
  bool at_end() const;
  // Adds those that are damaged to `found`, and returns the bytes that it read.
  std::size_t step(Database& database, std::vector<DamagedRecord>& found);

 private:
  std::size_t table_ = 0;
  std::vector<std::int64_t> last_key_;
};

std::vector<DamagedRecord> find_damaged_records(Database& database);
// False also if the record has gone.
bool is_still_damaged(Database& database, const DamagedRecord& record);
// For the records of a database from before there were checksums.
void add_checksums(Database& database);

}  // namespace traygrid::store
