#include "kernels/formats/molecules/readers/netcdf_header.hpp"

#include "kernels/formats/molecules/readers/binary_file.hpp"

namespace traygrid::md {
namespace {

enum Type : std::uint8_t { text = 2, int16 = 3, int32 = 4, real32 = 5, real64 = 6, int64 = 10 };
constexpr std::array<std::uint64_t, 12> type_bytes{0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};

constexpr std::uint64_t most_header_bytes = 1 << 24;
constexpr std::uint64_t most_bytes = std::uint64_t{1} << 40;  // Of a variable or a record.

std::uint64_t padded(std::uint64_t bytes) { return (bytes + 3) / 4 * 4; }

// A type that no trajectory needs gives NaN.
double take_number(Bytes& bytes, int type) {
  switch (type) {
    case int16: return bytes.take<std::int16_t>();
    case int32: return bytes.take<std::int32_t>();
    case real32: return bytes.take<float>();
    case real64: return bytes.take<double>();
    case int64: return static_cast<double>(bytes.take<std::int64_t>());
    default: return NAN;
  }
}

std::string text_of(const Bytes& bytes) {
  const std::string_view letters(reinterpret_cast<const char*>(bytes.rest().data()), bytes.rest().size());
  return std::string(letters.substr(0, letters.find('\0')));
}

class HeaderReader {
 public:
  HeaderReader(const Source& source, const std::string& name) : source_(source), name_(name) {}

  NetcdfHeader read() {
    version_ = take(4).take<std::uint32_t>() & 0xFF;
    NetcdfHeader header;
    const std::uint64_t records = take_count();
    if (records != (version_ == 5 ? UINT64_MAX : UINT32_MAX)) header.records = records;
    for (std::uint64_t left = take_list(); left > 0; --left) {
      take_name();
      dimensions_.push_back(take_count());
    }
    NetcdfVariable whole_file;
    take_attributes(whole_file);

    std::uint64_t stride = 0;
    for (std::uint64_t left = take_list(); left > 0; --left) {
      NetcdfVariable& variable = header.variables[take_name()];
      variable = take_variable();
      require((stride += variable.stride) <= most_bytes);
      if (variable.stride > 0) header.records_offset = std::min(header.records_offset, variable.offset);
    }
    header.bytes = offset_;
    for (auto& [name, variable] : header.variables) {
      require(variable.offset >= header.bytes);
      if (variable.stride == 0) continue;
      variable.stride = stride;
      require(variable.offset + variable.bytes <= header.records_offset + stride);
    }
    return header;
  }

 private:
  void require(bool is_sound) const {
    if (!is_sound) throw bad_input("{} has a damaged or truncated NetCDF header: copy it again", name_);
  }

  Bytes take(std::uint64_t size) {
    const std::uint64_t left = std::min(source_.size(), most_header_bytes) - offset_;
    require(size <= left && padded(size) <= left);
    offset_ += padded(size);
    return {source_, offset_ - padded(size), size, std::endian::big};
  }

  std::uint64_t take_whole(bool is_long) {
    return is_long ? take(8).take<std::uint64_t>() : take(4).take<std::uint32_t>();
  }
  std::uint64_t take_count() { return take_whole(version_ == 5); }
  std::string take_name() { return text_of(take(take_count())); }

  // A list has a tag for its kind, and then its length.
  std::uint64_t take_list() {
    take_whole(false);
    return take_count();
  }

  int take_type() {
    const std::uint64_t type = take_whole(false);
    require(type > 0 && type < type_bytes.size());
    return static_cast<int>(type);
  }

  void take_attributes(NetcdfVariable& variable) {
    for (std::uint64_t left = take_list(); left > 0; --left) {
      const std::string name = take_name();
      const int type = take_type();
      Bytes values = take(std::min(take_count(), most_bytes) * type_bytes[type]);
      if (name == "units" && type == text) variable.units = text_of(values);
      if (name == "scale_factor") variable.scale_factor = take_number(values, type);
    }
  }

  // Its stride is as yet only its own share in a record. The dimension of the records has the size 0.
  NetcdfVariable take_variable() {
    NetcdfVariable variable;
    bool has_records = false;
    std::uint64_t numbers = 1;
    for (std::uint64_t left = take_count(); left > 0; --left) {
      const std::uint64_t dimension = take_count();
      require(dimension < dimensions_.size() && dimensions_[dimension] <= most_bytes / numbers);
      has_records |= dimensions_[dimension] == 0;
      if (dimensions_[dimension] > 0) numbers *= variable.sizes.emplace_back(dimensions_[dimension]);
    }
    take_attributes(variable);
    variable.type = take_type();
    take_count();  // Its size, which is wrong for large variables.
    variable.offset = take_whole(version_ > 1);
    require(variable.offset <= UINT64_MAX / 4);
    variable.bytes = numbers * type_bytes[variable.type];
    variable.stride = has_records ? padded(variable.bytes) : 0;
    return variable;
  }

  const Source& source_;
  const std::string& name_;
  std::uint32_t version_ = 1;
  std::uint64_t offset_ = 0;
  std::vector<std::uint64_t> dimensions_;
};

}  // namespace

std::vector<double> NetcdfVariable::read(const Source& source, std::uint64_t record) const {
  Bytes stored(source, offset + record * stride, bytes, std::endian::big);
  std::vector<double> numbers(bytes / type_bytes[type]);
  for (double& number : numbers) number = scale_factor * take_number(stored, type);
  return numbers;
}

NetcdfHeader read_netcdf_header(const Source& source, const std::string& name) {
  return HeaderReader(source, name).read();
}

}  // namespace traygrid::md
