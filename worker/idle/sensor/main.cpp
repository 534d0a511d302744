// traygrid-sensor takes readings of the machine for the agent, which must not risk waiting for them.

#include <algorithm>

#include "common/base/error.hpp"
#include "common/os/footprint.hpp"
#include "common/program.hpp"
#include "common/protocol/json.hpp"
#include "worker/idle/probe.hpp"
#include "worker/idle/sensor/sensor.hpp"

namespace traygrid::idle {
namespace {

std::uint64_t free_disk_bytes(const std::string& folder) {
  std::error_code unknown;
  const std::uintmax_t bytes = std::filesystem::space(folder, unknown).available;
  return std::min<std::uintmax_t>(bytes, INT64_MAX);
}

// A look at every process is too dear to take twice a second.
class ProgramWatch {
 public:
  std::string find(const std::vector<std::string>& programs) {
    constexpr std::chrono::seconds time_between_looks{2};
    if (const auto now = std::chrono::steady_clock::now(); !programs.empty() && now >= next_look_) {
      running_ = running_programs();
      next_look_ = now + time_between_looks;
    }
    const auto found = std::ranges::find_first_of(programs, running_);
    return found == programs.end() ? "" : *found;
  }

 private:
  std::set<std::string> running_;
  std::chrono::steady_clock::time_point next_look_;
};

SleepNews await_sleep_news() {
  try {
    return {.falls_asleep = await_sleep_or_waking()};
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
}

int run(std::string_view mode) {
  if (mode == "--sleep")
    answer_questions([](const std::string& /*question*/) { return to_json(await_sleep_news()); });
  if (mode == "--gpus")
    answer_questions([](const std::string& /*question*/) { return to_json(read_cards()); });
  if (mode != "--machine") throw bad_input("this program is started by traygrid-worker, not by hand");
  const auto sense = make_machine_sensor();
  ProgramWatch programs;
  // By then it has used all the code that it needs only once.
  constexpr std::int64_t answers_before_shrinking = 3;
  std::int64_t answers = 0;
  answer_questions([&](const std::string& line) {
    const auto question = from_json<Question>(line);
    MachineReadings readings = sense(question);
    readings.free_disk_bytes = free_disk_bytes(question.data_folder);
    readings.program = programs.find(question.programs);
    if (++answers == answers_before_shrinking) shrink_footprint();
    return to_json(readings);
  });
}

}  // namespace
}  // namespace traygrid::idle

int main(int argc, char** argv) {
  return traygrid::run_program(traygrid::idle::sensor_program,
                               [&] { return traygrid::idle::run(argc == 2 ? argv[1] : ""); });
}
