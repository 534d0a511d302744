// `traygrid pilot slurm`: asks the master what waits and Slurm what runs, and lets the fleet follow.

#include "cli/commands.hpp"
#include "cli/pilot/relay.hpp"
#include "cli/pilot/settings.hpp"
#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "common/os/host.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;
using namespace pilot;
using Clock = std::chrono::steady_clock;

// A pilot's own profile is better than what was expected of it, but its node may have been an odd one.
constexpr std::chrono::minutes life_of_example{30};

Url relay_place(const std::string& text) {
  const bool has_host = !text.empty() && !text.starts_with(':');
  const bool has_port = text.find(':') != std::string::npos && !text.ends_with(']');
  try {
    Url place = Url::parse("https://" + (has_host ? text : "0.0.0.0" + text));
    if (place.host == "0.0.0.0" || place.host == "::") place.host.clear();
    if (!has_port) place.port = 0;
    return place;
  } catch (const Error&) {
    throw bad_input("--relay {}: write it as HOST, HOST:PORT or :PORT", text);
  }
}

class Watch {
 public:
  Watch(const PilotOptions& options, const Folder& folder, std::stop_token stop)
      : options_(options),
        folder_(folder),
        stop_(std::move(stop)),
        settings_(fleet_settings(options, folder)),
        orders_(draw_up_orders()),
        master_(orders_.access) {}

  void run() {
    if (options_.relay) open_relay(relay_place(*options_.relay));
    std::string last_complaint;
    for (; !stop_.stop_requested(); pause(time_between_polls(options_), stop_)) {
      try {
        take_turn();
        if (!std::exchange(last_complaint, "").empty()) log::info("the master and Slurm answer again");
      } catch (const Error& error) {
        if (stop_.stop_requested()) return;
        const bool may_pass =
            error.retry_can_help() || (has_begun_ && error.kind() == Error::Kind::untrusted);
        if (!may_pass) throw;
        if (std::exchange(last_complaint, error.what()) != error.what())
          log::warn("{}; trying again", error.what());
      }
    }
  }

 private:
  Orders draw_up_orders() const {
    Orders orders = folder_.load_orders();
    orders.name = options_.name;
    orders.scratch = options_.scratch.empty() ? "" : fs::absolute(options_.scratch).string();
    orders.worker_arguments = worker_arguments(options_);
    orders.access = find_worker_invite(options_, orders.access, stop_);
    orders.relay.reset();
    return orders;
  }

  // At the port that it last had, if that is free, for running pilots know no other.
  void open_relay(Url place) {
    if (!Url::parse(orders_.access.urls.front()).tls)
      throw bad_input("--relay needs an invite that begins with https://");
    try {
      relay_.emplace(place.host, place.port != 0 ? place.port : orders_.relay_port, orders_.relay_password);
    } catch (const Error&) {
      if (place.port != 0 || orders_.relay_port == 0) throw;
      relay_.emplace(place.host, 0, orders_.relay_password);
      log::warn("the relay's port {} is taken, so pilots that run already are cut off", orders_.relay_port);
    }
    relay_->allow(orders_.access.urls);
    place.port = orders_.relay_port = relay_->port();
    if (place.host.empty()) place.host = host_name();
    orders_.relay = place.authority();
    log::info("relaying for the nodes at {}", *orders_.relay);
  }

  // The orders are saved only once the master has taken the invite for a worker's.
  void begin() {
    ask();
    folder_.save_orders(orders_);
    slurm_.jobs();  // Without its controller, Slurm would foresee less.
    const Allocation allocation = slurm_.foresee(settings_.sbatch_arguments);
    expected_ = expected_profile(options_, orders_.group, allocation);
    expected_.release_key = orders_.access.key;
    orders_.wall_time = allocation.wall_time;
    folder_.save_orders(orders_);
    log::info("watching {}; the pilots' logs go to {}", orders_.access.urls.front(),
              (folder_.path() / "logs").string());
    has_begun_ = true;
  }

  // Slurm is left alone while there is nothing for it. It may be slow, so the master is asked after it.
  void take_turn() {
    if (!has_begun_) begin();
    const Demand early = ask();
    const bool concerns_slurm = early.pilots > 0 || fleet_.may_have_pilots();
    const std::vector<SlurmJob> jobs = concerns_slurm ? slurm_.jobs() : std::vector<SlurmJob>();
    fleet_.steer(jobs, concerns_slurm ? ask() : early);
  }

  Demand ask() {
    if (Clock::now() > example_expires_) example_.reset();
    const DemandRequest request{example_.value_or(expected_), options_.max_pilots};
    auto demand = master_.post<Demand>("/worker/demand", request, stop_);
    master_.learn_urls(demand.urls);
    if (demand.newest && fleet_.has_submitted(demand.newest->name)) {
      example_ = demand.newest;
      example_->name = options_.name;
      example_expires_ = Clock::now() + life_of_example;
    }
    if (relay_) {
      std::vector<std::string> urls = orders_.access.urls;
      for (const auto* more : {&demand.urls, &demand.blob_urls})
        urls.insert(urls.end(), more->begin(), more->end());
      relay_->allow(urls);
    }
    return demand;
  }

