// The one kind of failure that Traygrid reports. Its message names the thing, the cause and the way out; its
// kind decides exit status, HTTP status and whether anyone tries again.
//
// Plug-ins see this header too, so it needs only the standard library. error.hpp formats the messages.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace traygrid {

class Error : public std::runtime_error {
 public:
  enum class Kind {
    bad_input,        // The same input fails anywhere.
    too_large,        // Input past a stated limit.
    not_found,        // No such job, pack or blob.
    conflict,         // Not possible in the thing's present state.
    unauthenticated,  // The token is missing or unknown.
    forbidden,        // The token's role does not allow it.
    untrusted,        // The peer is not the master that the invite names.
    unavailable,      // Network, disk or device: it may work later or elsewhere.
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  Kind kind() const { return kind_; }
  bool retry_can_help() const { return kind_ == Kind::unavailable; }

  // The member of a request that is at fault, such as "params.center", so that a form can point at it.
  const std::string& field() const { return field_; }
  Error in_field(std::string field) const {
    Error error = *this;
    error.field_ = std::move(field);
    return error;
  }

 private:
  Kind kind_;
  std::string field_;
};

}  // namespace traygrid
