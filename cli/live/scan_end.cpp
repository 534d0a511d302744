#include "cli/live/scan_end.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

constexpr std::chrono::milliseconds time_to_confirm_death{500};
constexpr std::chrono::milliseconds time_to_reopen{5000};
constexpr double fewest_guessed_views = 30;
constexpr double most_guessed_views = 100'000;

// FIRST:LAST often stops one step short of a half or a whole turn, as 0:179 does, and then tells the step.
// This gives the number of views that would make it so, or 0.
double views_implied_by(const std::optional<std::string>& range) {
  if (!range) return 0;
  const std::vector<double> ends = fbp::parse_angle_range(*range, 2)->values;
  const double span = std::abs(ends[1] - ends[0]);
  const double turn = span < 180 ? 180 : 360;
  const double views = span < turn ? turn / (turn - span) : 0;
  return views >= fewest_guessed_views && views <= most_guessed_views ? views : 0;
}

// Whether they end within a step of a half or a whole turn.
bool completes_a_turn(const fbp::AngleList& angles) try {
  const auto [low, high] = std::ranges::minmax(fbp::to_radians(angles));
  const double step = (high - low) / static_cast<double>(angles.values.size() - 1);
  return high - low > std::numbers::pi / 2 &&
         std::abs(std::remainder(high - low + step / 2, std::numbers::pi)) < step;
} catch (const Error&) {
  return false;
}

}  // namespace

void ScanEnd::update(Sighting seen, std::string trouble, bool lacks_flats) {
  const int views_before = views();
  const int angles_before = angles();
  seen_ = std::move(seen);
  trouble_ = std::move(trouble);
  lacks_flats_ = lacks_flats;
  views_have_grown_ |= std::exchange(has_looked_, true) && views() != views_before;
  angles_have_led_ |= angles() > views() + 1;
  if (angles() == angles_before) return;
  angles_have_grown_ |= std::exchange(views_at_last_angle_, views()) != views() && angles_before > 0;
}

int ScanEnd::planned_views() const {
  constexpr double rounding = 0.05;
  if (terms_.views) return *terms_.views;
  if (!angles_have_grown_ && angles_have_led_ && angles() >= views()) return angles();
  const double implied = views_implied_by(terms_.angle_range);
  const auto whole = static_cast<int>(std::lround(implied));
  // A scan that was at rest from the start is read as it would be without --follow.
  const bool is_likely = whole == views() || (whole > views() && views_have_grown_);
  return is_likely && std::abs(implied - whole) < rounding ? whole : seen_.room_for_views;
}

bool ScanEnd::is_whole() const {
  if (views() < 2 || views() < planned_views()) return false;
  if (terms_.views) return terms_.angle_range || angles() >= views();
  const bool has_finished = seen_.writer == Writer::has_finished;
  if (terms_.angle_range) return has_finished || views() == planned_views();
  if (angles() != views()) return false;
  return has_finished ||
         (!angles_have_grown_ && (angles_have_led_ || completes_a_turn(seen_.contents.angles)));
}

fbp::Contents ScanEnd::contents() const {
  fbp::Contents contents = seen_.contents;
  contents.planned_views = planned_views();
  contents.warnings.clear();
  if (terms_.angle_range && views() > 1) {
    const auto implied = static_cast<int>(std::lround(views_implied_by(terms_.angle_range)));
    const int likely = contents.planned_views > 0 ? contents.planned_views : implied;
    contents.angles = *fbp::parse_angle_range(*terms_.angle_range, std::max(views(), likely));
  }
  return contents;
}

std::optional<std::chrono::milliseconds> ScanEnd::patience() const {
  if (seen_.writer == Writer::at_work && !is_whole()) return std::nullopt;
  if (seen_.writer == Writer::dead) return time_to_confirm_death;
  const bool is_open = seen_.writer == Writer::at_work || seen_.writer == Writer::elsewhere;
  if (is_open || !trouble_.empty() || lacks_flats_ || lacks_angles()) return terms_.quiet;
  if (seen_.writer != Writer::has_finished) return is_whole() ? terms_.linger : terms_.quiet;
  if (!is_whole()) return std::min(terms_.quiet, time_to_reopen);
  return seen_.contents.darks.empty() ? terms_.linger : terms_.linger_after_swmr;
}

std::string ScanEnd::awaited() const {
  if (!trouble_.empty()) return "the scan, as " + trouble_;
  if (planned_views() > views()) return fmt::format("view {} of {}", views() + 1, planned_views());
  if (seen_.writer == Writer::at_work || seen_.writer == Writer::elsewhere) return "the scan's writer";
  if (lacks_angles()) return "more views, or their angles";
  if (!is_whole()) return fmt::format("more than {} views; --views tells how many there will be", views());
  return lacks_flats_ ? "flats; --values tells that there are none" : "more flats or darks";
}

ScanEnd::Verdict ScanEnd::verdict() const {
  const bool is_dead = seen_.writer == Writer::dead;
  if (!trouble_.empty() && (views() < 2 || is_whole() || lacks_angles())) throw bad_input("{}", trouble_);
  const std::string silence = fmt::format("nothing came for {}", format_duration(terms_.quiet));
  Verdict verdict{contents()};
  std::vector<std::string>& warnings = verdict.contents.warnings = seen_.contents.warnings;
  // A range is spread over the views, so their angles would be wrong if the writer had stopped early.
  const bool may_be_short = terms_.angle_range && views_have_grown_ && planned_views() == 0 && !is_whole();
  const bool is_short =
      may_be_short || planned_views() > views() || (angles_have_grown_ && angles() != views());
  if (!trouble_.empty()) {
    verdict.failure = trouble_;
  } else if (is_dead && !is_whole()) {
    verdict.failure = "its writer has gone without closing the file";
  } else if (is_short) {
    verdict.failure = seen_.writer == Writer::has_finished ? "its writer has closed the file" : silence;
  } else if (is_dead || seen_.writer == Writer::at_work || seen_.writer == Writer::elsewhere) {
    warnings.push_back(
        fmt::format("the scan was taken to have ended after {} views, although it was not closed", views()));
  } else if (!is_whole()) {
    warnings.push_back(fmt::format(
        "{}, so the scan was taken to have ended after {} views; --views tells how many there should be, and "
        "--quiet waits longer",
        silence, views()));
  }
  verdict.contents.is_complete = verdict.failure.empty();
  if (!terms_.angle_range) return verdict;
  if (verdict.contents.is_complete || planned_views() == 0) verdict.contents.angles = {};
  return verdict;
}

}  // namespace traygrid::cli
