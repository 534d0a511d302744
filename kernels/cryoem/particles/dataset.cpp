#include "kernels/cryoem/particles/dataset.hpp"

#include <algorithm>

#include "kernels/binary_files.hpp"

namespace traygrid::cryoem {
namespace {

// Then come the stacks, each followed by its name, the aberrations and the particles.
struct Header {
  std::int64_t box = 0;
  double pixel_angstroms = 0;
  std::uint64_t stacks = 0;
  std::uint64_t stacks_bytes = 0;
  std::uint64_t aberrations = 0;
  std::uint64_t particles = 0;
  std::int64_t is_pixel_known = 0;
  Preparation preparation;
};

struct StackHeader {
  std::uint64_t header_bytes = 0;
  std::uint64_t image_bytes = 0;
  std::uint64_t name_bytes = 0;
  std::int64_t box = 0;
};

}  // namespace

Box Dataset::stored_box(const Particle& particle) const {
  const int size = stacks[particle.stack].box;
  return {size > 0 ? size : box.size, box.pixel_angstroms * particle.pixel_ratio};
}

void Dataset::save(Outputs& outputs, const std::string& name, std::span<const Particle> chosen) const {
  std::string list;
  for (const Stack& stack : stacks) {
    const StackHeader header{stack.header_bytes, stack.image_bytes, stack.name.size(), stack.box};
    list.append(reinterpret_cast<const char*>(&header), sizeof header).append(stack.name);
  }
  write_value(outputs, name,
              Header{box.size, box.pixel_angstroms, stacks.size(), list.size(), aberrations.size(),
                     chosen.size(), box.is_pixel_known ? 1 : 0, preparation});
  write_values(outputs, name, list);
  write_values(outputs, name, aberrations);
  write_values(outputs, name, chosen);
}

Dataset Dataset::load(const Files& files, const std::string& name) {
  const std::unique_ptr<Source> source = files.open(name);
  Header header;
  source->read(0, std::as_writable_bytes(std::span(&header, 1)));
  std::string list(header.stacks_bytes, '\0');
  source->read(sizeof header, std::as_writable_bytes(std::span(list)));

  Dataset dataset{.box = {static_cast<int>(header.box), header.pixel_angstroms, header.is_pixel_known != 0},
                  .particles = std::vector<Particle>(header.particles),
                  .preparation = header.preparation,
                  .aberrations = std::vector<Aberrations>(header.aberrations)};
  for (std::size_t place = 0; dataset.stacks.size() < header.stacks;) {
    StackHeader stack;
    place += list.copy(reinterpret_cast<char*>(&stack), sizeof stack, place);
    dataset.stacks.push_back({list.substr(place, stack.name_bytes), stack.header_bytes, stack.image_bytes,
                              static_cast<int>(stack.box)});
    place += stack.name_bytes;
  }
  const auto aberrations = std::as_writable_bytes(std::span(dataset.aberrations));
  source->read(sizeof header + list.size(), aberrations);
  source->read(sizeof header + list.size() + aberrations.size(),
               std::as_writable_bytes(std::span(dataset.particles)));
  return dataset;
}

std::vector<Particle> sample_of(std::span<const Particle> particles, std::size_t count) {
  std::vector<Particle> sample(std::min(count, particles.size()));
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = particles[i * particles.size() / sample.size()];
  return sample;
}

}  // namespace traygrid::cryoem
