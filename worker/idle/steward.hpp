// Stands for the machine's owner within the agent: keeps the rules, gathers readings, answers the tray, and
// says what the grid may have. Nothing that the master sends reaches the rules.
//
// Any thread may call, and no call waits for a probe, the master or the disk.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "worker/idle/judge.hpp"
#include "worker/idle/local_socket.hpp"
#include "worker/idle/record.hpp"
#include "worker/idle/thermostat.hpp"

namespace traygrid::idle {

// What the agent is doing.
struct Activity {
  bool connected = false;
  std::string url;
  std::vector<RunningJob> jobs;
  bool has_gpus = false;
  bool holds_packs = false;  // Frozen ones too.

  bool operator==(const Activity&) const = default;
};

class Steward {
 public:
  struct Options {
    std::filesystem::path data;
    std::optional<std::filesystem::path> shared_socket;  // In place of the private one in `data`.
    Choices choices;
    std::function<void()> ruling_changed;  // Neither may call back.
    std::function<void()> leave;
    std::string limitation;  // These two are as in Status.
    std::string remedy;
  };

  // Throws bad_input for a rule that it cannot read.
  explicit Steward(Options options);
  ~Steward();

  Ruling ruling() const;
  // Nothing unless the owner allows the machine to be woken.
  std::optional<WakeConsent> wake_consent() const;
  void report(const Activity& activity);
  void credit_pack(const std::string& owner, const std::string& app, double core_seconds);
  // Makes its record and its socket again if they have been removed. It waits for the disk, and only one
  // thread may call it.
  void restore_files();

 private:
  using Clock = std::chrono::steady_clock;
  struct Tray {
    Sighting sighting;
    Clock::time_point heard;
  };

  // These take the mutex.
  void watch_machine(const std::stop_token& stop);
  void watch_cards(const std::stop_token& stop);
  std::string answer(const Caller& caller, const std::string& line);
  void save();
  void listen();

  // These need it held.
  void obey(const Caller& caller, const Request& request);
  void choose(const Choices& own);
  Choices merged(Choices own) const;
  void rule();
  Status status() const;
  bool is_computing() const { return !activity_.jobs.empty(); }

  const Options options_;
  const hardware::Machine machine_ = hardware::inspect_machine();

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Record record_;
  bool unsaved_ = false;
  bool has_record_ = false;  // On the disk.
  bool has_socket_ = false;  // As a file.
  Rules rules_;
  Readings readings_{.machine_problem = "it has only just started", .cards = std::vector<CardUse>()};
  std::map<std::pair<std::string, std::string>, Tray> trays_;  // By account and desktop.
  Thermostat thermostat_;
  Activity activity_;
  Ruling ruling_;

  std::mutex saving_;
  std::jthread machine_watch_;
  std::jthread card_watch_;
  std::optional<LocalServer> server_;
};

}  // namespace traygrid::idle
