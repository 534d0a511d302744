// Particles, as the steps of a job pass them on.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernels/cryoem/particles/ctf.hpp"
#include "kernels/cryoem/particles/geometry.hpp"
#include "kernels/files.hpp"

namespace traygrid::cryoem {

inline constexpr int smallest_box = 16;
inline constexpr int largest_box = 1024;
inline constexpr std::size_t most_particles = 20'000'000;

struct Pose {
  Rotation rotation;
  float origin_x = 0;  // In pixels. The particle sits at the centre less the origin.
  float origin_y = 0;
  std::int32_t reference = 0;  // From 0.
  float score = 0;             // The weighted correlation with the reference.
};

struct Particle {
  std::int32_t stack = 0;
  std::int32_t image = 0;  // Within the stack, from 0.
  std::int32_t row = 0;    // Within the user's file, from 0.
  std::int32_t half = 0;   // 0 or 1.
  Ctf ctf;
  Pose pose;
};

struct Stack {
  std::string name;  // Among the job's inputs.
  std::uint64_t header_bytes = 0;
  std::uint64_t image_bytes = 0;  // 0 if the images do not lie one after another.
};

struct Box {
  int size = 0;
  double pixel_angstroms = 1;

  int nyquist() const { return size / 2; }
  double angstroms() const { return size * pixel_angstroms; }
  std::size_t pixels() const { return static_cast<std::size_t>(size) * size; }
  std::size_t voxels() const { return pixels() * size; }
};

struct Dataset {
  Box box;
  std::vector<Stack> stacks;
  std::vector<Particle> particles;  // By stack and image.

  // With these particles in place of its own.
  void save(Outputs& outputs, const std::string& name, std::span<const Particle> chosen) const;
  static Dataset load(const Files& files, const std::string& name);
};

// At most `count` of them, spread evenly.
std::vector<Particle> sample_of(std::span<const Particle> particles, std::size_t count);

}  // namespace traygrid::cryoem
