// What the owner has decided, and what the machine has given. It is kept in owner.json in the data folder.
#pragma once

#include <ctime>

#include "worker/idle/control.hpp"

namespace traygrid::idle {

inline constexpr const char* record_name = "owner.json";

struct Pause {
  std::optional<std::int64_t> until;  // In Unix time, which goes on while the machine sleeps or is off.
  std::string account;
  bool after_packs = false;  // Those that have begun may finish.
};
BOOST_DESCRIBE_STRUCT(Pause, (), (until, account, after_packs))

struct Record {
  Choices choices;  // They override the command line.
  std::optional<Pause> pause;
  Contribution contributed;
  std::vector<Help> helped;  // The latest comes first.

  void credit_pack(const std::string& owner, const std::string& app, double core_seconds);
};
BOOST_DESCRIBE_STRUCT(Record, (), (choices, pause, contributed, helped))

// Throws bad_input if the file is damaged: to guess would be to override the owner.
Record load_record(const std::filesystem::path& file);

// `length` is as in a Request. Throws bad_input.
std::optional<std::int64_t> end_of_pause(std::string_view length, std::time_t now);

// "until resumed" or "until Fri 05 Mar, 14:30"; nothing once it is over.
std::optional<std::string> describe(const Pause& pause, std::time_t now);

}  // namespace traygrid::idle
