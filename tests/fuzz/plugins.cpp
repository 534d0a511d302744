// The manifests of plug-ins, and the tutorial's grids.
#include "common/crypto/ed25519.hpp"
#include "common/plugin/manifest.hpp"
#include "common/protocol/json.hpp"
#include "examples/sudoku/board.hpp"
#include "tests/fuzz/target.hpp"

namespace traygrid::fuzz {
namespace {

const Target manifests(
    "plugin",
    {R"({"app":{"name":"a","summary":"b","options":[{"name":"c","type":"choice","help":"d","choices":["e"],)"
     R"("fallback":"e"}]},"backends":["serial"],"timeout":1,"platform":"linux-x86_64","library":{"size":1,)"
     R"("sha256":"0000000000000000000000000000000000000000000000000000000000000000"}})"},
    [](std::string_view input) {
      static const std::string key = ed25519::new_private_key();
      plugin::verify({{ed25519::public_key_of(key)}, plugin::sign(from_json<plugin::Manifest>(input), key)});
    });

const Target boards("sudoku", {"1..1......2....2", "# a\r\n1;;;1\n;;;\n--+--\n. . | 2 _\n0002\n"},
                    [](std::string_view input) {
                      try {
                        const sudoku::Board board = sudoku::read_board(input, "grid.txt");
                        const int side = board.order * board.order;
                        assert(std::ssize(board.cells) == std::ptrdiff_t{side} * side);
                        assert(std::ranges::max(board.cells) <= side);
                      } catch (const tg::BadInput& refusal) {
                        throw bad_input("{}", refusal.what());
                      }
                    });

}  // namespace
}  // namespace traygrid::fuzz
