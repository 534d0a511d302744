// What a job does while its scan is being fed: it draws three slices again and again, and makes ready what
// the volume's packs will need. None of that has any effect on the volume.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/apps/tomography/reconstruction/reconstructor.hpp"
#include "kernels/kit/pack.hpp"
#include "kernels/kit/plan.hpp"

namespace traygrid::fbp {

// What the options come to, as far as the first frames tell.
struct Forecast {
  std::optional<double> center;  // A column of the detector.
  Filter filter = Filter::ramp;
  int views = 0;
  std::uint64_t sinogram_floats = 0;  // These two are what a GPU's pack will hold.
  std::uint64_t slice_floats = 0;
  std::string output;  // The volume's file. It is empty unless packs write straight into it.
  std::uint64_t output_bytes = 0;
};

struct LivePicture {
  std::vector<std::uint8_t> png;  // It is empty if there is nothing to show yet.

  static bool agree(const LivePicture& /*one*/, const LivePicture& /*other*/) { return true; }
};

// The one pack of a round.
struct LiveSlices {
  std::optional<Forecast> forecast;  // The first round has none, and only wakes its worker's device.
  int views = 0;
  std::uint64_t reserved_before = 0;  // The pack reserves these bytes of the output.
  std::uint64_t reserved_after = 0;
  std::vector<FileExtent> extents;  // Only the plan needs these.

  struct Result {
    LivePicture picture;
  };

  // Gives the pack for what has come since this one, or nothing if the scan is complete. Throws bad_input for
  // options that do not suit the frames.
  std::optional<LiveSlices> successor(tg::Plan& plan) const;

  auto fields() { return std::tie(forecast, views, reserved_before, reserved_after); }
  const auto& reads() const { return extents; }
  Result compute(tg::Pack& pack) const;
};

// Says how the scan has ended, unless that was as planned. Throws bad_input if it broke off with next to
// nothing.
void report_end_of_feed(tg::Plan& plan);

}  // namespace traygrid::fbp
