// A plug-in with a feed. It adds up the bytes of the pieces as they arrive, and publishes the total so far.
#include <traygrid/plugin.hpp>

#include <atomic>
#include <numeric>

namespace {

constexpr std::uint64_t block_bytes = 1 << 20;

struct AddUp {
  tg::Span pieces;
  std::uint64_t header_bytes = 0;

  struct Result {
    std::uint64_t total = 0;
  };

  // A pack gets only the pieces that it names here, and its worker fetches only their parts that it reads.
  std::vector<tg::FileExtent> reads() const {
    std::vector<tg::FileExtent> extents;
    for (std::int64_t piece = pieces.first; piece < pieces.end; ++piece)
      extents.push_back({tg::piece_name(piece), header_bytes});
    return extents;
  }

  Result compute(tg::Pack& pack) const {
    std::atomic<std::uint64_t> total = 0;
    for (const tg::FileExtent& extent : reads()) {
      const tg::File piece = pack.input(extent.file);
      if (piece.size() < header_bytes) throw tg::BadInput(piece.name() + " is shorter than its header");
      const std::uint64_t blocks = (piece.size() - header_bytes + block_bytes - 1) / block_bytes;
      pack.parallel_for(static_cast<std::int64_t>(blocks), [&](std::int64_t block) {
        const std::uint64_t offset = header_bytes + block * block_bytes;
        std::vector<std::uint8_t> bytes(std::min(block_bytes, piece.size() - offset));
        piece.read(offset, bytes);
        total += std::accumulate(bytes.begin(), bytes.end(), std::uint64_t{0});
      });
    }
    return {total};
  }
};

// The job's state. It goes on with the first `next` after a round, and with the second after a wait.
struct Tally {
  std::int64_t pieces = 0;
  std::uint64_t total = 0;

  tg::Next next(tg::Plan& plan, const tg::Results<AddUp>& results) {
    total += plan.sum(results.each(&AddUp::Result::total));
    return next(plan);
  }

  tg::Next next(tg::Plan& plan) const {
    const std::optional<tg::Feed> feed = plan.feed();
    if (!feed) throw tg::BadInput("tally needs a feed");
    plan.write_output("total.txt", std::to_string(total));
    plan.report("pieces", pieces);
    plan.pass_pieces(feed->pieces);
    const std::int64_t count = feed->pieces - pieces;
    if (count == 0) return feed->is_closed ? plan.done() : plan.wait(*this);

    const auto add_up = [&](tg::Span span) {
      return AddUp{{pieces + span.first, pieces + span.end}, plan.option<std::uint64_t>("header")};
    };
    const tg::Cost cost{.core_seconds = 0.01 * static_cast<double>(count)};
    return plan.map(count, cost, add_up).then(Tally{feed->pieces, total});
  }
};

struct App {
  static tg::Description describe() {
    return {.name = "tally",
            .summary = "Add up the bytes that the job is fed",
            .options = {{.name = "header",
                         .type = TG_INTEGER,
                         .placeholder = "BYTES",
                         .help = "how much to leave out at the start of each piece",
                         .fallback = "0"}}};
  }

  static tg::Next begin(tg::Plan& plan) { return Tally().next(plan); }
};

}  // namespace

TRAYGRID_PLUGIN(App)
