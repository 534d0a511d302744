#include "master/store/checksums.hpp"

#include <boost/crc.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace traygrid::store {
namespace {

using Kind = DamagedRecord::Kind;
using Key = std::vector<std::int64_t>;

constexpr std::size_t records_per_step = 16;  // One may take up to max_result_bytes.

struct CheckedTable {
  Kind kind;
  std::string_view name;
  std::string_view column;
  std::string_view key;
  std::string_view place;  // The job, round and index of a DamagedRecord.

  std::size_t key_size() const { return std::ranges::count(key, ',') + 1; }
  std::string key_parameters() const {
    return fmt::format("{}", fmt::join(std::vector(key_size(), '?'), ", "));
  }
};

// In the order of Kind.
constexpr std::array<CheckedTable, 8> tables{{
    {Kind::brief, "briefs", "brief", "job", "job, 1, 0"},
    {Kind::table, "table_pages", "rows", "job, start", "job, 1, start"},
    {Kind::instructions, "pack_data", "data", "job, round, idx", "job, round, idx"},
    {Kind::result, "packs", "products", "job, round, idx", "job, round, idx"},
    {Kind::vote, "votes", "result", "job, round, idx, attempt", "job, round, idx"},
    {Kind::plan, "plans", "plan", "job", "job, 1, 0"},
    {Kind::checkpoint, "checkpoints", "files", "job, idx", "job, 1, idx"},
    {Kind::piece, "feed_pieces", "data", "job, piece", "job, 1, piece"},
}};

struct Reading {
  Key key;
  DamagedRecord record;
  std::size_t bytes = 0;
  std::int64_t checksum = 0;  // Of what is there now.
  bool is_sound = true;
};

std::vector<Reading> read_where(Database& database, const CheckedTable& table, const std::string& condition,
                                const Key& values) {
  const auto statement = database.prepare(
      fmt::format("SELECT {0}, {1}, {2}, checksum FROM {3} WHERE {4} ORDER BY {0} LIMIT {5}", table.key,
                  table.place, table.column, table.name, condition, records_per_step));
  for (const std::int64_t value : values) statement->bind_integer(value);
  std::vector<Reading> readings;
  for (Rows rows(*statement); rows.next();) {
    Reading& reading = readings.emplace_back(Reading{Key(table.key_size()), {table.kind}});
    for (std::int64_t& value : reading.key) rows.into(value);
    rows.into(reading.record.job, reading.record.round, reading.record.index);
    const auto text = rows.take<std::optional<std::string>>();
    if (!text) continue;
    reading.bytes = text->size();
    reading.checksum = checksum_of(*text);
    reading.is_sound = reading.checksum == rows.take<std::int64_t>();
  }
  return readings;
}

// Moves `last_key` on, and leaves it empty at the end of the table.
std::vector<Reading> read_on(Database& database, const CheckedTable& table, Key& last_key) {
  last_key.resize(table.key_size(), INT32_MIN);
  auto readings =
      read_where(database, table, fmt::format("({}) > ({})", table.key, table.key_parameters()), last_key);
  last_key = readings.size() < records_per_step ? Key() : readings.back().key;
  return readings;
}

}  // namespace

std::string DamagedRecord::description() const {
  const std::string owner = pack().is_plan() ? fmt::format("the plan step of round {} of job {}", round, job)
                            : round > 1      ? fmt::format("pack {} in round {} of job {}", index, round, job)
                                             : fmt::format("pack {} of job {}", index, job);
  switch (kind) {
    case Kind::brief: return fmt::format("the stored description of job {} is damaged", job);
    case Kind::table: return fmt::format("the stored table of job {} is damaged from row {} on", job, index);
    case Kind::plan:
      return fmt::format("the stored plan of job {}, which lists its outputs, is damaged", job);
    case Kind::instructions: return fmt::format("the stored list of inputs of {} is damaged", owner);
    case Kind::vote: return fmt::format("a stored replica of {} is damaged", owner);
    case Kind::checkpoint: return fmt::format("the stored checkpoint of {} is damaged", owner);
    case Kind::piece: return fmt::format("the stored piece {} of job {} is damaged", index, job);
    case Kind::result: break;
  }
  return fmt::format("the stored result of {} is damaged", owner);
}

std::int64_t checksum_of(std::string_view text) {
  boost::crc_32_type crc;
  crc.process_bytes(text.data(), text.size());
  return crc.checksum();
}

bool RecordSurvey::at_end() const { return table_ == tables.size(); }

std::size_t RecordSurvey::step(Database& database, std::vector<DamagedRecord>& found) {
  std::size_t bytes = 0;
  for (const Reading& reading : read_on(database, tables.at(table_), last_key_)) {
    bytes += reading.bytes;
    if (!reading.is_sound) found.push_back(reading.record);
  }
  if (last_key_.empty()) ++table_;
  return bytes;
}

std::vector<DamagedRecord> find_damaged_records(Database& database) {
  std::vector<DamagedRecord> found;
  for (RecordSurvey survey; !survey.at_end();) survey.step(database, found);
  return found;
}

bool is_still_damaged(Database& database, const DamagedRecord& record) {
  const CheckedTable& table = tables.at(static_cast<std::size_t>(record.kind));
  return !std::ranges::all_of(read_where(database, table, fmt::format("({}) = (?, ?, ?)", table.place),
                                         {record.job.value, record.round, record.index}),
                              &Reading::is_sound);
}

void add_checksums(Database& database) {
  for (const CheckedTable& table : tables) {
    const auto update = database.prepare(fmt::format("UPDATE {} SET checksum = ? WHERE ({}) = ({})",
                                                     table.name, table.key, table.key_parameters()));
    Key last_key;
    do {
      for (const Reading& reading : read_on(database, table, last_key)) {
        if (reading.is_sound) continue;
        update->bind_integer(reading.checksum);
        for (const std::int64_t value : reading.key) update->bind_integer(value);
        update->run();
        update->reset();
      }
    } while (!last_key.empty());
  }
}

}  // namespace traygrid::store
