// DCD is a sequence of Fortran records, each between two markers that give its size. Markers have 4 or 8
// bytes, and all numbers either byte order.
//
//   header: "CORD" and 20 control words | titles | the number of atoms | the free atoms, if some are fixed
//   frame:  perhaps the cell | x | y | z | perhaps a fourth dimension | perhaps charges
//
// After the first frame, only the free atoms are stored.
#include <cmath>
#include <numbers>

#include "kernels/formats/molecules/coordinates.hpp"
#include "kernels/formats/molecules/neighbours.hpp"
#include "kernels/formats/molecules/readers/binary_file.hpp"
#include "kernels/formats/molecules/structure.hpp"

namespace traygrid::md {
namespace {

constexpr std::uint64_t control_bytes = 84;
constexpr std::uint64_t cell_bytes = 6 * sizeof(double);
constexpr std::uint64_t title_line_bytes = 80;
constexpr int last_version_with_lengths_first = 21;
constexpr int last_version_with_angles = 25;  // NAMD, VMD, OpenMM and LAMMPS all claim to be CHARMM 24.

// Among the control words.
enum Word : std::uint8_t {
  first_step = 1,
  interval = 2,
  fixed_atoms = 8,
  has_cell = 10,
  has_fourth = 11,
  has_charges = 12,
  version = 19
};

struct Records {
  std::uint64_t take_marker(Bytes& bytes) const {
    return marker_bytes == 4 ? bytes.take<std::uint32_t>() : bytes.take<std::uint64_t>();
  }
  std::uint64_t size_of(std::uint64_t content_bytes) const { return content_bytes + 2 * marker_bytes; }

  std::endian order;
  std::uint64_t marker_bytes;
};

std::optional<Records> detect_records(const Source& source) {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    for (const Records records : {Records{order, 4}, Records{order, 8}}) {
      Bytes start(source, 0, records.marker_bytes + 4, order);
      if (records.take_marker(start) != control_bytes) continue;
      if (std::string_view(reinterpret_cast<const char*>(start.rest().data()), 4) == "CORD") return records;
    }
  }
  return std::nullopt;
}

// Nothing in the file says whether the six numbers are A, γ, B, β, α, C, in degrees or as cosines, or half of
// CHARMM's symmetric matrix of edges, or A, B, C, α, β, γ. cpptraj writes any of them, and claims to be
// CHARMM 21 for the last and CHARMM 35 otherwise.
std::optional<Cell> interpret_cell(const std::array<double, 6>& numbers, int charmm_version,
                                   bool has_charmm_title) {
  const auto [a, ab, b, ac, bc, c] = numbers;
  const std::array<Vector, 3> matrix{{{a, ab, ac}, {ab, b, bc}, {ac, bc, c}}};
  const bool is_positive = a > 0 && a * b > ab * ab && dot(matrix[0], cross(matrix[1], matrix[2])) > 0;
  Vector angles{bc, ac, ab};
  const bool may_be_cosines = std::ranges::all_of(angles, [](double angle) { return std::abs(angle) <= 1; });
  if (charmm_version > last_version_with_angles && is_positive && angles != Vector{90, 90, 90} &&
      (has_charmm_title || !may_be_cosines))
    return Cell::from_edges(matrix);
  if (charmm_version <= last_version_with_lengths_first && !may_be_cosines) {
    if (const auto cell = Cell::from_shape({a, ab, b}, {ac, bc, c})) return cell;
  }
  if (may_be_cosines) {
    for (double& angle : angles) angle = 90 - std::asin(angle) * 180 / std::numbers::pi;
  }
  if (Vector{a, b, c} == Vector{1, 1, 1}) return std::nullopt;  // VMD's way to say that there is none.
  const auto cell = Cell::from_shape({a, b, c}, angles);
  return cell || !is_positive ? cell : Cell::from_edges(matrix);
}

std::optional<Cell> upright(const std::optional<Cell>& cell) {
  return cell ? Cell::from_shape(cell->lengths(), cell->angles()) : cell;
}

class Dcd {
 public:
  Dcd(const Source& source, std::string name) : source_(source), name_(std::move(name)) {
    const auto records = detect_records(source);
    if (!records) throw damaged_header();
    records_ = *records;
    Bytes control = next_header_record(control_bytes);
    control.skip(4);
    for (std::int32_t& word : control_) word = control.take<std::int32_t>();
    // X-PLOR has no version, and other uses for the flags' words.
    if (control_[version] == 0) control_[has_cell] = control_[has_fourth] = control_[has_charges] = 0;
    skip_titles();
    atoms_ = next_header_record(4).take<std::int32_t>();
    if (atoms_ < 1 || atoms_ > most_atoms)
      throw bad_input("{} claims {} atoms, and from 1 to {} can be read", name_, atoms_, most_atoms);
    if (control_[fixed_atoms] != 0) read_free_atoms();
  }

