// Single sign-on. A sign-on is what the trusted proxy calls a person. It is kept as one more of that person's
// tokens, whose secret nobody has: only the page's sessions stand for it. Once that token is revoked, the
// sign-on is barred, or its next visit would simply make a new one.
#pragma once

#include "master/store/accounts.hpp"

namespace traygrid::store {

// Returns the hash of its token. Throws `forbidden` if it is barred, or differs from a known one only in case
// or the like: a proxy may take those for one person, or for two.
std::optional<std::string> find_sign_on(Database& database, const std::string& sign_on);

// Throws `forbidden` unless a newcomer may have their sign-on as their name.
void require_name_for_sign_on(Database& database, const std::string& sign_on);

// Throws `conflict` if anybody but `name` has this sign-on, or one that looks like it.
void require_sign_on_free(Database& database, const std::string& sign_on, const std::string& name);

// Lets the sign-on in as this person, also if it was barred. Returns the hash of its token.
std::string add_sign_on(Database& database, const std::string& sign_on, const std::string& name, Role role);

// Does nothing for an ordinary token.
void bar_sign_on_of(Database& database, TokenId token);

// Bars the person's sign-on, and removes its token. Returns that token's hash, if there was one.
std::vector<std::string> end_sign_on(Database& database, const std::string& name);

}  // namespace traygrid::store
