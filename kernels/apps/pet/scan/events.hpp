// Files of coincidences. Each is a list of records, any stretch of which can be read by itself.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "kernels/apps/pet/scan/crystals.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::pet {

struct Records {
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - first; }
  // In pieces of `length`; the last may be shorter.
  std::vector<Records> split(std::uint64_t length) const {
    std::vector<Records> pieces;
    for (std::uint64_t start = first; start < end; start += length)
      pieces.push_back({start, std::min(start + length, end)});
    return pieces;
  }
};

// Records are dealt to the subsets as if by lot, so that no period in a file can tell the subsets apart.
struct Subset {
  int index = 0;
  int count = 1;

  bool has(std::uint64_t record) const {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    return static_cast<int>((record * golden_ratio >> 32) * count >> 32) == index;
  }
};

// What a job reads of each event, beside its line.
struct EventFields {
  bool flight = false;
  bool time = false;
};

struct EventLayout {
  enum class Format { safir, neurolf, yrt, yrt_with_depth, text };

  Format format = Format::text;
  std::uint32_t header_bytes = 0;
  std::uint32_t record_bytes = 0;  // Zero for text.
  std::uint64_t records = 0;
  double randoms_seconds = 0;  // The scan's length, if each record ends with its pair's rate of randoms.
  EventFields wanted;

  bool has_randoms() const { return randoms_seconds > 0; }

  bool is_safir() const { return format == Format::safir || format == Format::neurolf; }
  bool is_yrt() const { return format == Format::yrt || format == Format::yrt_with_depth; }
};

struct EventFile {
  const Files& files;
  std::string name;
  std::span<const Crystal> crystals;
};

// Tells the format and counts the records. Throws bad_input unless the first of them fit the crystals, and
// have the fields that are wanted.
EventLayout survey_events(const EventFile& file, std::vector<std::string>& warnings, EventFields wanted = {});

// What `read_events` needs of the file.
FileExtent extent_of(const std::string& name, const EventLayout& layout, Records records);

struct Event {
  Line line{};
  Pair crystals{};  // Text does not name them.
  bool is_delayed = false;
  double randoms = 0;            // How many its pair has in the whole scan, if the file tells.
  float flight_ps = 0;           // The second photon came so much later than the first, if that is wanted.
  std::optional<double> time_s;  // It is missing unless it is wanted, and SAFIR's records have none.
};

using EventVisitor = std::function<void(const Event& event)>;

// Throws bad_input for a damaged record, or one that names no known crystal.
void read_events(const EventFile& file, const EventLayout& layout, Records records, Subset subset,
                 const EventVisitor& visit);

using TimeVisitor = std::function<void(std::uint64_t record, double time_s, bool is_delayed)>;

// Visits all events in the order of the file. The layout must want their times.
void read_times(const EventFile& file, const EventLayout& layout, const TimeVisitor& visit);

}  // namespace traygrid::pet
