// TRR is a sequence of frames, big-endian and in nm, whose real numbers are all floats or all doubles:
//
//   magic number, a text that names the format, the sizes of ten blocks, atoms, step, energies, time, lambda
//   the blocks that have a size: cell, virial, pressure, positions, velocities, forces
#include "kernels/formats/molecules/readers/binary_file.hpp"
#include "kernels/formats/molecules/structure.hpp"

namespace traygrid::md {
namespace {

constexpr std::int32_t magic = 1993;
constexpr std::uint32_t longest_text_bytes = 128;
constexpr std::size_t longest_header_bytes = 300;  // With the cell.

struct Header {
  bool is_sound = false;
  int atoms = 0;
  bool has_doubles = false;
  bool has_positions = false;
  double time = 0;
  std::optional<Cell> cell;
  std::uint64_t positions_offset = 0;  // From the frame's start.
  std::uint64_t positions_end = 0;
  std::uint64_t frame_bytes = 0;

  double take_real(Bytes& bytes) const { return has_doubles ? bytes.take<double>() : bytes.take<float>(); }
};

Header read_header(const Source& source, std::uint64_t offset, std::uint64_t most_bytes) {
  Bytes bytes(source, offset, std::min<std::uint64_t>(most_bytes, longest_header_bytes), std::endian::big);
  const std::size_t before = bytes.rest().size();
  if (bytes.take<std::int32_t>() != magic) return {};
  bytes.skip(sizeof(std::int32_t));
  const auto text_bytes = bytes.take<std::uint32_t>();
  if (text_bytes > longest_text_bytes) return {};
  bytes.skip(std::size_t{text_bytes + 3} / 4 * 4);
  std::array<std::uint64_t, 10> sizes{};
  for (std::uint64_t& size : sizes) size = bytes.take<std::uint32_t>();
  const auto [inputs, energies, cell, virial, pressure, topology, symbols, positions, velocities, forces] =
      sizes;
  Header header{.atoms = bytes.take<std::int32_t>(), .has_positions = positions > 0};
  if (header.atoms <= 0 || header.atoms > most_atoms || inputs + energies + topology + symbols > 0) return {};
  bytes.skip(2 * sizeof(std::int32_t));

  const std::uint64_t numbers = std::uint64_t{3} * header.atoms;
  const std::uint64_t real_bytes = cell > 0 ? cell / 9 : std::max({positions, velocities, forces}) / numbers;
  const auto holds = [&](std::uint64_t size, std::uint64_t reals) {
    return size == 0 || size == reals * real_bytes;
  };
  header.is_sound = (real_bytes == sizeof(float) || real_bytes == sizeof(double)) && holds(cell, 9) &&
                    holds(virial, 9) && holds(pressure, 9) && holds(positions, numbers) &&
                    holds(velocities, numbers) && holds(forces, numbers);
  header.has_doubles = real_bytes == sizeof(double);
  header.time = header.take_real(bytes);
  header.take_real(bytes);
  header.positions_offset = before - bytes.rest().size() + cell + virial + pressure;
  header.positions_end = header.positions_offset + positions;
  header.frame_bytes = header.positions_end + velocities + forces;
  if (cell == 0) return header;
  std::array<Vector, 3> edges{};
  for (Vector& edge : edges) {
    for (double& number : edge) number = nanometre * header.take_real(bytes);
  }
  header.cell = Cell::from_edges(edges);
  return header;
}

}  // namespace

bool is_trr(const Source& source) {
  return Bytes(source, 0, sizeof(magic), std::endian::big).take<std::int32_t>() == magic;
}

// Frames that hold only velocities or forces are passed over.
Trajectory index_trr(const Source& source, const std::string& name, std::size_t frames_wanted) {
  Trajectory trajectory{.name = name, .format = Format::trr};
  const std::uint64_t written = size_without_zeros(source);
  for (std::uint64_t offset = 0; offset < source.size() && trajectory.frames.size() < frames_wanted;) {
    const Header header = read_header(source, offset, longest_header_bytes);
    if (!header.is_sound && offset + longest_header_bytes <= written) {
      note_damage(trajectory, offset);
      break;
    }
    if (!header.is_sound || offset + header.frame_bytes > source.size() ||
        (offset > 0 && header.has_positions && ends_in_zeros(offset + header.positions_end, written))) {
      note_cut_frame(trajectory);
      break;
    }
    if (offset == 0) trajectory.atoms = header.atoms;
    require_same_atoms(trajectory, header.atoms);
    if (header.has_positions) add_frame(trajectory, offset, header.frame_bytes, header.cell, header.time);
    offset += header.frame_bytes;
  }
  if (trajectory.frames.empty())
    throw bad_input("{} holds no positions, as when nstxout is 0: give the run's XTC file", name);
  return trajectory;
}

FrameReader open_trr(std::shared_ptr<Source> source, const std::string& name) {
  return [source = std::move(source), name](const Frame& frame) {
    const Header header = read_header(*source, frame.offset, frame.size);
    if (!header.is_sound || !header.has_positions || header.frame_bytes != frame.size)
      throw damaged_frame(name, frame.number, frame.offset);
    Bytes bytes(*source, frame.offset + header.positions_offset,
                header.positions_end - header.positions_offset, std::endian::big);
    std::vector<Position> positions(header.atoms);
    for (Position& position : positions) {
      for (float& value : position) value = static_cast<float>(nanometre * header.take_real(bytes));
    }
    return positions;
  };
}

}  // namespace traygrid::md
