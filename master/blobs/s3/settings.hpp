// Where a bucket is, and the keys to it.
#pragma once

#include <string>

namespace traygrid::s3 {

struct Credentials {
  std::string access_key;
  std::string secret_key;
  std::string session_token;
  std::string region;
};

// As they are typed. Empty for what is not given.
struct Options {
  std::string address;  // s3://BUCKET[/PREFIX]
  std::string endpoint;
  std::string public_endpoint;  // For workers and clients.
  std::string ca_bundle;
  Credentials credentials;
};

// A bucket as seen from somewhere.
struct Place {
  std::string origin;  // Scheme and host, with the port unless that is the scheme's own.
  std::string path;    // "/BUCKET", or empty if the host names it.
};

struct Settings {
  std::string bucket;
  std::string prefix;  // Empty, or ending in '/'.
  Place place;
  Place public_place;
  std::string authorities;  // In PEM.
  Credentials credentials;

  std::string address() const;
};

// Fills the gaps from AWS's usual variables, and takes the keys out of the environment, where children would
// find them. No other thread may be running.
Options with_environment(Options options);

// Throws bad_input. It asks nobody for credentials.
Settings settings_of(const Options& options);

}  // namespace traygrid::s3
