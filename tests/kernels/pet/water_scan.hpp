// A scan of a cylinder of water, made by following each decay's photons. It has no voxels, and shares no code
// with the reconstruction.
#pragma once

#include "tests/kernels/pet/oracle.hpp"

namespace traygrid::pet::oracle {

struct WaterScan {
  static constexpr double water_per_mm = 0.0096;

  struct Event {
    Cylinder::Pair pair{};
    double time_s = 0;
    float flight_ps = 0;
    bool is_delayed = false;
  };

  // Makes the efficiencies, which vary by crystal, by block and around the ring, and then the events.
  void record();

  // The means of the voxels near the water's axis and near its rim, away from its ends. Each is a share of
  // the true concentration at the start, if `image` is in Bq/mL.
  std::array<double, 2> centre_and_rim(const Grid& grid, std::span<const float> image) const;

  std::string efficiency_table() const;
  // NIfTI, with the values `air` and `water`, and mixtures where the surface cuts a voxel.
  std::string map(const Grid& grid, float air = 0, float water = water_per_mm) const;
  std::string safir() const;   // It has a time mark for each millisecond with an event.
  std::string lm_dat() const;  // It has the prompts, with times of flight and rates of randoms.
  std::string text() const;

  Cylinder scanner{.rings = 12, .detectors = 96, .radius_mm = 125, .ring_mm = 8};
  double radius_mm = 80;
  double length_mm = 96;
  double middle_x_mm = 0;
  double becquerels_per_ml = 200;
  double seconds = 10;
  double half_life_s = 1e9;
  double randoms_share = 0.2;  // Of the prompts. Randoms fade twice as fast as the activity.
  double resolution_ps = 300;
  double window_ps = 2400;

  std::vector<double> efficiencies;
  std::vector<Event> events;  // They are in the order of time.
  double randoms_rate = 0;    // A pair of perfect crystals has so many in a second, on average.
};

}  // namespace traygrid::pet::oracle
