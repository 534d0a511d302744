// An invite is all that a client needs: where the master is, how to recognise it, and a token.
#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/text/url_parts.hpp"

namespace traygrid {

BOOST_DEFINE_ENUM_CLASS(Role, admin, user, worker, metrics)

inline bool is_person(Role role) { return role == Role::admin || role == Role::user; }

// How to reach one master. Clients save it, with every URL that they have learnt.
struct Access {
  std::vector<std::string> urls;
  std::string pin;  // The SHA-256 of the master's certificate authority; empty to verify as a browser would.
  std::string token;
  std::string key;  // In a worker's invite, the public key that signs the grid's releases and plug-ins.

  // Takes on the master's current list. The URL that works stays first, for it may be a tunnel's.
  void learn(const std::string& working_url, const std::vector<std::string>& current_urls);
};
BOOST_DESCRIBE_STRUCT(Access, (), (urls, pin, token, key))

// The title of the 503 with which a master answers while another has the grid.
inline constexpr std::string_view standby_title = "Standing by";

// https://HOST:PORT/#token=TOKEN&pin=HEX, with &key=KEY for a worker, and &also=URL,URL if there are more.
// Errors never repeat the token.
Access parse_invite(std::string_view line);
std::string format_invite(const Access& access);

// Unless the admin chooses another, this is the life of the line that installs a worker.
inline constexpr std::chrono::hours line_lifetime{24};

struct InviteRequest {
  Role role = Role::user;
  std::string name;
  std::optional<std::chrono::milliseconds> expires;  // How long it works.
  std::optional<int> uses;                           // How many joins or logins it is good for.
  bool returning = false;  // It is for whoever last had the name, and opens their jobs again.
};
BOOST_DESCRIBE_STRUCT(InviteRequest, (), (role, name, expires, uses, returning))

struct InviteReply : InviteRequest {
  std::string invite;
  std::string token;
  std::optional<std::string> expires_at;
  std::optional<std::string> install;        // For a worker invite that expires: the line that installs one.
  std::optional<std::string> former_holder;  // The name that the jobs of this name's last holder now bear.
};
BOOST_DESCRIBE_STRUCT(InviteReply, (InviteRequest), (invite, token, expires_at, install, former_holder))

// What a person gets for one use of an invite whose uses are counted.
struct Login {
  std::string token;
};
BOOST_DESCRIBE_STRUCT(Login, (), (token))

}  // namespace traygrid
