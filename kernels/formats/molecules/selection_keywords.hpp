// What the keywords of a selection say of each atom.
#pragma once

#include <string_view>
#include <vector>

#include "kernels/formats/molecules/selection.hpp"

namespace traygrid::md {

enum class KeywordType : std::uint8_t { none, members, text, number };

KeywordType type_of_keyword(std::string_view word);

// These give a value for each atom. They throw bad_input, with the cause alone, for a word that is no such
// keyword, or if the structure does not tell.
Mask members_of(const Scene& scene, std::string_view keyword);
std::vector<std::string_view> texts_of(const Scene& scene, std::string_view keyword);
std::vector<double> numbers_of(const Scene& scene,
                               std::string_view keyword);  // Also of texts that are numbers.

}  // namespace traygrid::md
