// Fits frames to a reference, and gathers how far each atom strays from its mean position.
#pragma once

#include "kernels/apps/md/rmsf/sums.hpp"
#include "kernels/devices/host_floats.hpp"
#include "kernels/formats/molecules/run.hpp"

namespace traygrid::md {

// One atom over some frames.
struct Fluctuation {
  Position mean;
  float rms;  // Distance from that.
};

// Joins runs of frames, in double precision.
class Fluctuations {
 public:
  explicit Fluctuations(std::size_t atoms) : means_(atoms), squares_(atoms) {}
  void add(std::span<const Fluctuation> run, std::size_t frames);
  // The same from the rows of `FrameSums::spread`.
  void add_spread(std::span<const float> rows, std::size_t frames, int threads);
  std::vector<Fluctuation> result() const;

 private:
  void add_to(std::size_t atom, const Position& mean, double squares, double frames);

  double frames_ = 0;
  std::vector<Vector> means_;
  std::vector<double> squares_;
};

struct Motion {
  std::vector<Fluctuation> atoms;
  std::vector<float> radii;  // Of gyration, in each frame.
};

// For FrameSums. `weights` has one for each selected atom.
std::vector<float> make_reference(std::span<const Position> positions, std::span<const int> selection,
                                  std::span<const double> weights);

struct Fitting {
  std::span<const int> selection;
  bool fits = true;  // Otherwise frames are neither moved nor turned.
  int threads = 1;
  HostFloats& memory;  // For a batch of frames.
};

Motion measure_motion(const FrameReader& read, const Run& trajectory, const Fitting& fitting,
                      FrameSums& sums);

}  // namespace traygrid::md
