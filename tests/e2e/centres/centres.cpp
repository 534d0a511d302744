// Gives the mean x of each frame's atoms. It reads trajectories with Traygrid's readers, and names its packs
// and files itself.
#include <traygrid/formats/molecules/system.hpp>
#include <traygrid/plugin.hpp>

namespace {

namespace md = traygrid::md;

struct Centres {
  static tg::Description describe() {
    return {.name = "centres", .summary = "Find each frame's centre", .options = {md::trajectory_argument()}};
  }

  static md::System system_of(const tg::Step& step) { return md::read_system(step.params(), step.inputs()); }
  static std::vector<std::string> check(const tg::Step& step) { return system_of(step).files; }

  static void plan(tg::Plan& plan) {
    const std::size_t frames = system_of(plan).trajectory.frames.size();
    for (std::size_t frame = 0; frame < frames; ++frame) {
      if (plan.round() == 1) {
        plan.add_pack().with("frame", frame);
      } else {
        plan.add_output("centres.txt", "centre-" + std::to_string(frame));
      }
    }
  }

  static void compute(tg::Pack& pack) {
    const md::Run run = system_of(pack).trajectory;
    const auto frame = pack.instruction<std::size_t>("frame");
    double sum = 0;
    for (const md::Position& position : md::open_frames(pack.inputs(), run)(run.frames.at(frame)))
      sum += position[0];
    pack.append("centre-" + std::to_string(frame), tg::text_of(sum / run.atoms) + '\n');
  }
};

}  // namespace

TRAYGRID_PLUGIN(Centres)
