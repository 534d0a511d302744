#include "kernels/apps/pet/scan/events.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/pet/scan/end_points.hpp"
#include "kernels/formats/file_names.hpp"
#include "kernels/formats/gzip.hpp"

namespace traygrid::pet {
namespace {

using Format = EventLayout::Format;

constexpr std::uint64_t surveyed_records = 1 << 14;
constexpr std::uint64_t chunk_records = 1 << 16;
constexpr std::uint32_t safir_header_bytes = 32;

template <typename Number>
Number number_at(const char* bytes) {
  Number number = 0;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

Line line_between(const EventFile& file, Pair pair) {
  return {file.crystals[pair[0]].position, file.crystals[pair[1]].position};
}

// A word with bit 63 set is a time mark. Any other has, from bit 0, two rings of 8 bits, two detectors of 16,
// and two layers of 4, or NeuroLF's 3; bit 62 marks it as delayed.
void decode_safir(const EventFile& file, Format format, std::uint64_t record, std::uint64_t word,
                  const EventVisitor& visit) {
  const int layer_bits = format == Format::neurolf ? 3 : 4;
  const auto bits = [&](int first, int count) {
    return static_cast<int>(word >> first & ((1U << count) - 1));
  };
  const auto find = [&](int end) {
    const Address address{bits(48 + end * layer_bits, layer_bits), bits(8 * end, 8), bits(16 + 16 * end, 16)};
    const auto crystal = std::ranges::lower_bound(file.crystals, address, {}, &Crystal::address);
    if (crystal == file.crystals.end() || crystal->address != address) {
      throw bad_input(
          "{} record {}: the crystal map has no ring {}, detector {}, layer {}; is it this scanner's map?",
          file.name, record + 1, address.ring, address.detector, address.layer);
    }
    return static_cast<std::uint32_t>(crystal - file.crystals.begin());
  };
  if (bits(63, 1) == 1) return;
  const Pair pair{find(0), find(1)};
  visit({line_between(file, pair), pair, bits(62, 1) == 1});
}

// A time and two crystals, each of those with a byte for its depth in one variant. A time of flight
// and a rate of randoms may follow, as floats.
struct YrtRecord {
  YrtRecord(const char* bytes, Format format)
      : time_ms(number_at<std::uint32_t>(bytes)),
        crystals{number_at<std::uint32_t>(bytes + 4),
                 number_at<std::uint32_t>(bytes + (format == Format::yrt_with_depth ? 9 : 8))} {}

  std::uint32_t last_crystal() const { return std::max(crystals[0], crystals[1]); }
  double time_s() const { return time_ms / 1000.0; }

  std::uint32_t time_ms;
  Pair crystals;
};

float last_float(const char* record, const EventLayout& layout) {
  return number_at<float>(record + layout.record_bytes - sizeof(float));
}

std::uint32_t count_floats(const EventLayout& layout) { return (layout.record_bytes - 12) / sizeof(float); }

void decode_yrt(const EventFile& file, const EventLayout& layout, std::uint64_t record, const char* bytes,
                const EventVisitor& visit) {
  const YrtRecord event(bytes, layout.format);
  if (event.last_crystal() >= file.crystals.size()) {
    throw bad_input(
        "{} record {}: it names crystal {}, but the crystal map has {}; is it this scanner's map?", file.name,
        record + 1, event.last_crystal(), file.crystals.size());
  }
  const double randoms = layout.has_randoms() ? last_float(bytes, layout) * layout.randoms_seconds : 0;
  Event decoded{line_between(file, event.crystals), event.crystals, false, randoms};
  if (layout.wanted.time) decoded.time_s = event.time_s();
  if (layout.wanted.flight) {
    decoded.flight_ps = number_at<float>(bytes + layout.record_bytes - count_floats(layout) * sizeof(float));
    if (!std::isfinite(decoded.flight_ps))
      throw bad_input("{} record {}: its time of flight is not a number; leave out --tof", file.name,
                      record + 1);
  }
  visit(decoded);
}

// Times of flight are tens of picoseconds or more, of either sign. A pair has far fewer randoms in a second.
double randoms_seconds(const Source& source, const EventLayout& layout) {
  constexpr double most_mean_rate = 5;
  const std::uint64_t records = source.size() / layout.record_bytes;
  if (count_floats(layout) == 0 || records == 0) return 0;
  const std::uint64_t surveyed = std::min(records, surveyed_records);
  const std::string bytes = read_bytes(source, 0, surveyed * layout.record_bytes);
  double mean = 0;
  for (std::size_t record = 0; record < surveyed; ++record) {
    const float rate = last_float(&bytes[record * layout.record_bytes], layout);
    if (!std::isfinite(rate) || rate < 0) return 0;
    mean += rate / static_cast<double>(surveyed);
  }
  if (mean == 0 || (count_floats(layout) == 1 && mean > most_mean_rate)) return 0;
  const std::string last = read_bytes(source, (records - 1) * layout.record_bytes, layout.record_bytes);
  const double last_ms = YrtRecord(last.data(), layout.format).time_ms;
  return std::max(last_ms - YrtRecord(bytes.data(), layout.format).time_ms, 0.0) / 1000;
}

// A .lmDat file does not say how long its records are. Cut rightly, they join two different crystals, in the
// order of time, and fill the file.
double plausibility(const EventFile& file, const Source& source, const EventLayout& layout) {
  const std::string bytes = read_bytes(source, 0, surveyed_records * layout.record_bytes);
  const std::size_t records = bytes.size() / layout.record_bytes;
  if (records == 0) return 0;
  double points = 0;
  std::uint32_t time_ms = 0;
  for (std::size_t record = 0; record < records; ++record) {
    const YrtRecord event(&bytes[record * layout.record_bytes], layout.format);
    if (event.last_crystal() < file.crystals.size() && event.crystals[0] != event.crystals[1]) points += 1;
    if (event.time_ms >= std::exchange(time_ms, event.time_ms)) points += 1;
  }
  return points / static_cast<double>(records) + (source.size() % layout.record_bytes == 0 ? 0.1 : 0);
}

EventLayout yrt_layout(const EventFile& file, const Source& source) {
  std::vector<EventLayout> layouts;
  for (const std::uint32_t optional_bytes : {0, 4, 8}) {
    layouts.push_back({.format = Format::yrt, .record_bytes = 12 + optional_bytes});
    layouts.push_back({.format = Format::yrt_with_depth, .record_bytes = 14 + optional_bytes});
  }
  EventLayout best = std::ranges::max(
      layouts, {}, [&](const EventLayout& layout) { return plausibility(file, source, layout); });
  best.randoms_seconds = randoms_seconds(source, best);
  return best;
}

EventLayout safir_layout(const EventFile& file, std::string_view header) {
  if (file.crystals.front().address.ring == no_ring) {
    throw bad_input(
        "{} names crystals by ring and detector: give a crystal map with the columns 'ring det x y z'",
        file.name);
  }
  return {header.starts_with("NeuroLF") ? Format::neurolf : Format::safir, safir_header_bytes, 8};
}

EventLayout recognise(const EventFile& file, const Source& source) {
  if (is_gzip(source)) {
    if (read_bytes(*open_unpacked(file.files, file.name), 0, safir_header_bytes).find('\0') ==
        std::string::npos)
      return {};
    throw bad_input("{} is compressed, so workers cannot read parts of it: unpack it with gunzip", file.name);
  }
  const std::string header = read_bytes(source, 0, safir_header_bytes);
  if (header.size() == safir_header_bytes && header.find(" CListModeData") != std::string::npos)
    return safir_layout(file, header);
  if (lower_case(extension(file.name)) == ".lmdat") return yrt_layout(file, source);
  const bool is_utf16 = header.starts_with("\xff\xfe");  // The text's reader has advice for that.
  if (header.find('\0') != std::string::npos && !is_utf16) {
    throw bad_input(
        "{} is neither text nor a SAFIR file, which begins with 'SAFIR CListModeData'; if YRT-PET wrote it, "
        "its name must end in .lmDat",
        file.name);
  }
  return {};
}

std::uint64_t count_records(const EventFile& file, const Source& source, const EventLayout& layout,
                            std::vector<std::string>& warnings) {
  if (layout.format == Format::text) return count_end_points(file, layout.wanted, warnings);
  const std::uint64_t bytes = source.size() - layout.header_bytes;
  if (const std::uint64_t rest = bytes % layout.record_bytes; rest != 0)
    warnings.push_back(fmt::format("{} is truncated: its last {} bytes were left out", file.name, rest));
  const bool has_flights = layout.is_yrt() && count_floats(layout) > (layout.has_randoms() ? 1 : 0);
  if (layout.wanted.flight && !has_flights)
    throw bad_input("the records of {} have no times of flight: leave out --tof", file.name);
  if (has_flights && !layout.wanted.flight) warnings.push_back(unused_flights(file.name));
  if (layout.format == Format::yrt_with_depth)
    warnings.push_back(fmt::format("{} has depths of interaction, which were not used", file.name));
  return bytes / layout.record_bytes;
}

// Calls `visit(record, bytes)` for each of a binary file's.
void for_each_record(const EventFile& file, const EventLayout& layout, Records records, const auto& visit) {
  const auto source = file.files.open(file.name);
  std::vector<char> chunk;
  for (const auto [first, end] : records.split(chunk_records)) {
    const FileExtent extent = extent_of(file.name, layout, {first, end});
    chunk.resize(extent.size);
    source->read(extent.offset, std::as_writable_bytes(std::span(chunk)));
    for (std::uint64_t record = first; record < end; ++record)
      visit(record, &chunk[(record - first) * layout.record_bytes]);
  }
}

// An event has the time of the last mark, whose low 48 bits count milliseconds. Those ahead of the first mark
// have its time.
void read_safir_times(const EventFile& file, const EventLayout& layout, const TimeVisitor& visit) {
  std::optional<double> time_s;
  std::vector<bool> early_are_delayed;
  for_each_record(file, layout, {0, layout.records}, [&](std::uint64_t record, const char* bytes) {
    const auto word = number_at<std::uint64_t>(bytes);
    if (word >> 63 == 0) {
      const bool is_delayed = word >> 62 == 1;
      return time_s ? visit(record, *time_s, is_delayed) : early_are_delayed.push_back(is_delayed);
    }
    const double mark_s = static_cast<double>(word << 16 >> 16) / 1000;
    if (time_s && mark_s < *time_s) {
      throw bad_input(
          "{} record {}: the clock goes back from {} to {} s; cut the file there, or leave out --frames",
          file.name, record + 1, *time_s, mark_s);
    }
    for (std::size_t early = 0; !time_s && early < record; ++early)
      visit(early, mark_s, early_are_delayed[early]);
    time_s = mark_s;
  });
  if (!time_s) throw bad_input("{} has no time marks: leave out --frames", file.name);
}

}  // namespace

EventLayout survey_events(const EventFile& file, std::vector<std::string>& warnings, EventFields wanted) {
  const auto source = file.files.open(file.name);
  EventLayout layout = recognise(file, *source);
  layout.wanted = wanted;
  if (source->size() > 0) layout.records = count_records(file, *source, layout, warnings);
  if (layout.records == 0) throw bad_input("{} holds no events", file.name);
  read_events(file, layout, {0, std::min(layout.records, surveyed_records)}, {},
              [](const Event& /*event*/) {});
  return layout;
}

FileExtent extent_of(const std::string& name, const EventLayout& layout, Records records) {
  if (layout.format == Format::text) return {name};
  return {name, layout.header_bytes + records.first * layout.record_bytes,
          records.size() * layout.record_bytes};
}

void read_events(const EventFile& file, const EventLayout& layout, Records records, Subset subset,
                 const EventVisitor& visit) {
  if (layout.format == Format::text) return read_end_points(file, layout.wanted, records, subset, visit);
  for_each_record(file, layout, records, [&](std::uint64_t record, const char* bytes) {
    if (!subset.has(record)) return;
    if (layout.is_safir()) {
      decode_safir(file, layout.format, record, number_at<std::uint64_t>(bytes), visit);
    } else {
      decode_yrt(file, layout, record, bytes, visit);
    }
  });
}

void read_times(const EventFile& file, const EventLayout& layout, const TimeVisitor& visit) {
  if (layout.is_safir()) return read_safir_times(file, layout, visit);
  if (layout.is_yrt()) {
    return for_each_record(file, layout, {0, layout.records}, [&](std::uint64_t record, const char* bytes) {
      visit(record, YrtRecord(bytes, layout.format).time_s(), false);
    });
  }
  std::uint64_t record = 0;
  read_events(file, layout, {0, layout.records}, {},
              [&](const Event& event) { visit(record++, *event.time_s, event.is_delayed); });
}

}  // namespace traygrid::pet
