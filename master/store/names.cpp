#include "master/store/names.hpp"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <set>
#include <vector>

#include "common/base/error.hpp"
#include "common/protocol/submission.hpp"

namespace traygrid::store {
namespace {

using Form = const icu::Normalizer2*(UErrorCode&);

std::string normalized(const icu::UnicodeString& text, Form* form) {
  UErrorCode status = U_ZERO_ERROR;
  std::string result;
  if (const icu::Normalizer2* normalizer = form(status))
    normalizer->normalize(text, status).toUTF8String(result);
  if (U_FAILURE(status) != 0) throw unavailable("ICU cannot normalize a name: {}", u_errorName(status));
  return result;
}

std::vector<UChar32> characters_of(std::string_view name) {
  const auto text = icu::UnicodeString::fromUTF8(name);
  std::vector<UChar32> characters;
  for (int i = 0; i < text.length(); i = text.moveIndex32(i, 1)) characters.push_back(text.char32At(i));
  return characters;
}

bool is_space(UChar32 character) { return u_isUWhiteSpace(character) != 0; }

bool is_invisible(UChar32 character) {
  constexpr UChar32 blank_braille = 0x2800;
  return !is_space(character) && (u_iscntrl(character) != 0 || character == blank_braille ||
                                  u_hasBinaryProperty(character, UCHAR_DEFAULT_IGNORABLE_CODE_POINT) != 0);
}

// Latin, Greek and Cyrillic have letters that no eye tells apart.
bool mixes_alphabets(std::string_view name) {
  std::set<UScriptCode> in_word;
  for (const UChar32 character : characters_of(name)) {
    UErrorCode status = U_ZERO_ERROR;
    const UScriptCode script = uscript_getScript(character, &status);
    if (script == USCRIPT_LATIN || script == USCRIPT_GREEK || script == USCRIPT_CYRILLIC)
      in_word.insert(script);
    if (script == USCRIPT_COMMON) in_word.clear();
    if (in_word.size() > 1) return true;
  }
  return false;
}

}  // namespace

std::string tidy_name(std::string_view name) {
  icu::UnicodeString tidy;
  bool after_space = false;
  for (const UChar32 character : characters_of(name)) {
    if (is_invisible(character)) continue;
    if (!is_space(character) && after_space && tidy.length() > 0) tidy.append(u' ');
    after_space = is_space(character);
    if (!after_space) tidy.append(character);
  }
  return normalized(tidy, icu::Normalizer2::getNFCInstance);
}

std::string accept_name(std::string_view name, const std::string& field) {
  for (const UChar32 character : characters_of(name)) {
    if (is_invisible(character))
      throw bad_input("the name holds the invisible character U+{:04X}: type it anew", character)
          .in_field(field);
  }
  std::string tidy = tidy_name(name);
  check_label("a name", tidy);
  if (mixes_alphabets(tidy)) {
    throw bad_input(
        "'{}' mixes Latin, Greek or Cyrillic letters in one word, so it could pass for another name: "
        "keep to one alphabet",
        tidy)
        .in_field(field);
  }
  return tidy;
}

bool look_alike(std::string_view one, std::string_view other) {
  const auto folded = [](std::string_view name) {
    return normalized(icu::UnicodeString::fromUTF8(name), icu::Normalizer2::getNFKCCasefoldInstance);
  };
  return folded(one) == folded(other);
}

}  // namespace traygrid::store
