// The names of invites. A name is what an admin reads in a list and types to revoke it, so two that differ
// must also look different.
#pragma once

#include <string>
#include <string_view>

namespace traygrid::store {

// The name in Unicode's composed form, without invisible characters, and with single spaces between its
// words.
std::string tidy_name(std::string_view name);

// Likewise, but throws bad_input for invisible characters, and for a word that mixes similar alphabets.
// `field` is the member of the request that holds it.
std::string accept_name(std::string_view name, const std::string& field = "name");

// Whether they differ only in case, width or the like.
bool look_alike(std::string_view one, std::string_view other);

}  // namespace traygrid::store
