// traygrid-sensor takes readings of the machine for the agent, which must not risk waiting for them.

#include "common/base/error.hpp"
#include "common/program.hpp"
#include "common/protocol/json.hpp"
#include "worker/idle/probe.hpp"
#include "worker/idle/sensor/sensor.hpp"

namespace traygrid::idle {
namespace {

int run(std::string_view mode) {
  if (mode == "--gpus")
    answer_questions([](const std::string& /*question*/) { return to_json(read_cards()); });
  if (mode != "--machine") throw bad_input("this program is started by traygrid-worker, not by hand");
  const auto sense = make_machine_sensor();
  answer_questions(
      [&](const std::string& question) { return to_json(sense(from_json<Question>(question))); });
}

}  // namespace
}  // namespace traygrid::idle

int main(int argc, char** argv) {
  return traygrid::run_program(traygrid::idle::sensor_program,
                               [&] { return traygrid::idle::run(argc == 2 ? argv[1] : ""); });
}
