#include "tests/master/simulation/program.hpp"

#include <algorithm>
#include <random>

#include "common/crypto/sha256.hpp"
#include "common/protocol/json.hpp"
#include "common/protocol/program.hpp"

namespace traygrid::simulation {
namespace {

constexpr int last_round = 5;

std::vector<int> majority_among(std::vector<Products> rivals) {
  for (Products& rival : rivals) rival.stderr_parts.clear();
  for (const Products& one : rivals) {
    std::vector<int> alike;
    for (int place = 0; place < std::ssize(rivals); ++place) {
      if (to_json(rivals[place]) == to_json(one)) alike.push_back(place);
    }
    if (2 * alike.size() > rivals.size()) return alike;
  }
  return {};
}

// Each pack reads what the plan has made, and the job's outputs are the last round's files.
PlanOutput plan_round(const Lease& lease, const std::vector<File>& made, std::minstd_rand& random) {
  if (lease.round == last_round) return {.outputs = lease.data.files};
  PlanOutput plan{.packs = std::vector<PackData>(1 + random() % 6, {.files = made})};
  if (random() % 10 < 3) return plan;
  for (PackData& pack : plan.packs) {
    if (random() % 10 < 9) pack.dealing = Dealing{{static_cast<int>(random() % 6)}};
    const std::vector<Slot>& slots = lease.plan->slots;
    if (!pack.dealing || slots.empty()) continue;
    // The pool must not decide what is drawn next.
    pack.dealing->worker = slots[pack.dealing->shards[0] % slots.size()].worker;
    pack.dealing->core_seconds = 1 + pack.dealing->shards[0];
  }
  return plan;
}

// Each piece gets a pack, whose file becomes an output. The state is the number of pieces that have had one.
PlanOutput plan_for_feed(const Lease& lease) {
  constexpr std::int64_t most_packs = 3;
  const FeedStatus& feed = lease.plan->feed.value();
  std::int64_t next = std::stoll('0' + lease.plan->state);
  PlanOutput plan{.outputs = lease.data.files};
  for (const NumberedPiece& piece : lease.data.pieces) {
    if (piece.number != next || std::ssize(plan.packs) == most_packs) break;
    plan.packs.push_back({.piece_reads = {{next++, piece.parts.at(0).size, 1}}});
  }
  plan.state = std::to_string(next);
  plan.passed_pieces = next;
  plan.waits = plan.packs.empty() && !feed.closed;
  return plan;
}

}  // namespace

FeedPiece piece_of(JobId job, std::int64_t number, Blobs& blobs) {
  return {{store_blob(fmt::format("head {}", number), blobs),
           store_blob(fmt::format("piece {} of {}", number, job), blobs)}};
}

File output_of_piece(const NumberedPiece& piece, const std::string& wrong_bytes, Blobs& blobs) {
  return {fmt::format("piece-{}", piece.number), {store_blob(to_json(piece) + wrong_bytes, blobs)}};
}

Part store_blob(const std::string& bytes, Blobs& blobs) {
  return {blobs.emplace(sha256(bytes), bytes).first->first, bytes.size()};
}

std::vector<Part> blobs_read_by(const JobBrief& job, const Lease& lease) {
  std::vector<Part> blobs;
  for (const Products& rival : lease.rivals) std::ranges::copy(blobs_of(rival), std::back_inserter(blobs));
  if (!lease.rivals.empty()) return blobs;
  for (const auto* files : {&job.inputs, &lease.checkpoint})
    std::ranges::copy(blobs_of(*files), std::back_inserter(blobs));
  std::ranges::copy(blobs_of(lease.data), std::back_inserter(blobs));
  return blobs;
}

Output compute(const JobBrief& job, const Lease& lease, const std::string& wrong_bytes) {
  Output output{{.attempt = lease.attempt, .outcome = Outcome::done}};
  Result& result = output.result;
  if (!lease.rivals.empty()) {
    result.majority = majority_among(lease.rivals);
    if (result.majority.empty()) result.outcome = Outcome::refused;
    return output;
  }
  if (job.feed) {
    result.products.stderr_parts = {inline_part(std::to_string(lease.attempt.value))};
    if (lease.plan) result.plan = plan_for_feed(lease);
    if (!lease.plan)
      result.products.files = {output_of_piece(lease.data.pieces.at(0), wrong_bytes, output.blobs)};
    return output;
  }
  const std::string digest = sha256(fmt::format("{} {} {} {} {} {}", job.name, lease.round, lease.index,
                                                to_json(job.inputs), to_json(lease.data.files), wrong_bytes));
  std::minstd_rand random(std::stoul(digest.substr(0, 7), nullptr, 16));
  result.products.stdout_parts = {inline_part(digest.substr(0, 8))};
  result.products.stderr_parts = {inline_part(std::to_string(lease.attempt.value))};
  if (random() % 2 == 0) {
    File& file = result.products.files.emplace_back(File{fmt::format("out-{}", lease.index)});
    for (auto parts = 1 + random() % 2; parts > 0; --parts)
      file.parts.push_back(store_blob(digest + std::string(random() % 200, 'x'), output.blobs));
  }
  if (!has_outputs(job.app)) result.exit_code = 0;
  if (lease.plan) result.plan = plan_round(lease, result.products.files, random);
  return output;
}

Output save_state(const Lease& lease) {
  Output output{{.attempt = lease.attempt, .outcome = Outcome::returned}};
  output.result.products.files = {
      {"state", {store_blob(fmt::format("state {}", lease.attempt), output.blobs)}}};
  return output;
}

}  // namespace traygrid::simulation
