// An invite is all that a client needs: where the master is, how to recognise it, and a token.
#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace traygrid {

BOOST_DEFINE_ENUM_CLASS(Role, admin, user, worker)

// http(s)://HOST[:PORT], where HOST may be an IPv6 address in brackets.
struct Url {
  bool tls = true;
  std::string host;
  int port = 0;

  static Url parse(std::string_view text);  // Throws bad_input.
  std::string authority() const;
  std::string text() const;
};

// How to reach one master. Clients save it, with every URL that they have learnt.
struct Access {
  std::vector<std::string> urls;
  std::string pin;  // The SHA-256 of the master's certificate authority; empty to verify as a browser would.
  std::string token;

  // Takes on the master's current list. The URL that works stays first, for it may be a tunnel's.
  void learn(const std::string& working_url, const std::vector<std::string>& current_urls);
};
BOOST_DESCRIBE_STRUCT(Access, (), (urls, pin, token))

// The title of the 503 with which a master answers while another has the grid.
inline constexpr std::string_view standby_title = "Standing by";

// https://HOST:PORT/#token=TOKEN&pin=HEX, and &also=URL,URL if there are more. Errors never repeat the token.
Access parse_invite(std::string_view line);
std::string format_invite(const Access& access);

struct InviteRequest {
  Role role = Role::user;
  std::string name;
};
BOOST_DESCRIBE_STRUCT(InviteRequest, (), (role, name))

struct InviteReply : InviteRequest {
  std::string invite;
  std::string token;
};
BOOST_DESCRIBE_STRUCT(InviteReply, (InviteRequest), (invite, token))

}  // namespace traygrid
