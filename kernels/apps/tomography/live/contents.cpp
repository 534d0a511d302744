#include "kernels/apps/tomography/live/contents.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace traygrid::fbp {
namespace {

using JournalWords = std::vector<std::string>;

JournalWords words_for(const auto& values) {
  JournalWords words;
  words.reserve(values.size());
  for (const auto& value : values) {
    std::string& word = words.emplace_back(fmt::format("{}", value));
    std::ranges::replace(word, '\t', ' ');
    std::ranges::replace(word, '\n', ' ');
  }
  return words;
}

Journal::Lists lists_of(const Contents& contents) {
  std::vector<double> name_numbers;
  for (const auto& numbers : contents.name_numbers)
    std::ranges::copy(numbers, std::back_inserter(name_numbers));
  const auto one = [](const auto& value) { return words_for(std::span(&value, 1)); };
  return {{"views", words_for(contents.views)},
          {"flats", words_for(contents.flats)},
          {"darks", words_for(contents.darks)},
          {"flat_places", words_for(contents.flat_places)},
          {"angles", words_for(contents.angles.values)},
          {"angle_unit", one(contents.angles.unit)},
          {"angle_origin", one(contents.angles.origin)},
          {"planned_views", one(contents.planned_views)},
          {"pixel_um", one(contents.setting.pixel_um)},
          {"distance_mm", one(contents.setting.distance_mm)},
          {"energy_kev", one(contents.setting.energy_kev)},
          {"name_numbers", words_for(name_numbers)},
          {"numbering_gap", one(contents.numbering_gap)},
          {"warnings", words_for(contents.warnings)},
          {"complete", one(contents.is_complete)}};
}

int count_in(const std::string& word) {
  const double count = parse_decimal(word).value_or(-1);
  if (count < 0 || count > std::numeric_limits<int>::max() || count != std::floor(count))
    throw bad_input("the feed's journal has '{}' where a count belongs", excerpt(word));
  return static_cast<int>(count);
}

std::vector<int> counts_in(const JournalWords& words) {
  std::vector<int> counts(words.size());
  std::ranges::transform(words, counts.begin(), count_in);
  return counts;
}

std::vector<double> decimals_in(std::span<const std::string> words) {
  std::vector<double> numbers;
  for (const std::string& word : words) numbers.push_back(parse_decimal(word).value_or(std::nan("")));
  return numbers;
}

}  // namespace

std::string Journal::write(const Contents& contents) {
  std::string lines;
  for (auto& [name, words] : lists_of(contents)) {
    JournalWords& known = lists_[name];
    if (words == known) continue;
    const auto first_new = std::ranges::mismatch(words, known).in1;
    lines += fmt::format("{}\t{}", name, first_new - words.begin());
    for (const std::string& word : std::span(first_new, words.end())) (lines += '\t') += word;
    lines += '\n';
    known = std::move(words);
  }
  return lines;
}

void Journal::read(std::string_view lines) {
  for (const std::string& line : split_text(lines, '\n')) {
    if (line.empty()) continue;
    const JournalWords words = split_text(line, '\t');
    JournalWords& list = lists_[words[0]];
    if (words.size() < 2 || count_in(words[1]) > std::ssize(list))
      throw bad_input("the feed's journal has the line '{}', which does not follow from those before",
                      excerpt(line));
    list.resize(count_in(words[1]));
    list.insert(list.end(), words.begin() + 2, words.end());
  }
}

Contents Journal::contents() const {
  const auto list = [&](const char* name) {
    return lists_.contains(name) ? lists_.at(name) : JournalWords();
  };
  const auto word = [&](const char* name, const char* otherwise = "") {
    return list(name).empty() ? std::string(otherwise) : list(name).front();
  };
  const auto quantity = [&](const char* name) { return parse_decimal(word(name)).value_or(0); };
  Contents contents;
  contents.views = counts_in(list("views"));
  contents.flats = counts_in(list("flats"));
  contents.darks = counts_in(list("darks"));
  contents.flat_places = counts_in(list("flat_places"));
  contents.angles = {decimals_in(list("angles")), word("angle_unit"), word("angle_origin", "the feed")};
  contents.planned_views = count_in(word("planned_views", "0"));
  contents.setting = {quantity("pixel_um"), quantity("distance_mm"), quantity("energy_kev")};
  contents.numbering_gap = word("numbering_gap");
  contents.warnings = list("warnings");
  contents.is_complete = word("complete") == "true";
  const JournalWords numbers = list("name_numbers");
  const std::size_t each = numbers.size() / std::max<std::size_t>(contents.views.size(), 1);
  for (std::size_t view = 0; each > 0 && view < contents.views.size(); ++view)
    contents.name_numbers.push_back(decimals_in(std::span(numbers).subspan(view * each, each)));
  return contents;
}

}  // namespace traygrid::fbp
