#include "worker/idle/steward.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "common/net/link_allowance.hpp"
#include "common/os/disk.hpp"
#include "common/pause.hpp"
#include "common/protocol/json.hpp"
#include "common/text/quantities.hpp"
#include "worker/idle/platform.hpp"
#include "worker/idle/probe.hpp"

namespace traygrid::idle {
namespace {

using namespace std::chrono_literals;

constexpr auto busy_period = 500ms;  // Between readings, while packs run.
constexpr auto calm_period = 5s;
constexpr auto sensor_patience = 3s;
constexpr auto busy_card_period = 5s;
constexpr auto calm_card_period = 2min;
constexpr auto card_patience = 20s;
constexpr auto tray_memory = 6s;
constexpr std::size_t most_trays = 64;
constexpr auto saving_period = 5min;

bool is_there(const std::filesystem::path& path) {
  std::error_code unknown;
  return std::filesystem::exists(path, unknown);
}

std::filesystem::path socket_path(const Steward::Options& options) {
  return options.shared_socket.value_or(options.data / socket_name);
}

LocalTime local_time(std::time_t now) {
  const std::tm calendar = local_calendar(now);
  return {std::chrono::weekday(calendar.tm_wday),
          std::chrono::hours(calendar.tm_hour) + std::chrono::minutes(calendar.tm_min)};
}

}  // namespace

Steward::Steward(Options options)
    : options_(std::move(options)), record_(load_record(options_.data / record_name)) {
  choose(record_.choices);
  rule();
  machine_watch_ = std::jthread([this](const std::stop_token& stop) { watch_machine(stop); });
  card_watch_ = std::jthread([this](const std::stop_token& stop) { watch_cards(stop); });
  has_record_ = is_there(options_.data / record_name);
  listen();
}

void Steward::restore_files() {
  if (has_socket_ && !is_there(socket_path(options_))) listen();
  if (is_there(options_.data / record_name)) return;
  std::unique_lock lock(mutex_);
  if (!std::exchange(has_record_, false)) return;
  unsaved_ = true;
  lock.unlock();
  save();
}

void Steward::listen() {
  try {
    server_.emplace(socket_path(options_), options_.shared_socket.has_value(),
                    [this](const Caller& caller, const std::string& line) { return answer(caller, line); });
  } catch (const Error& error) {
    log::warn("{}; the tray and 'traygrid-worker pause' cannot reach this worker", error.what());
  }
  has_socket_ = server_ && is_there(socket_path(options_));
}

Steward::~Steward() {
  server_.reset();
  save();
}

Ruling Steward::ruling() const {
  const std::scoped_lock lock(mutex_);
  return ruling_;
}

std::optional<WakeConsent> Steward::wake_consent() const {
  constexpr std::chrono::seconds for_ever = std::chrono::years(10);
  const std::time_t now = std::time(nullptr);
  const std::scoped_lock lock(mutex_);
  if (!rules_.wake) return std::nullopt;
  WakeConsent consent{
      half_hours_within(rules_.hours, std::chrono::sys_seconds(std::chrono::seconds(now)), local_time(now))};
  if (ruling_.withheld) consent.rest = rules_.idle_after;
  if (const auto& pause = record_.pause)
    consent.rest =
        pause->until ? std::clamp(std::chrono::seconds(*pause->until - now), 0s, for_ever) : for_ever;
  return consent;
}

void Steward::report(const Activity& activity) {
  const std::scoped_lock lock(mutex_);
  if (activity == activity_) return;
  activity_ = activity;
  if (readings_.is_finishing) rule();
  if (rules_.needs_readings()) changed_.notify_all();
}

void Steward::credit_pack(const std::string& owner, const std::string& app, double core_seconds) {
  const std::scoped_lock lock(mutex_);
  record_.credit_pack(owner, app, core_seconds);
  unsaved_ = true;
}

// This is also the clock by which pauses end and hours begin.
void Steward::watch_machine(const std::stop_token& stop) {
  Probe sensor({.program = sensor_program, .arguments = {"--machine"}}, sensor_patience);
  for (auto next_save = Clock::now() + saving_period; !stop.stop_requested();) {
    std::unique_lock lock(mutex_);
    const bool reads = rules_.needs_readings();
    const Question question{options_.data.string(), !rules_.always && rules_.keep_awake && is_computing(),
                            rules_.pause_for};
    lock.unlock();

    std::optional<MachineReadings> machine;
    std::string problem = "it has only just begun to look";
    try {
      reads ? void(machine = from_json<MachineReadings>(sensor.ask(to_json(question), stop))) : sensor.end();
    } catch (const Error& error) {
      problem = error.what();
    }
    if (stop.stop_requested()) return;
    lock.lock();
    thermostat_.note(Clock::now(), machine ? machine->celsius : std::nullopt, rules_.max_celsius, rules_.cpus,
                     is_computing());
    readings_.cores_shed = thermostat_.cores_shed();
    readings_.machine = std::move(machine);
    readings_.machine_problem = std::move(problem);
    rule();
    lock.unlock();

    if (Clock::now() > next_save) {
      save();
      next_save = Clock::now() + saving_period;
    }
    pause(busy_period, stop);
    lock.lock();
    changed_.wait_for(lock, stop, calm_period - busy_period, [&] {
      return rules_.needs_readings() &&
             (!reads || is_computing() || question.keep_awake || question.programs != rules_.pause_for);
    });
  }
}

// Each look has a child of its own, so that an idle worker neither holds the driver open nor pays for it.
void Steward::watch_cards(const std::stop_token& stop) {
  const auto matters = [&] {
    return !rules_.always && rules_.gpu && activity_.has_gpus && !ruling_.withheld;
  };
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, matters) && !stop.stop_requested()) {
    lock.unlock();
    std::optional<std::vector<CardUse>> cards;
    try {
      Probe sensor({.program = sensor_program, .arguments = {"--gpus"}}, card_patience);
      cards = from_json<std::vector<CardUse>>(sensor.ask("", stop));
    } catch (const Error& error) {
      if (stop.stop_requested()) return;
      log::warn("cannot tell whether other programs use the GPUs: {}", error.what());
    }
    lock.lock();
    readings_.cards = std::move(cards);
    rule();
    changed_.wait_for(lock, stop, busy_card_period, [] { return false; });
    changed_.wait_for(lock, stop, calm_card_period, [&] { return is_computing(); });
  }
}

