// Addresses, and the parts of HTTP that we read ourselves.
#include "common/crypto/base64.hpp"
#include "common/net/proxy.hpp"
#include "common/protocol/invite.hpp"
#include "master/http/syntax.hpp"
#include "tests/fuzz/target.hpp"

namespace traygrid::fuzz {
namespace {

const Target invites("invite",
                     {"https://grid.example:7447/#token=a-b&pin=" + std::string(64, 'A'),
                      " <http://[::1]#token=t>\r\n"},
                     [](std::string_view input) {
                       const std::string line = format_invite(parse_invite(input));
                       assert(format_invite(surely([&] { return parse_invite(line); })) == line);
                     });

const Target proxies("proxy", {"http://me:p%40ss@proxy.example:3128/", "[::1]"}, [](std::string_view input) {
  const Proxy proxy = proxy_rules::parse(input);
  assert(surely([&] { return Url::parse(proxy.url.text()); }).host == proxy.url.host);
  assert(proxy.authorization.find_first_of("\r\n") == std::string::npos);
});

const Target proxy_exemptions("no-proxy", {"10.1.2.3\n.example, 10.0.0.0/8", "::1\n::/64", "a.example\n*"},
                              [](std::string_view input) {
                                const std::string host = take_line(input);
                                proxy_rules::exempts(std::string(input), host);
                              });

const Target base64("base64", {"YQ==", "YWI=", "+/+/"}, [](std::string_view input) {
  assert(surely([&] { return from_base64(to_base64(input)); }) == input);
  assert(to_base64(from_base64(input)) == input);
});

const Target request_targets("http-target", {"/jobs/7/files/a%20b/c?limit=5&state=a+b&%"},
                             [](std::string_view input) {
                               auto parameters =
                                   http::match("/jobs/{job}/files/{name...}", take_until(input, '?'));
                               if (!parameters) return;
                               const std::string job = parameters->at("job");
                               http::add_query(*parameters, input);
                               assert(parameters->at("job") == job);
                             });

const Target byte_ranges("http-range", {"bytes=0-99", "bytes=-5", "bytes=9223372036854775807-"},
                         [](std::string_view input) {
                           for (const std::uint64_t size : {0, 1, 1000})
                             assert(http::parse_range(input, size).value_or(http::ByteRange{}).end <= size);
                         });

}  // namespace
}  // namespace traygrid::fuzz
