// AMBER's conventions for NetCDF. A trajectory has a record for each frame, and a restart file has one frame
// without records.
#include "common/base/text.hpp"
#include "kernels/formats/molecules/readers/atom_ids.hpp"
#include "kernels/formats/molecules/readers/binary_file.hpp"
#include "kernels/formats/molecules/readers/netcdf_header.hpp"
#include "kernels/formats/molecules/words.hpp"

namespace traygrid::md {
namespace {

using Sizes = std::vector<std::uint64_t>;

class AmberFile {
 public:
  AmberFile(const Source& source, const std::string& name) : header_(read_netcdf_header(source, name)) {
    const auto found = header_.variables.find("coordinates");
    if (found == header_.variables.end() || found->second.sizes.size() != 2 || found->second.sizes[1] != 3) {
      throw bad_input(
          "{} has no coordinates by AMBER's conventions for NetCDF: give the file with the positions", name);
    }
    coordinates_ = in_angstroms(found->second, name);
    if (coordinates_.sizes[0] > most_atoms)
      throw bad_input("{} has {} atoms, and at most {} can be read", name, coordinates_.sizes[0], most_atoms);
    if (const auto lengths = find("cell_lengths", {3})) lengths_ = in_angstroms(*lengths, name);
    angles_ = find("cell_angles", {3});
    time_ = find("time", {});
    ids_ = find("id", {coordinates_.sizes[0]});
  }

  Trajectory index(const Source& source, const std::string& name, std::size_t frames_wanted) const {
    Trajectory trajectory{.name = name,
                          .format = Format::netcdf,
                          .atoms = static_cast<int>(coordinates_.sizes[0]),
                          .header_bytes = header_.bytes};
    const std::uint64_t stride = coordinates_.stride;
    const std::uint64_t first = stride > 0 ? header_.records_offset : header_.bytes;
    const std::uint64_t size = stride > 0 ? stride : source.size() - first;
    const std::uint64_t begun =
        stride > 0 ? (std::max(source.size(), first) - first + stride - 1) / stride : 1;
    const std::uint64_t records = stride > 0 ? header_.records.value_or(begun) : 1;
    const std::uint64_t written = size_without_zeros(source);
    if (records == 0) throw bad_input("{} holds no frames: has the run written any yet?", name);
    for (std::uint64_t record = 0; record < std::min<std::uint64_t>(records, frames_wanted); ++record) {
      const std::uint64_t offset = first + record * stride;
      const std::uint64_t positions_end = coordinates_.offset + record * stride + coordinates_.bytes;
      if (std::max(offset + size, positions_end) > source.size() ||
          (record > 0 && ends_in_zeros(positions_end, written))) {
        note_cut_frame(trajectory);
        break;
      }
      add_frame(trajectory, offset, size, cell(source, record),
                time_ ? std::optional(time_->read(source, record)[0]) : std::nullopt);
    }
    return trajectory;
  }

  // LAMMPS writes these files too, with its atoms in any order.
  std::vector<Position> positions(const Source& source, std::uint64_t record, const std::string& name) const {
    const std::vector<double> numbers = coordinates_.read(source, record);
    std::vector<Position> positions(numbers.size() / 3);
    for (std::size_t i = 0; i < numbers.size(); ++i) positions[i / 3][i % 3] = static_cast<float>(numbers[i]);
    if (!ids_) return positions;
    const auto order = order_by_id(ids_->read(source, record));
    if (!order) throw bad_input("{} frame {} gives two atoms the same id", name, record);
    return gather(positions, *order);
  }

 private:
  static NetcdfVariable in_angstroms(NetcdfVariable variable, const std::string& name) {
    const std::string units = lower_case(trim(variable.units));
    if (is_among(units, "nanometer nanometers nm")) {
      variable.scale_factor *= nanometre;
    } else if (!units.empty() && !is_among(units, "angstrom angstroms lj")) {
      throw bad_input("{} has lengths in '{}': write them in angstrom", name, excerpt(units));
    }
    return variable;
  }

  // It must have records if the coordinates do.
  std::optional<NetcdfVariable> find(const std::string& name, const Sizes& sizes) const {
    const auto found = header_.variables.find(name);
    if (found == header_.variables.end() || found->second.sizes != sizes ||
        found->second.stride != coordinates_.stride)
      return std::nullopt;
    return found->second;
  }

  std::optional<Cell> cell(const Source& source, std::uint64_t record) const {
    if (!lengths_ || !angles_) return std::nullopt;
    const std::vector<double> lengths = lengths_->read(source, record);
    const std::vector<double> angles = angles_->read(source, record);
    return Cell::from_shape({lengths[0], lengths[1], lengths[2]}, {angles[0], angles[1], angles[2]});
  }

  NetcdfHeader header_;
  NetcdfVariable coordinates_;
  std::optional<NetcdfVariable> lengths_;
  std::optional<NetcdfVariable> angles_;
  std::optional<NetcdfVariable> time_;
  std::optional<NetcdfVariable> ids_;
};

}  // namespace

bool is_netcdf(const Source& source) {
  const auto mark = Bytes(source, 0, 4, std::endian::big).take<std::uint32_t>();
  constexpr std::uint32_t letters = 'C' << 24 | 'D' << 16 | 'F' << 8;
  return mark == letters + 1 || mark == letters + 2 || mark == letters + 5;
}

Trajectory index_netcdf(const Source& source, const std::string& name, std::size_t frames_wanted) {
  return AmberFile(source, name).index(source, name, frames_wanted);
}

FrameReader open_netcdf(std::shared_ptr<Source> source, const std::string& name) {
  AmberFile file(*source, name);
  return [file = std::move(file), source = std::move(source), name](const Frame& frame) {
    return file.positions(*source, frame.number, name);
  };
}

}  // namespace traygrid::md
