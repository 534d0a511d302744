// Shares a run's frames among packs, and takes a pack through its own.
#pragma once

#include "kernels/formats/molecules/run_part.hpp"
#include "kernels/kit/rounds.hpp"

namespace traygrid::md {

constexpr std::size_t batch_atoms = 2'000'000;  // At most so many, in whole frames, are read at once.
// A pack holds the index of its frames and their rows. Even the longest run makes only 1,250 such packs.
constexpr std::int64_t most_frames_in_a_pack = 4000;

inline std::size_t frames_in_a_batch(const Run& run) {
  constexpr std::size_t most = 256;
  return std::clamp<std::size_t>(batch_atoms / run.atoms, 1, most);
}

// Says how much memory a pack needs, if it takes so much for each atom of a batch.
inline std::uint64_t batch_bytes(const Run& run, std::uint64_t bytes_an_atom) {
  constexpr std::uint64_t fixed_bytes = 64 << 20;
  const std::uint64_t frames = std::min(frames_in_a_batch(run), run.frames.size());
  return fixed_bytes + bytes_an_atom * frames * run.atoms + run.unpacking_bytes;
}

// Adds to the cost of some work on the run's frames what reading them takes.
inline tg::Cost with_frames(tg::Cost cost, const Run& run) {
  cost.input_bytes = frame_bytes_of(run);
  cost.most_items = std::min(cost.most_items, most_frames_in_a_pack);
  return cost;
}

// Makes a round with a pack for `make(part)` of each part of the run.
auto map_frames(tg::Plan& plan, const Run& run, const tg::Cost& cost, const auto& make) {
  return plan.map(std::ssize(run.frames), with_frames(cost, run),
                  [&](tg::Span part) { return make(part_of(run, part)); });
}

// Calls `prepare(frame, positions)` for a batch of frames, on the pack's threads. Then it calls `use` with a
// span of what that returned, in the order of the frames, and goes on to the next batch.
void for_each_batch(tg::Pack& pack, const Run& run, std::size_t batch, const auto& prepare, const auto& use) {
  using Prepared = decltype(prepare(Frame(), std::vector<Position>()));
  const FrameReader read = open_frames(pack.inputs(), run);
  for (std::span<const Frame> rest = run.frames; !rest.empty();) {
    std::vector<std::optional<Prepared>> made(std::min(batch, rest.size()));
    pack.parallel_for(std::ssize(made),
                      [&](std::int64_t i) { made[i].emplace(prepare(rest[i], read(rest[i]))); });
    std::vector<Prepared> prepared;
    prepared.reserve(made.size());
    for (std::optional<Prepared>& each : made) prepared.push_back(std::move(*each));
    use(std::span(prepared));
    rest = rest.subspan(made.size());
  }
}

// These batches are so small that what was prepared is still in the cores' caches when it is used.
void for_each_batch(tg::Pack& pack, const Run& run, const auto& prepare, const auto& use) {
  constexpr std::size_t cached_atoms_a_thread = 16'000;
  const std::size_t cached = pack.threads() * (cached_atoms_a_thread / run.atoms + 1);
  for_each_batch(pack, run, std::min(frames_in_a_batch(run), cached), prepare, use);
}

}  // namespace traygrid::md