  const PilotOptions& options_;
  const Folder& folder_;
  std::stop_token stop_;
  Fleet::Settings settings_;
  Orders orders_;
  MasterClient master_;
  Slurm slurm_{folder_.path(), stop_};
  Fleet fleet_{settings_, slurm_, folder_};
  std::optional<Relay> relay_;
  WorkerProfile expected_ = expected_profile(options_, orders_.group, {});
  std::optional<WorkerProfile> example_;
  Clock::time_point example_expires_;
  bool has_begun_ = false;
};

// Running pilots go on with their packs, and leave by themselves.
void withdraw_queued_pilots(const Folder& folder) {
  try {
    const Slurm slurm(folder.path(), {});
    std::vector<SlurmJobId> queued;
    for (const SlurmJob& job : slurm.jobs()) {
      if (job.command == folder.script() && job.is_queued()) queued.push_back(job.id);
    }
    slurm.cancel_queued(queued);
    log::info("stopping; queued pilots cancelled: {}", queued.size());
  } catch (const Error& error) {
    log::warn("queued pilots, if there are any, are not cancelled: {}", error.what());
  }
}

void submit_pilots(const Invocation& typed, PilotOptions options) {
  options.sbatch_arguments = typed.job_options.argv;
  if (os_name() != "linux") throw bad_input("pilots are submitted from a cluster's login node, under Linux");
  check_label("--name", options.name);
  if (options.name.find('/') != std::string::npos) throw bad_input("--name cannot hold a '/'");
  const fs::path path =
      options.data.empty() ? data_folder() / "pilots" / options.name : fs::path(options.data);
  const DiskFile lock = lock_data_folder(path, "'traygrid pilot'");
  const Folder folder(path);
  Watch watch(options, folder, typed.stop);
  try {
    watch.run();
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::unauthenticated) withdraw_queued_pilots(folder);
    throw;
  }
  withdraw_queued_pilots(folder);
}

}  // namespace

void add_pilot_commands(const Subcommand& traygrid) {
  constexpr int most_pilots = 10'000;
  const Subcommand pilot =
      traygrid.add_group("pilot", "Run workers as jobs of a cluster", {"traygrid pilot slurm --help"});
  const Subcommand slurm = pilot.add(
      "slurm", "On a login node, submit workers while work waits; what follows -- goes to sbatch",
      {"traygrid pilot slurm --join worker.invite --max-pilots 20 --wall-time 4h -- --partition cpu -c 16"});
  PilotOptions& options = slurm.runs(submit_pilots);
  const OptionRules count{.bounds = {{1, most_pilots}}};
  slurm.option("--join", &options.invite, "INVITE",
               "A file that holds a worker invite [made through an admin's login]",
               {.variable = "TRAYGRID_WORKER_INVITE"});
  slurm.option("--max-pilots", &options.max_pilots, "N", "The most at once, running or queued [10]", count);
  slurm.option("--max-queued", &options.max_queued, "N", "The most that wait in Slurm's queue [4]", count);
  slurm.option("--wall-time", &options.wall_time, "TIME",
               "Of each pilot, such as 4h [the partition's default]");
  slurm.option("--idle", &options.idle, "TIME", "A pilot leaves after so long without work [1m]");
  slurm.option("--poll", &options.poll, "TIME", "How often to ask the master and Slurm [10s]");
  slurm.flag_or_option("--relay", &options.relay, "[HOST][:PORT]",
                       "Let nodes reach the master through this machine [its name, and any port]");
  slurm.option("--name", &options.name, "NAME", "What these pilots are called; one for each kind [pilot]");
  slurm.option("--data", &options.data, "DIR",
               "A folder that the nodes see too [~/.local/share/traygrid/pilots/NAME]");

  const OptionRules workers{.group = "For the workers"};
  slurm.option("--tag", &options.tags, "TAG", "Something that jobs can ask for with --needs", workers);
  slurm.option("--share", &options.shares, "DIR[:rw]", "Let packs read this folder, or also write to it",
               workers);
  slurm.option("--sandbox", &options.sandbox, "MODE", "on, namespaces, landlock or off [on]",
               {.choices = {"on", "namespaces", "landlock", "off"}, .group = workers.group});
  slurm.flag("--allow-network", &options.allow_network, "Let packs that ask for it reach the network",
             workers);
  slurm.option("--scratch", &options.scratch, "DIR",
               "Where on a node packs run [$SLURM_TMPDIR, $TMPDIR or /tmp]", workers);
  slurm.option("--cache-size", &options.cache_size, "SIZE",
               "How much of past packs' inputs to keep there [20G]", workers);

  const Subcommand node = pilot.add("node", "Be one pilot", {});
  node.option("--data", &node.runs(be_pilot), "DIR", "", {.required = true});
  node.hide();
}

}  // namespace traygrid::cli