std::string Steward::answer(const Caller& caller, const std::string& line) {
  try {
    const auto request = from_json<Request>(line);
    std::unique_lock lock(mutex_);
    obey(caller, request);
    rule();
    const Reply reply{status()};
    lock.unlock();
    if (request.verb != Verb::status) save();
    return to_json(reply);
  } catch (const Error& error) {
    return to_json(Reply{.refusal = error.what()});
  }
}

void Steward::save() {
  const std::scoped_lock one_at_a_time(saving_);
  std::unique_lock lock(mutex_);
  if (!std::exchange(unsaved_, false)) return;
  const std::string text = to_json(record_, json::Layout::indented) + '\n';
  lock.unlock();
  try {
    save_private_file(options_.data / record_name, text);
    lock.lock();
    has_record_ = true;
  } catch (const std::runtime_error& error) {
    log::warn("the owner's settings hold, but are not saved yet: {}", error.what());
    lock.lock();
    unsaved_ = true;
  }
}

// Whoever can reach the socket may ask for a rest, and take that back. All else is for the owner.
void Steward::obey(const Caller& caller, const Request& request) {
  if (const std::pair key(caller.account, request.name);
      request.sighting && (trays_.size() < most_trays || trays_.contains(key)))
    trays_[key] = {*request.sighting, Clock::now()};
  if (request.verb == Verb::status) return;

  const bool seated = !rules_.always && readings_.machine &&
                      std::ranges::count(readings_.machine->sessions, caller.account, &Session::account) > 0;
  const bool own_pause =
      (request.verb == Verb::pause || request.verb == Verb::resume || request.verb == Verb::finish) &&
      (!record_.pause || record_.pause->account == caller.account);
  if (!caller.privileged && !seated && !own_pause)
    throw bad_input("only somebody who sits at this machine, or its administrator, may do that");

  if (request.verb == Verb::pause)
    record_.pause = {end_of_pause(request.value, std::time(nullptr)), caller.account};
  if (request.verb == Verb::finish) record_.pause = {.account = caller.account, .after_packs = true};
  if (request.verb == Verb::resume) record_.pause.reset();
  if (request.verb == Verb::reset) choose({});
  if (request.verb == Verb::leave) options_.leave();
  if (request.verb == Verb::set) {
    Choices own = record_.choices;
    own[request.name] = request.value;
    choose(own);
  }
  unsaved_ = true;
  changed_.notify_all();
}

void Steward::choose(const Choices& own) {
  rules_ = parse_rules(merged(own), machine_);
  record_.choices = own;
}

Choices Steward::merged(Choices own) const {
  own.insert(options_.choices.begin(), options_.choices.end());
  return own;
}

void Steward::rule() {
  const std::time_t now = std::time(nullptr);
  readings_.now = local_time(now);
  if (record_.pause && !activity_.holds_packs) record_.pause->after_packs = false;
  readings_.is_finishing = record_.pause && record_.pause->after_packs;
  readings_.paused = record_.pause ? describe(*record_.pause, now) : std::nullopt;
  if (!readings_.paused) record_.pause.reset();
  std::erase_if(trays_, [](const auto& tray) { return Clock::now() - tray.second.heard > tray_memory; });
  readings_.sightings.clear();
  for (const auto& [key, tray] : trays_) readings_.sightings.emplace(key.first, tray.sighting);

  Ruling ruling = judge(rules_, readings_);
  if (ruling == ruling_) return;
  if (ruling.withheld != ruling_.withheld) {
    // Admins get no record of when somebody sat here, or of what they ran.
    const auto& withheld = ruling.withheld;
    log::write_privately(
        log::Level::info,
        withheld ? fmt::format("{} ({})", withheld->paused ? "paused" : "waiting", withheld->reason)
                 : "free to compute");
  }
  if (ruling.is_cooling && ruling.limits.cpus < ruling_.limits.cpus)
    log::info("the processor is hot, so packs get only {}", counted(ruling.limits.cpus, "core"));
  ruling_ = std::move(ruling);
  link_allowance().set(ruling_.limits.bytes_per_second, ruling_.limits.bars_transfers);
  changed_.notify_all();
  options_.ruling_changed();
}

Status Steward::status() const {
  Status status{.state = State::waiting,
                .reason = "the grid has no work for it",
                .contributed = record_.contributed,
                .url = activity_.url,
                .rules = with_defaults(merged(record_.choices)),
                .limitation = options_.limitation,
                .remedy = options_.remedy,
                .helped = record_.helped,
                .cores_shed = readings_.cores_shed};
  if (readings_.paused) {
    status.state = State::paused;
    status.reason = *readings_.paused;
    if (readings_.is_finishing) status.jobs = activity_.jobs;
  } else if (is_computing() && !ruling_.withheld) {
    status.state = State::computing;
    status.reason.clear();
    status.jobs = activity_.jobs;
  } else if (!activity_.connected) {
    status.state = State::offline;
    status.reason = "it is not in touch with the master";
  } else if (ruling_.withheld) {
    status.reason = ruling_.withheld->reason;
  }
  return status;
}

}  // namespace traygrid::idle
