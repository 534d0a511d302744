// An owner's rules, and the manifests and keys of releases.
#include "common/crypto/ed25519.hpp"
#include "common/protocol/json.hpp"
#include "common/release/manifest.hpp"
#include "tests/fuzz/target.hpp"
#include "worker/idle/rules.hpp"

namespace traygrid::fuzz {
namespace {

const Target rules(
    "rule",
    {"hours\nnights,weekends,22:00-6:30", "cpus\n50%", "memory\n4G", "idle-after\n10m", "max-load\n25%",
     "disk-reserve\n10G", "gpu\noff"},
    [](std::string_view input) {
      const std::string name = take_line(input);
      const idle::Choices choices{{name, std::string(input)}, {"when", "idle"}};
      const idle::Rules parsed = idle::parse_rules(idle::with_defaults(choices), {"", 8, 1 << 30});
      parsed.hours.include({});
      assert(parsed.cpus >= 1);
    });

// Signed by us, for nothing else is ever parsed.
const Target manifests(
    "manifest",
    {R"({"version":"1.2.0","platform":"linux-x86_64","files":[{"name":"bin/traygrid-agent","size":1,)"
     R"("sha256":"0000000000000000000000000000000000000000000000000000000000000000","executable":true}]})"},
    [](std::string_view input) {
      static const std::string key = ed25519::new_private_key();
      const auto manifest = release::verify(release::sign(from_json<release::Manifest>(input), key),
                                            ed25519::public_key_of(key));
      assert(!surely([&] { return release::is_newer(manifest.version, manifest.version); }));
    });

const Target keyrings("keyring",
                      {"a\n"
                       R"({"key":"b","handovers":[{"from":"a","to":"b","signature":"YQ=="}]})"},
                      [](std::string_view input) {
                        const std::string pinned = take_line(input);
                        release::check_succession(pinned, from_json<release::Keyring>(input));
                      });

}  // namespace
}  // namespace traygrid::fuzz