  // The header's count is often stale, so the file's size decides.
  Trajectory index(std::size_t frames_wanted) const {
    Trajectory trajectory{.name = name_, .format = Format::dcd, .atoms = atoms_, .header_bytes = start_};
    if (control_[fixed_atoms] != 0) trajectory.header_bytes += frame_bytes(0);
    const std::uint64_t written = size_without_zeros(source_);
    std::uint64_t offset = start_;
    for (std::uint64_t number = 0; number < frames_wanted && offset < source_.size(); ++number) {
      const std::uint64_t end = offset + frame_bytes(number);
      if (end > source_.size() || end - records_.marker_bytes >= written) {
        note_cut_frame(trajectory);
        break;
      }
      std::optional<Cell> cell;
      if (control_[has_cell] != 0) {
        Bytes record(source_, offset, records_.size_of(cell_bytes), records_.order);
        if (records_.take_marker(record) != cell_bytes) {
          note_damage(trajectory, offset);
          break;
        }
        cell = take_cell(record);
      }
      const double step = control_[first_step] + static_cast<double>(number) * control_[interval];
      add_frame(trajectory, offset, frame_bytes(number), cell, step);
      offset = end;
    }
    if (trajectory.frames.empty()) note_cut_frame(trajectory);
    if (!has_charmm_title_) turn_cells_to_atoms(trajectory.frames);
    return trajectory;
  }

  std::vector<Position> read(const Frame& frame) const {
    Bytes bytes(source_, frame.offset, frame.size, records_.order);
    if (control_[has_cell] != 0) bytes.skip(records_.size_of(cell_bytes));
    const std::size_t stored = stored_atoms(frame.number);
    const auto expect_marker = [&] {
      if (records_.take_marker(bytes) != stored * sizeof(float))
        throw damaged_frame(name_, frame.number, frame.offset);
    };
    std::array<std::span<const float>, 3> axes;
    for (std::span<const float>& axis : axes) {
      expect_marker();
      axis = bytes.take_floats(stored);
      expect_marker();
    }
    const auto [xs, ys, zs] = axes;
    if (std::ranges::any_of(axes, [&](auto axis) { return axis.size() != stored; }))
      throw damaged_frame(name_, frame.number, frame.offset);
    if (std::cmp_equal(stored, atoms_)) return interleave_axes(xs, ys, zs);
    std::vector<Position> positions = read({.offset = start_, .size = frame_bytes(0)});
    for (std::size_t i = 0; i < stored; ++i) positions[free_[i]] = {xs[i], ys[i], zs[i]};
    return positions;
  }

 private:
  Error damaged_header() const {
    return bad_input("{} has a DCD header that is damaged or cut short, at byte {}: copy it again", name_,
                     start_);
  }

  std::uint64_t marker_at(std::uint64_t offset) const {
    Bytes marker(source_, offset, records_.marker_bytes, records_.order);
    return records_.take_marker(marker);
  }

