// How results are kept until the master has them. No result may hold up another, whatever the master makes of
// it.
//
// The outbox is not synced: after a power cut a pack may simply run again. The result of a very short pack is
// usually acknowledged before it is worth writing.

#include "common/protocol/json.hpp"
#include "common/text/quantities.hpp"
#include "worker/agent/core/core.hpp"
#include "worker/agent/core/result_record.hpp"
#include "worker/runner/core/room.hpp"

namespace traygrid::agent {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_batch_bytes = 512 << 10;
constexpr std::uint64_t large_blob_bytes = 1 << 20;
constexpr auto time_between_retries = 500ms;  // Of uploads, however many results wait.
constexpr auto short_pack = 20ms;
constexpr auto wait_for_receipt = 100ms;
constexpr auto time_between_saves = 10s;  // While the disk refuses them.
// Only a refusal that comes so often is taken as the master's last word.
constexpr int max_refusals = 4;
constexpr auto rest_after_refusal = 1s;  // The other results go meanwhile.
constexpr int max_times_incomplete = 3;

// The state in which a result begins its way to the master.
PackLife begin_sending(KeptResult kept) {
  std::vector<Part> blobs = blobs_of(kept.result.products);
  if (blobs.empty()) return Reporting{std::move(kept)};
  std::ranges::sort(blobs, {}, &Part::sha256);
  blobs.erase(std::ranges::unique(blobs, {}, &Part::sha256).begin(), blobs.end());
  std::ranges::stable_sort(blobs, {}, &Part::size);
  const std::uint64_t least_bytes = blobs.back().size < large_blob_bytes ? 0 : blobs.back().size;
  kept.pieces.clear();
  kept.has_files = true;
  const std::uint64_t bytes = size_of(blobs);
  return Uploading{
      .kept = std::move(kept), .unsent = std::move(blobs), .least_bytes = least_bytes, .bytes_left = bytes};
}

Result failure_for_size(std::size_t json_bytes) {
  return {.error = fmt::format("the list of its files takes {}, and the limit is {}: put them in an archive",
                               format_size(json_bytes), format_size(max_result_bytes))};
}

}  // namespace

void Core::load_results(Time now) {
  for (const auto& [attempt, record] : ports_.outbox.load()) {
    Pack& pack = packs_.emplace(attempt, Lease{.attempt = attempt}).first->second;
    std::optional<Result> result = result_in(record);
    if (!result || result->attempt != attempt) {
      pack.become(Reporting{{.result = {.attempt = attempt}}});
      on_result_damaged(now, attempt, "its record in the outbox is damaged");
    } else if (const std::size_t bytes = to_json(*result).size(); bytes > max_result_bytes) {
      replace_result(now, pack, failure_for_size(bytes));
    } else {
      pack.become(begin_sending({.result = std::move(*result), .json_bytes = bytes, .has_files = true}));
    }
  }
}

// Ends whatever the pack is doing. A pack that failed for lack of room is handed back.
void Core::finish(Time now, Pack& pack, Result result) {
  const AttemptId attempt = pack.attempt();
  result.attempt = attempt;
  if (result.outcome != Outcome::returned && result.error.ends_with(runner::lack_of_room)) {
    ports_.host.log(log::Level::warning, fmt::format("{}, so a pack goes back", runner::lack_of_room));
    Products printed{std::move(result.products.stdout_parts), std::move(result.products.stderr_parts)};
    if (!blobs_of(printed).empty()) printed = {};  // Blobs would keep the disk full.
    return replace_result(now, pack,
                          {.outcome = Outcome::returned,
                           .error = std::string(runner::lack_of_room),
                           .products = std::move(printed)});
  }
  const std::size_t json_bytes = to_json(result).size();
  if (json_bytes > max_result_bytes) return replace_result(now, pack, failure_for_size(json_bytes));

  if (pack.has_runner()) ports_.runners.stop(attempt);
  ports_.inputs.release(attempt);
  ports_.network.cancel(attempt);
  pack.become(begin_sending(
      {.result = std::move(result), .json_bytes = json_bytes, .save_at = now + wait_for_receipt}));
  if (KeptResult& kept = *pack.kept(); kept.has_files || kept.result.runtime > short_pack) save(now, kept);
}

// Discards all that the pack has made, and reports this instead.
void Core::replace_result(Time now, Pack& pack, Result result) {
  ports_.outbox.remove(pack.attempt());
  finish(now, pack, std::move(result));
}

void Core::save(Time now, KeptResult& kept) {
  kept.has_files = true;
  const bool saved = ports_.outbox.save(kept.result.attempt, record_of(kept.result));
  kept.save_at = saved ? std::nullopt : std::optional(now + time_between_saves);
}

void Core::save_due(Time now, Time horizon) {
  for (auto& [attempt, pack] : packs_) {
    KeptResult* kept = pack.kept();
    if (kept != nullptr && kept->save_at && *kept->save_at <= horizon) save(now, *kept);
  }
}

