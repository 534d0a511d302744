// XTC is a sequence of frames of varying size, big-endian and in nm:
//
//   magic number, atoms, step, time, the cell's nine numbers, atoms again, and then
//   for up to nine atoms: their positions, as floats
//   otherwise: precision, bounding box, bits of a step, the number of packed bytes, and those, padded to four
#include "kernels/formats/molecules/readers/binary_file.hpp"
#include "kernels/formats/molecules/readers/xtc_compression.hpp"
#include "kernels/formats/molecules/structure.hpp"

namespace traygrid::md {
namespace {

constexpr std::int32_t magic = 1995;
constexpr std::int32_t large_magic = 2023;  // The number of packed bytes has 64 bits.
constexpr int most_plain_atoms = 9;
constexpr std::size_t longest_header_bytes = 96;
constexpr std::uint64_t most_bytes_an_atom = 16;
constexpr std::uint64_t most_atoms_a_byte = 4;

struct Header {
  bool is_sound = false;
  int atoms = 0;
  float time = 0;
  std::optional<Cell> cell;
  XtcPacking packing;
  std::uint64_t frame_bytes = 0;
};

Header take_header(Bytes& bytes) {
  const std::size_t before = bytes.rest().size();
  const auto mark = bytes.take<std::int32_t>();
  Header header{.atoms = bytes.take<std::int32_t>()};
  bytes.skip(sizeof(std::int32_t));
  header.time = bytes.take<float>();
  std::array<Vector, 3> edges{};
  for (Vector& edge : edges) {
    for (double& number : edge) number = nanometre * bytes.take<float>();
  }
  header.cell = Cell::from_edges(edges);
  header.is_sound = (mark == magic || mark == large_magic) && bytes.take<std::int32_t>() == header.atoms &&
                    header.atoms > 0;
  const std::uint64_t atoms = header.atoms;
  std::uint64_t body_bytes = atoms * sizeof(Position);
  if (header.atoms > most_plain_atoms) {
    header.packing.unit = nanometre / bytes.take<float>();
    for (std::int32_t& least : header.packing.least) least = bytes.take<std::int32_t>();
    for (std::int32_t& greatest : header.packing.greatest) greatest = bytes.take<std::int32_t>();
    header.packing.step_bits = bytes.take<std::int32_t>();
    body_bytes = mark == magic ? bytes.take<std::uint32_t>() : bytes.take<std::uint64_t>();
    if (body_bytes > atoms * most_bytes_an_atom || body_bytes < atoms / most_atoms_a_byte)
      header.is_sound = false;
  }
  header.frame_bytes = before - bytes.rest().size() + (body_bytes + 3) / 4 * 4;
  return header;
}

Header read_header(const Source& source, std::uint64_t offset) {
  Bytes bytes(source, offset, longest_header_bytes, std::endian::big);
  return take_header(bytes);
}

// Where a program was killed within this frame, and its restart began to append.
std::optional<std::uint64_t> find_restart(const Source& source, const Frame& frame, int atoms) {
  constexpr std::size_t mark_bytes = 2 * sizeof(std::int32_t);
  const Bytes bytes(source, frame.offset, frame.size + mark_bytes, std::endian::big);
  const auto mark = bytes.rest().first(mark_bytes);
  const auto found = std::ranges::search(bytes.rest().subspan(1), mark);
  const std::uint64_t offset = frame.offset + (found.begin() - mark.begin());
  if (found.empty()) return std::nullopt;
  const Header header = read_header(source, offset);
  return header.is_sound && header.atoms == atoms ? std::optional(offset) : std::nullopt;
}

// Gives the offset at which frames go on after one that is not sound, if they do.
std::optional<std::uint64_t> recover(const Source& source, Trajectory& trajectory, std::uint64_t offset,
                                     std::uint64_t written) {
  if (!trajectory.frames.empty()) {
    if (const auto restart = find_restart(source, trajectory.frames.back(), trajectory.atoms)) {
      trajectory.frames.pop_back();
      trajectory.warnings.push_back(
          fmt::format("{} goes on after a frame that is not whole, at byte {}, and that frame was left out",
                      trajectory.name, *restart));
      return restart;
    }
  }
  if (offset + longest_header_bytes > written) {
    note_cut_frame(trajectory);
  } else {
    note_damage(trajectory, offset);
  }
  return std::nullopt;
}

// Packed positions do not end in many zeros, unless a crash has left those in the place of the rest.
bool is_whole(const Source& source, const Header& header, std::uint64_t offset, std::uint64_t written) {
  constexpr std::uint64_t most_zeros = 16;
  const std::uint64_t end = offset + header.frame_bytes;
  return end <= source.size() &&
         (header.atoms <= most_plain_atoms || offset == 0 || end <= written + most_zeros);
}

std::optional<std::vector<Position>> take_positions(Bytes& bytes) {
  const Header header = take_header(bytes);
  if (!header.is_sound) return std::nullopt;
  if (header.atoms > most_plain_atoms) return unpack_xtc(header.packing, bytes.rest(), header.atoms);
  std::vector<Position> positions(header.atoms);
  for (Position& position : positions) {
    for (float& value : position) value = static_cast<float>(nanometre) * bytes.take<float>();
  }
  return positions;
}

}  // namespace

bool is_xtc(const Source& source) {
  const auto mark = Bytes(source, 0, sizeof(magic), std::endian::big).take<std::int32_t>();
  return mark == magic || mark == large_magic;
}

Trajectory index_xtc(const Source& source, const std::string& name, std::size_t frames_wanted) {
  Trajectory trajectory{.name = name, .format = Format::xtc};
  const std::uint64_t written = size_without_zeros(source);
  for (std::uint64_t offset = 0; offset < source.size() && trajectory.frames.size() < frames_wanted;) {
    const std::size_t number = trajectory.frames.size();
    const Header header = read_header(source, offset);
    if (!header.is_sound) {
      offset = recover(source, trajectory, offset, written).value_or(source.size());
      continue;
    }
    if (!is_whole(source, header, offset, written)) {
      note_cut_frame(trajectory);
      break;
    }
    if (header.atoms > most_atoms)
      throw bad_input("{} has {} atoms, and at most {} can be read", name, header.atoms, most_atoms);
    if (number == 0) trajectory.atoms = header.atoms;
    require_same_atoms(trajectory, header.atoms);
    add_frame(trajectory, offset, header.frame_bytes, header.cell, header.time);
    offset += header.frame_bytes;
  }
  return trajectory;
}

FrameReader open_xtc(std::shared_ptr<Source> source, const std::string& name) {
  return [source = std::move(source), name](const Frame& frame) {
    Bytes bytes(*source, frame.offset, frame.size, std::endian::big);
    auto positions = take_positions(bytes);
    if (!positions) throw damaged_frame(name, frame.number, frame.offset);
    return std::move(*positions);
  };
}

}  // namespace traygrid::md