  // Whether the header's next record has so much content, and then ends as it began.
  bool record_closes_after(std::uint64_t size) const {
    return size < source_.size() && start_ + records_.size_of(size) <= source_.size() &&
           marker_at(start_ + records_.marker_bytes + size) == marker_at(start_);
  }

  Bytes next_header_record(std::uint64_t size) {
    if (!record_closes_after(size)) throw damaged_header();
    const std::uint64_t content = start_ + records_.marker_bytes;
    start_ += records_.size_of(size);
    return {source_, content, size, records_.order};
  }

  // Some programs get the markers wrong, and some the count of lines.
  void skip_titles() {
    std::uint64_t size = marker_at(start_);
    if (!record_closes_after(size)) {
      Bytes lines(source_, start_ + records_.marker_bytes, sizeof(std::uint32_t), records_.order);
      size = sizeof(std::uint32_t) + title_line_bytes * lines.take<std::uint32_t>();
    }
    if (!record_closes_after(size)) throw damaged_header();
    Bytes first(source_, start_ + records_.marker_bytes + sizeof(std::uint32_t), 1, records_.order);
    has_charmm_title_ = first.take<char>() == '*';
    start_ += records_.size_of(size);
  }

  // cpptraj writes the symmetric matrix even for atoms that belong in a cell with a along x. They overlap
  // with their images in the wrong one.
  void turn_cells_to_atoms(std::vector<Frame>& frames) const {
    const std::optional<Cell> stored = frames[0].cell;
    if (!stored || (stored->edges[0][1] == 0 && stored->edges[0][2] == 0 && stored->edges[1][2] == 0)) return;
    const std::vector<Position> positions = read(frames[0]);
    if (!std::ranges::all_of(positions, is_ordinary) ||
        count_clashes(positions, stored) <= count_clashes(positions, upright(stored)))
      return;
    for (Frame& frame : frames) frame.cell = upright(frame.cell);
  }

  void read_free_atoms() {
    if (control_[fixed_atoms] < 0 || control_[fixed_atoms] > atoms_) throw damaged_header();
    const std::size_t count = atoms_ - control_[fixed_atoms];
    Bytes numbers = next_header_record(count * sizeof(std::int32_t));
    while (free_.size() < count) {
      const auto number = numbers.take<std::int32_t>();
      if (number < 1 || number > atoms_) throw damaged_header();
      free_.push_back(number - 1);
    }
  }

  std::size_t stored_atoms(std::uint64_t frame) const {
    return frame == 0 || control_[fixed_atoms] == 0 ? atoms_ : free_.size();
  }

  std::uint64_t frame_bytes(std::uint64_t frame) const {
    const int arrays = 3 + (control_[has_fourth] == 1 ? 1 : 0) + (control_[has_charges] == 1 ? 1 : 0);
    return (control_[has_cell] != 0 ? records_.size_of(cell_bytes) : 0) +
           arrays * records_.size_of(stored_atoms(frame) * sizeof(float));
  }

  std::optional<Cell> take_cell(Bytes& bytes) const {
    std::array<double, 6> numbers{};
    for (double& value : numbers) value = bytes.take<double>();
    return interpret_cell(numbers, control_[version], has_charmm_title_);
  }

  const Source& source_;
  std::string name_;
  Records records_{};
  std::array<std::int32_t, 20> control_{};
  bool has_charmm_title_ = false;  // CHARMM begins each line of it with an asterisk.
  int atoms_ = 0;
  std::vector<std::size_t> free_;
  std::uint64_t start_ = 0;  // Of the first frame, once the header is read.
};

}  // namespace

bool is_dcd(const Source& source) { return detect_records(source).has_value(); }

Trajectory index_dcd(const Source& source, const std::string& name, std::size_t frames_wanted) {
  return Dcd(source, name).index(frames_wanted);
}

FrameReader open_dcd(std::shared_ptr<Source> source, const std::string& name) {
  const Dcd dcd(*source, name);
  return [source = std::move(source), dcd](const Frame& frame) { return dcd.read(frame); };
}

}  // namespace traygrid::md