// The result with the fewest bytes left goes first. Those that have met a failure share one upload between
// them, so that all the others are free for what the master has room for.
void Core::start_uploads(Time now) {
  std::vector<Uploading*> waiting;
  int under_way = 0;
  bool is_retrying = now < next_retry_;
  for (auto& [attempt, pack] : packs_) {
    auto* upload = pack.as<Uploading>();
    if (upload == nullptr) continue;
    under_way += upload->under_way;
    is_retrying |= upload->retry_at && upload->under_way > 0;
    if (!upload->unsent.empty() && upload->retry_at.value_or(now) <= now) waiting.push_back(upload);
  }
  if (under_way == max_uploads_under_way) return;
  std::ranges::stable_sort(waiting, {}, &Uploading::bytes_left);
  for (Uploading* upload : waiting) {
    while (under_way < max_uploads_under_way && !upload->unsent.empty() &&
           upload->unsent.back().size >= upload->least_bytes && !(upload->retry_at && is_retrying)) {
      ports_.network.upload(upload->kept.result.attempt, upload->unsent.back());
      upload->unsent.pop_back();
      ++upload->under_way;
      ++under_way;
      is_retrying |= upload->retry_at.has_value();
    }
  }
}

void Core::on_uploaded(AttemptId attempt, const Part& blob, std::vector<Part> pieces) {
  Pack* pack = find<Uploading>(attempt);
  if (pack == nullptr) return;
  Uploading& upload = *pack->as<Uploading>();
  KeptResult& kept = upload.kept;
  if (pieces.size() > 1) kept.pieces[blob.sha256] = std::move(pieces);
  --upload.under_way;
  upload.bytes_left -= blob.size;
  upload.least_bytes = 0;
  upload.retry_at.reset();
  upload.backoff.reset();
  if (upload.under_way > 0 || !upload.unsent.empty()) return;
  if (!kept.pieces.empty()) kept.json_bytes = to_json(with_pieces(kept.result, kept.pieces)).size();
  pack->become(Reporting{std::move(kept)});
}

// A refusal counts only as the answer to a second try, and while the master takes the worker's syncs.
void Core::on_upload_failed(Time now, AttemptId attempt, const Part& blob, const Error& error) {
  Pack* pack = find<Uploading>(attempt);
  if (pack == nullptr) return;
  Uploading& upload = *pack->as<Uploading>();
  --upload.under_way;
  upload.unsent.push_back(blob);
  const bool is_first = !upload.retry_at;
  upload.retry_at = now + upload.backoff.next();
  if (is_first) {
    upload.refusals = 0;
    return ports_.host.log(log::Level::warning, fmt::format("cannot upload a result yet: {}", error.what()));
  }
  next_retry_ = now + time_between_retries;
  const bool refused = !error.retry_can_help() && error.kind() != Error::Kind::untrusted &&
                       error.kind() != Error::Kind::unauthenticated;
  if (refused && upload.under_way == 0 && link_.is_in_touch() && ++upload.refusals == max_refusals)
    replace_result(now, *pack, {.error = fmt::format("the master refuses its files: {}", error.what())});
}

void Core::on_result_damaged(Time now, AttemptId attempt, const std::string& damage) {
  Pack* pack = find<Uploading, Reporting>(attempt);
  if (pack == nullptr) return;
  ports_.host.log(log::Level::warning,
                  fmt::format("a result was lost on this machine, so its pack goes back: {}", damage));
  replace_result(now, *pack, {.outcome = Outcome::returned});
}

// The oldest results, as many as fit in one request, in the order of their attempts.
std::vector<AttemptId> Core::choose_batch(Time now) const {
  std::vector<AttemptId> batch;
  if (!link_.may_bear_results(now)) return batch;
  const std::size_t batch_bytes = std::min(max_batch_bytes, ports_.network.body_limit() / 2);
  std::size_t bytes = 0;
  for (const auto& [attempt, pack] : packs_) {
    const auto* report = pack.as<Reporting>();
    if (report == nullptr || now < report->rests_until) continue;
    const bool travels_alone = report->refusals > 0;
    if (!batch.empty() && (travels_alone || bytes + report->kept.json_bytes > batch_bytes)) continue;
    batch.push_back(attempt);
    bytes += report->kept.json_bytes;
    if (travels_alone) break;
  }
  return batch;
}

void Core::take_receipt(Time now, const Receipt& receipt) {
  Pack* pack = find<Reporting>(receipt.attempt);
  if (pack == nullptr) return;
  if (receipt.verdict != Verdict::incomplete) return forget(receipt.attempt);
  KeptResult& kept = *pack->kept();
  if (++kept.times_incomplete > max_times_incomplete)
    return on_result_damaged(now, receipt.attempt, "the master goes on lacking some of its blobs");
  pack->become(begin_sending(std::move(kept)));
}

// The latest request was refused. If it bore no result, then the earlier refusals prove nothing against any.
void Core::note_refusal(Time now, const std::string& reason) {
  if (link_.borne().empty()) {
    for (auto& [attempt, pack] : packs_) {
      if (auto* report = pack.as<Reporting>()) report->refusals = 0;
    }
  }
  for (const AttemptId attempt : link_.borne()) {
    Pack* pack = find<Reporting>(attempt);
    if (pack == nullptr) continue;
    Reporting& report = *pack->as<Reporting>();
    if (link_.borne().size() == 1) report.rests_until = now + rest_after_refusal;
    if (++report.refusals < max_refusals) continue;
    ports_.host.log(log::Level::warning, "a pack fails, because " + reason);
    replace_result(now, *pack, {.error = reason});
  }
}

}  // namespace traygrid::agent
