// Decides when a scan has ended, and whether it is complete. docs/live.md gives the rules.
//
// A scan that shows by itself that it is whole ends soon. Any other ends only if its writer is seen to be
// gone, or after the quiet time, and never without a warning.
#pragma once

#include <chrono>

#include "cli/live/growing_scan.hpp"

namespace traygrid::cli {

class ScanEnd {
 public:
  struct Terms {
    std::optional<int> views;
    std::optional<std::string> angle_range;
    std::chrono::milliseconds quiet;
    std::chrono::milliseconds linger;
    std::chrono::milliseconds linger_after_swmr;
  };

  explicit ScanEnd(Terms terms) : terms_(std::move(terms)) {}

  // `trouble` says what could not be read in this look.
  void update(Sighting seen, std::string trouble, bool lacks_flats);

  // What the job is to know while the scan goes on.
  fbp::Contents contents() const;

  // For how long nothing must change before the scan has ended. With nothing, it is sure to go on.
  std::optional<std::chrono::milliseconds> patience() const;
  bool is_plainly_unfinished() const { return !trouble_.empty() || planned_views() > views(); }
  // This completes "Waiting for".
  std::string awaited() const;

  struct Verdict {
    fbp::Contents contents;
    std::string failure;  // It says why the scan broke off, unless it is complete.
  };
  // For a scan that has ended. Throws bad_input if there is trouble, and no view to be had.
  Verdict verdict() const;

 private:
  int views() const { return static_cast<int>(seen_.contents.views.size()); }
  int angles() const { return static_cast<int>(seen_.contents.angles.values.size()); }
  // Gives 0 if that is unknown.
  int planned_views() const;
  bool is_whole() const;
  bool lacks_angles() const { return angles() == 0 && !terms_.angle_range; }

  Terms terms_;
  Sighting seen_;
  std::string trouble_;
  bool lacks_flats_ = false;
  bool has_looked_ = false;
  bool views_have_grown_ = false;
  // A list of angles tells how many views will come only if it was there before them, and does not grow with
  // them.
  bool angles_have_led_ = false;
  bool angles_have_grown_ = false;
  int views_at_last_angle_ = 0;
};

}  // namespace traygrid::cli
