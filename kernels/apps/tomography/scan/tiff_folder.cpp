// Sorts a folder's TIFF files into projections, flats and darks. Files whose names differ only in their
// numbers form a series.
#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/tomography/scan/recording.hpp"
#include "kernels/formats/file_names.hpp"
#include "kernels/formats/tiff.hpp"

namespace traygrid::fbp {
namespace {

struct Member {
  std::vector<double> numbers;  // Those in its name.
  std::string name;

  auto operator<=>(const Member&) const = default;
};

// By pattern: the name in lower case, without extension, and with '#' for each number.
using MembersByPattern = std::map<std::string, std::vector<Member>>;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_letter(char letter) { return letter >= 'a' && letter <= 'z'; }

// The length of the number at `start`, or 0. It may have decimals, and a sign after '_' or a space, as in
// "tilt_-7.5".
std::size_t number_length(std::string_view stem, std::size_t start) {
  const auto skip_digits = [&](std::size_t from) {
    while (from < stem.size() && is_digit(stem[from])) ++from;
    return from;
  };
  const bool may_have_sign = start == 0 || stem[start - 1] == '_' || stem[start - 1] == ' ';
  const std::size_t digits = start + (may_have_sign && (stem[start] == '-' || stem[start] == '+') ? 1 : 0);
  std::size_t end = skip_digits(digits);
  if (end == digits) return 0;
  if (end + 1 < stem.size() && stem[end] == '.' && is_digit(stem[end + 1])) end = skip_digits(end + 1);
  return end - start;
}

void add_to_series(const std::string& name, MembersByPattern& series) {
  const std::string stem = lower_case(without_extension(base_name(name)));
  std::string pattern;
  Member member{.name = name};
  for (std::size_t place = 0; place < stem.size();) {
    const std::size_t length = number_length(stem, place);
    if (length > 0) member.numbers.push_back(parse_decimal(stem.substr(place, length)).value_or(0));
    pattern += length > 0 ? '#' : stem[place];
    place += std::max<std::size_t>(length, 1);
  }
  series[pattern].push_back(std::move(member));
}

// The first subfolder with TIFFs that has one of `names`, perhaps with a capital or in the plural.
std::optional<std::string> find_subfolder(const Files& files, const std::string& folder,
                                          std::initializer_list<std::string> names) {
  for (const std::string& name : names) {
    const std::string capitalised = static_cast<char>(name[0] - 'a' + 'A') + name.substr(1);
    for (const std::string& spelling : {name, name + 's', capitalised, capitalised + 's'}) {
      std::string path = (std::filesystem::path(folder) / spelling).generic_string();
      if (files.is_folder(path) && std::ranges::any_of(files.list(path), is_tiff_name)) return path;
    }
  }
  return std::nullopt;
}

// The way out of having named the wrong folder.
std::string folder_advice(const Files& files, const std::string& folder) {
  const auto likely =
      find_subfolder(files, folder, {"tiff", "tif", "projection", "proj", "tomo", "image", "raw", "data"});
  return fmt::format("name the folder that does{}, or a single file", likely ? ", perhaps " + *likely : "");
}

MembersByPattern list_series(const Files& files, const std::string& folder,
                             const std::vector<std::string>& excluded) {
  const auto normal = [](const std::string& name) { return std::filesystem::path(name).lexically_normal(); };
  MembersByPattern series;
  for (const std::string& name : files.list(folder)) {
    if (is_tiff_name(name) && std::ranges::count(excluded, normal(name), normal) == 0)
      add_to_series(name, series);
  }
  if (series.empty())
    throw bad_input("{} holds no .tif or .tiff files: {}", folder, folder_advice(files, folder));
  for (auto& [pattern, members] : series) std::ranges::sort(members);
  return series;
}

std::multiset<std::string> words_of(std::string pattern) {
  std::multiset<std::string> words;
  for (auto start = pattern.begin(); start != pattern.end();) {
    const auto end = std::find_if_not(start, pattern.end(), is_letter);
    if (end != start) words.emplace(start, end);
    start = std::find_if(end, pattern.end(), is_letter);
  }
  return words;
}

Role role_of_word(std::string_view word) {
  for (const std::string_view ending : {"avg", "average", "mean", "median", "before", "after", "start", "end",
                                        "pre", "post", "s", "field", "frame", "image", "img", "current"}) {
    if (word.ends_with(ending)) word.remove_suffix(ending.size());
  }
  const auto ends_with = [&](const char* part) { return word.ends_with(part); };
  constexpr std::array flat_words{"flat", "white", "bright", "openbeam", "ref", "reference"};
  if (ends_with("dark") || word == "df" || word == "dc") return Role::dark;
  return std::ranges::any_of(flat_words, ends_with) || word == "ff" || word == "ob" ? Role::flat
                                                                                    : Role::unknown;
}

// Words that the projections' names have too say nothing: the sample may be dark chocolate.
Role role_of(const std::string& pattern, const std::string& projection_pattern) {
  std::vector<std::string> words;
  std::ranges::set_difference(words_of(pattern), words_of(projection_pattern), std::back_inserter(words));
  for (const Role role : {Role::dark, Role::flat}) {
    if (std::ranges::count(words, role, role_of_word) > 0) return role;
  }
  return Role::unknown;
}

// The longest series; but one that is plainly not flats or darks goes first, since there may be more of
// those.
const std::string& projection_pattern(const MembersByPattern& series) {
  const auto merit = [](const MembersByPattern::value_type& entry) {
    const bool is_plain = role_of(entry.first, "") == Role::unknown;
    return std::tuple(is_plain && entry.second.size() > 1, entry.second.size(), is_plain);
  };
  return std::ranges::max_element(series, {}, merit)->first;
}

void check_order(const std::vector<Member>& members) {
  const auto twin = std::ranges::adjacent_find(members, {}, &Member::numbers);
  if (twin == members.end()) return;
  throw bad_input("{} and {} have the same number, so their order is unknown: rename or move one",
                  twin[0].name, twin[1].name);
}

// The first step that is unlike the usual one.
std::optional<std::size_t> find_jump(const std::vector<double>& steps) {
  std::vector<double> sorted = steps;
  std::ranges::sort(sorted);
  const double usual = sorted[(sorted.size() - 1) / 2];
  const auto jump =
      std::ranges::find_if(steps, [&](double step) { return std::abs(step - usual) >= usual / 2; });
  return jump != steps.end() ? std::optional(jump - steps.begin()) : std::nullopt;
}

// Of the numbers that differ between all names, one with even steps is enough: others may be times or angles.
std::string describe_gap(std::vector<Member> members) {
  std::string gap;
  for (std::size_t place = 0; place < members[0].numbers.size(); ++place) {
    std::ranges::sort(members, {}, [&](const Member& member) { return member.numbers[place]; });
    std::vector<double> steps;
    for (std::size_t i = 1; i < members.size(); ++i)
      steps.push_back(members[i].numbers[place] - members[i - 1].numbers[place]);
    if (steps.empty() || std::ranges::min(steps) <= 0) continue;
    const std::optional<std::size_t> jump = find_jump(steps);
    if (!jump) return "";
    gap = fmt::format("the numbering jumps from {} to {}", base_name(members[*jump].name),
                      base_name(members[*jump + 1].name));
  }
  return gap;
}

std::vector<std::string> names_of(const std::vector<Member>& members) {
  std::vector<std::string> names(members.size());
  std::ranges::transform(members, names.begin(), &Member::name);
  return names;
}

// Where a flat was taken, if a word of its name says that it was after the scan.
int place_of(const Member& member) {
  const auto says_after = [](const std::string& word) {
    return word.ends_with("after") || word.starts_with("after") || word.ends_with("post") ||
           word.starts_with("post") || word == "end" || word == "flatend" || word == "final";
  };
  return std::ranges::any_of(words_of(lower_case(base_name(member.name))), says_after) ? after_all_views : 0;
}

Images open_images(const Files& files, std::vector<Member> members, const TiffOpener& open) {
  if (members.empty()) return {};
  std::ranges::stable_sort(members, {}, place_of);
  const std::vector<std::string> names = names_of(members);
  Images images{open(files, names), names};
  std::ranges::transform(members, std::back_inserter(images.places), place_of);
  if (std::ranges::max(images.places) == 0) images.places.clear();
  return images;
}

std::vector<std::vector<double>> numbers_of(const std::vector<Member>& members, const ImageStack& views) {
  std::vector<std::vector<double>> numbers;
  if (std::ssize(members) == views.shape().images)
    std::ranges::transform(members, std::back_inserter(numbers), &Member::numbers);
  return numbers;
}

// Those `named` for the role or, failing them, those of a subfolder that is.
Images open_references(const Files& files, const std::string& folder, const std::vector<Member>& named,
                       Role role, const TiffOpener& open) {
  if (!named.empty()) return open_images(files, named, open);
  const auto subfolder = role == Role::flat
                             ? find_subfolder(files, folder, {"flat", "flatfield", "flat_field", "white"})
                             : find_subfolder(files, folder, {"dark", "darkfield", "dark_field"});
  return subfolder ? read_reference_folder(files, *subfolder, role, open) : Images{};
}

}  // namespace

bool is_tiff_name(const std::string& name) {
  const std::string type = lower_case(extension(name));
  return (type == ".tif" || type == ".tiff") && !base_name(name).starts_with('.');
}

bool is_named_as_flat_or_dark(const std::string& name) {
  return role_of(lower_case(without_extension(base_name(name))), "") != Role::unknown;
}

Images read_reference_folder(const Files& files, const std::string& folder, Role role,
                             const TiffOpener& open) {
  std::vector<Member> all;
  std::vector<Member> named;
  for (const auto& [pattern, members] : list_series(files, folder, {})) {
    std::ranges::copy(members, std::back_inserter(all));
    if (role_of(pattern, "") == role) std::ranges::copy(members, std::back_inserter(named));
  }
  return open_images(files, named.empty() ? all : named, open);
}

Recording read_tiff_folder(const Files& files, const std::string& folder,
                           const std::vector<std::string>& excluded, const TiffOpener& open) {
  const MembersByPattern series = list_series(files, folder, excluded);
  const std::string& main_pattern = projection_pattern(series);
  const std::vector<Member>& projections = series.at(main_pattern);
  check_order(projections);
  const Images views = open_images(files, projections, open);
  if (views.stack->shape().images == 1 && role_of(main_pattern, "") != Role::unknown) {
    throw bad_input("{} has only flats or darks, such as {}, and holds no projections: {}", folder,
                    base_name(projections[0].name), folder_advice(files, folder));
  }
  std::map<Role, std::vector<Member>> others;
  for (const auto& [pattern, members] : series) {
    if (pattern == main_pattern) continue;
    const Role role = role_of(pattern, main_pattern);
    // A lone picture without a number, such as overview.tif, is no view.
    if (role == Role::unknown && !members[0].numbers.empty()) {
      throw bad_input(
          "{} is named unlike the projections, such as {}, and not as a flat or dark: move it away",
          members[0].name, base_name(projections[0].name));
    }
    std::ranges::copy(members, std::back_inserter(others[role]));
  }
  return {.projections = views,
          .flats = open_references(files, folder, others[Role::flat], Role::flat, open),
          .darks = open_references(files, folder, others[Role::dark], Role::dark, open),
          .name_numbers = numbers_of(projections, *views.stack),
          .ignored_files = names_of(others[Role::unknown]),
          .numbering_gap = describe_gap(projections)};
}

}  // namespace traygrid::fbp
