// A worker outlasts its master's absence.
#pragma once

#include <functional>
#include <stop_token>
#include <string_view>

#include "common/net/master_client.hpp"

namespace traygrid {

// Calls `action` until it works, pausing longer each time. Throws the error if trying again cannot help, or
// once `stop` is requested. Something untrusted at the master's address counts as an absence if
// `known_master` is set.
void keep_trying(std::string_view what, const std::stop_token& stop, const std::function<void()>& action,
                 bool known_master = true);

// A reply that makes no sense comes from something in between, which may pass. It is not the master's
// refusal.
template <typename Reply>
Reply parse_reply(const std::string& body) {
  try {
    return from_json<Reply>(body);
  } catch (const Error& error) {
    throw unavailable("a reply of the master makes no sense: {}", error.what());
  }
}

template <typename Reply, typename Body>
Reply ask_master(MasterClient& master, const std::string& target, const Body& body,
                 const std::stop_token& stop) {
  return parse_reply<Reply>(master.call({.method = "POST", .target = target, .body = to_json(body)}, stop));
}

// The standard library's failures are for want of threads, memory or disk, which may pass.
Error as_error(const std::exception& exception);

}  // namespace traygrid
