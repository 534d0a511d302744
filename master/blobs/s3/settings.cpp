#include "master/blobs/s3/settings.hpp"

#include <cstdlib>

#include "common/base/error.hpp"
#include "common/crypto/pin.hpp"
#include "common/os/disk.hpp"
#include "common/os/host.hpp"
#include "common/protocol/invite.hpp"
#include "common/text/url_parts.hpp"

namespace traygrid::s3 {
namespace {

constexpr std::string_view scheme = "s3://";
constexpr std::uint64_t max_bundle_bytes = 1 << 20;

void fill(std::string& option, const char* variable) {
  if (option.empty()) option = environment_variable(variable).value_or("");
}

bool is_plain(std::string_view text, std::string_view punctuation = "") {
  return !text.empty() && percent_encoded(text, punctuation) == text;
}

// The error does not repeat the text, which may hold a password.
void parse_address(std::string_view text, Settings& settings) {
  const auto refusal = [] {
    return bad_input("--blobs: write it as s3://BUCKET or s3://BUCKET/PREFIX, in letters, digits and -._");
  };
  if (!text.starts_with(scheme)) throw refusal();
  text.remove_prefix(scheme.size());
  settings.bucket = take_until(text, '/');
  if (!is_plain(settings.bucket)) throw refusal();
  while (!text.empty()) {
    const std::string_view folder = take_until(text, '/');
    if (!is_plain(folder) || folder == "." || folder == "..") throw refusal();
    settings.prefix.append(folder) += '/';
  }
}

Place place_at(const std::string& endpoint, const std::string& bucket) {
  try {
    const Url url = Url::parse(endpoint);
    const std::string origin = url.text();
    const bool usual_port = origin.ends_with(url.tls ? ":443" : ":80");
    return {usual_port ? origin.substr(0, origin.rfind(':')) : origin, '/' + bucket};
  } catch (const Error&) {
    throw bad_input("write the bucket's endpoint as https://HOST or https://HOST:PORT, with nothing else");
  }
}

// Amazon's certificates cover a bucket's own host name unless that has more dots.
Place place_at_amazon(const std::string& region, const std::string& bucket) {
  const std::string host =
      fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
  if (bucket.find('.') != std::string::npos) return {"https://" + host, '/' + bucket};
  return {fmt::format("https://{}.{}", bucket, host), ""};
}

// Workers and clients get these, so a private key in the same file must stay behind.
std::string read_authorities(const std::string& file) {
  constexpr std::string_view begin = "-----BEGIN CERTIFICATE-----";
  constexpr std::string_view end = "-----END CERTIFICATE-----";
  std::string text;
  try {
    text = read_file(file, max_bundle_bytes);
  } catch (const Error& error) {
    throw bad_input("--s3-ca-bundle or AWS_CA_BUNDLE: {}", error.what());
  }
  std::string pem;
  for (auto first = text.find(begin); first != std::string::npos; first = text.find(begin, first + 1)) {
    const std::string one = text.substr(first, text.find(end, first) + end.size() - first) + '\n';
    if (first_certificate(one)) pem += one;
  }
  if (pem.empty()) throw bad_input("the CA bundle {} holds no certificate in PEM", file);
  return pem;
}

void check(const Credentials& credentials) {
  if (credentials.access_key.empty() || credentials.secret_key.empty()) {
    throw bad_input(
        "--blobs needs keys: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or s3-access-key and "
        "s3-secret-key in the --config file");
  }
  if (!is_plain(credentials.access_key + credentials.session_token, "+/=:@$"))
    throw bad_input("the bucket's access key or session token has a space or some other stray character");
  if (!is_plain(credentials.region))
    throw bad_input("'{}' is not a region like us-east-1", credentials.region);
}

}  // namespace

std::string Settings::address() const {
  const std::string text = fmt::format("{}{}/{}", scheme, bucket, prefix);
  return text.substr(0, text.size() - 1);
}

Options with_environment(Options options) {
  Credentials& credentials = options.credentials;
  if (credentials.access_key.empty()) fill(credentials.session_token, "AWS_SESSION_TOKEN");
  fill(credentials.access_key, "AWS_ACCESS_KEY_ID");
  fill(credentials.secret_key, "AWS_SECRET_ACCESS_KEY");
  for (const char* variable : {"AWS_REGION", "AWS_DEFAULT_REGION"}) fill(credentials.region, variable);
  for (const char* variable : {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}) fill(options.endpoint, variable);
  fill(options.ca_bundle, "AWS_CA_BUNDLE");
  for (const char* variable : {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"})
    ::unsetenv(variable);
  return options;
}

Settings settings_of(const Options& options) {
  Settings settings{.credentials = options.credentials};
  parse_address(options.address, settings);
  if (settings.credentials.region.empty()) settings.credentials.region = "us-east-1";
  check(settings.credentials);
  settings.place = options.endpoint.empty() ? place_at_amazon(settings.credentials.region, settings.bucket)
                                            : place_at(options.endpoint, settings.bucket);
  settings.public_place =
      options.public_endpoint.empty() ? settings.place : place_at(options.public_endpoint, settings.bucket);
  if (!options.ca_bundle.empty()) settings.authorities = read_authorities(options.ca_bundle);
  return settings;
}

}  // namespace traygrid::s3
