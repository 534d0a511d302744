// What passes while a pack runs: its checkpoints, and what it prints.

#include "master/http/routes.hpp"
#include "master/store/leases.hpp"

namespace traygrid::http {
namespace {

// Nothing wakes a request when its pack prints, begins or ends, so it is kept no longer than this.
constexpr std::int64_t longest_wait_ms = 250;

LiveOutput live_output(Grid& grid, const Request& request) {
  const PackDetail pack = named_pack(grid, request);
  const PackId id{{request.integer("id", 1, INT64_MAX).value()}, pack.round, pack.index};
  const auto known = request.integer("attempt", 0, INT64_MAX);
  const auto output_bytes = request.integer("stdout", 0, INT64_MAX).value_or(0);
  const auto error_bytes = request.integer("stderr", 0, INT64_MAX).value_or(0);
  const auto running = grid.readers.ask(store::first_under_way, id);
  if (!running) return {pack.state};

  const auto [attempt, worker] = *running;
  if (grid.followers.follow(attempt, worker)) grid.coordinator.ask_to_relay(worker, attempt);
  const bool goes_on = known == attempt.value;
  Printed printed = grid.followers.read(attempt, goes_on ? output_bytes : 0, goes_on ? error_bytes : 0);
  return {pack.state, attempt, std::move(printed.output), std::move(printed.errors)};
}

}  // namespace

std::function<void()> get_live_output(Grid& grid, const Request& request, const Respond& respond) {
  const std::chrono::milliseconds patience{
      std::min(request.integer("wait_ms", 0, INT32_MAX).value_or(0), longest_wait_ms)};
  const LiveOutput now = live_output(grid, request);
  const auto& [state, attempt, output, errors] = now;
  if (patience.count() == 0 || state > PackState::running || !output.data.empty() || !errors.data.empty()) {
    respond([now] { return json_response(now); });
  } else {
    grid.coordinator.watch({request.integer("id", 1, INT64_MAX).value()}, patience,
                           [&grid, request, respond] {
                             respond([&grid, request] { return json_response(live_output(grid, request)); });
                           });
  }
  return {};
}

Response post_printed(Grid& grid, const Request& request) {
  return json_response(
      Interest{grid.followers.take(*request.caller.worker, from_json<Printed>(request.body))});
}

Response post_checkpoint(Grid& grid, const Request& request) {
  const auto checkpoint = from_json<Checkpoint>(request.body);
  return json_response(
      Interest{grid.coordinator.call(&CoordinatorCore::save_checkpoint, *request.caller.worker, checkpoint)});
}

}  // namespace traygrid::http
