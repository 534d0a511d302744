#include "cli/submit/send.hpp"

#include "cli/submit/hashing.hpp"
#include "cli/submit/origin.hpp"
#include "cli/submit/sharing.hpp"
#include "cli/terminal/output.hpp"
#include "cli/terminal/progress.hpp"
#include "common/crypto/base64.hpp"
#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"
#include "common/parallel.hpp"
#include "common/protocol/admin.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

constexpr std::uint64_t max_batched_blob_bytes = 256 << 10;
constexpr std::uint64_t batch_bytes = 2 << 20;
constexpr std::size_t blobs_per_batch = 250;
constexpr std::size_t blobs_per_question = 5000;
constexpr std::size_t bytes_per_blob_name = 70;  // In a JSON list, with some to spare.
constexpr int max_job_refusals = 3;
constexpr std::chrono::minutes submit_patience{5};

struct Origin {
  std::string path;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::vector<Part> sent_as;
};
using Origins = std::map<std::string, Origin>;  // By the name of the blob.

// Each refusal lowers the session's body limit, and a small request is never refused.
void shrink_until_it_passes(const std::function<void()>& send) {
  for (;;) {
    try {
      return send();
    } catch (const BodyRefused&) {
      continue;
    }
  }
}

std::vector<std::string> find_missing(Session& session, const Origins& blobs) {
  std::vector<std::string> missing;
  for (auto asked = blobs.begin(); asked != blobs.end();) {
    shrink_until_it_passes([&] {
      const std::size_t count = std::min(blobs_per_question, session.body_limit() / bytes_per_blob_name);
      BlobList question;
      auto next = asked;
      for (; next != blobs.end() && question.blobs.size() < count; ++next)
        question.blobs.push_back(next->first);
      std::ranges::move(session.post<BlobList>("/missing-blobs", question).blobs,
                        std::back_inserter(missing));
      asked = next;
    });
  }
  return missing;
}

Error changed_meanwhile(const std::string& path) {
  return bad_input("{} changed while it was being sent: submit again when it is complete", path);
}

// An earlier submission may have sent the same pieces.
std::vector<Part> upload_in_pieces(Session& session, std::string_view bytes) {
  const std::size_t limit = session.body_limit();
  std::vector<Part> pieces;
  Origins places;
  for (std::size_t offset = 0; offset < bytes.size(); offset += pieces.back().size) {
    const std::string_view piece = bytes.substr(offset, limit);
    pieces.push_back({sha256(piece), piece.size()});
    places[pieces.back().sha256] = {.offset = offset, .size = piece.size()};
  }
  for (const std::string& name : find_missing(session, places))
    session.put_blob(name, bytes.substr(places.at(name).offset, places.at(name).size));
  return pieces;
}

// Returns the blobs that hold its bytes on the master: itself, unless a proxy lets only smaller ones through.
std::vector<Part> upload_blob(Session& session, const std::string& name, const Origin& origin) {
  const std::string bytes = read_range(origin.path, origin.offset, origin.size);
  std::vector<Part> parts{{name, origin.size}};
  try {
    shrink_until_it_passes([&] {
      if (bytes.size() <= session.body_limit()) return session.put_blob(name, bytes);
      if (sha256(bytes) != name) throw changed_meanwhile(origin.path);
      parts = upload_in_pieces(session, bytes);
    });
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::bad_input) throw;
    throw changed_meanwhile(origin.path);
  }
  return parts;
}

using Batch = std::vector<std::string>;  // The names of blobs.

// Small blobs wait for the master's disk and not for the network, and those of one batch wait together.
std::vector<Batch> batches_of(Session& session, const std::vector<std::string>& names, const Origins& blobs) {
  std::vector<Batch> batches;
  Batch small;
  std::uint64_t bytes = 0;
  for (const std::string& name : names) {
    if (blobs.at(name).size > max_batched_blob_bytes || session.bucket_takes(blobs.at(name).size)) {
      batches.push_back({name});
      continue;
    }
    small.push_back(name);
    bytes += blobs.at(name).size;
    if (small.size() < blobs_per_batch && bytes < batch_bytes) continue;
    batches.push_back(std::exchange(small, {}));
    bytes = 0;
  }
  if (!small.empty()) batches.push_back(small);
  return batches;
}

// False if a proxy does not let so much through.
bool upload_together(Session& session, const Batch& batch, const Origins& blobs) {
  BlobList contents;
  for (const std::string& name : batch) {
    const Origin& origin = blobs.at(name);
    const std::string bytes = read_range(origin.path, origin.offset, origin.size);
    if (sha256(bytes) != name) throw changed_meanwhile(origin.path);
    contents.blobs.push_back(to_base64(bytes));
  }
  const std::string body = to_json(contents);
  if (body.size() > session.body_limit()) return false;
  try {
    session.call({.method = "POST", .target = "/blobs", .body = body});
    return true;
  } catch (const BodyRefused&) {
    return false;
  }
}

void upload_batch(Session& session, const Batch& batch, Origins& blobs, Progress& progress) {
  const bool sent = batch.size() > 1 && upload_together(session, batch, blobs);
  for (const std::string& name : batch) {
    Origin& origin = blobs.at(name);
    if (!sent) origin.sent_as = upload_blob(session, name, origin);
    progress.advance(origin.size);
  }
}

void upload(Session& session, const std::vector<File*>& files) {
  Origins blobs;
  for (File* file : files) {
    for (std::uint64_t offset = 0; const Part& part : file->parts) {
      blobs[part.sha256] = {file->path, std::exchange(offset, offset + part.size), part.size, {part}};
    }
    file->path.clear();
  }
  const std::vector<std::string> missing = find_missing(session, blobs);
  std::uint64_t bytes = 0;
  for (const std::string& name : missing) bytes += blobs.at(name).size;
  if (bytes == 0) return;
  session.get<Storage>("/storage").require_room(bytes);
  {
    Progress progress("uploading", Progress::Unit::bytes, bytes);
    const std::vector<Batch> batches = batches_of(session, missing, blobs);
    for_each_parallel(batches.size(), parallel_transfers(),
                      [&](std::size_t i) { upload_batch(session, batches[i], blobs, progress); });
  }
  say("Uploaded {}", format_size(bytes));
  for (File* file : files) {
    for (const Part& part : std::exchange(file->parts, {}))
      std::ranges::copy(blobs.at(part.sha256).sent_as, std::back_inserter(file->parts));
  }
}

}  // namespace

std::vector<Part> upload_bytes(Session& session, std::string_view bytes) {
  std::vector<Part> blobs;
  for (; !bytes.empty(); bytes.remove_prefix(blobs.back().size)) {
    shrink_until_it_passes([&] {
      const std::string_view blob = bytes.substr(0, std::min(blob_bytes, session.body_limit()));
      Part part{sha256(blob), blob.size()};
      session.put_blob(part.sha256, blob);
      blobs.push_back(std::move(part));
    });
  }
  return blobs;
}

// A job cannot be cut smaller. One refusal may be a mere broken connection.
JobStatus post_job(Session& session, const Submission& job) {
  const std::string body = to_json(job);
  const HttpRequest request{.method = "POST",
                            .target = "/jobs",
                            .headers = {{"Idempotency-Key", random_token()}},
                            .body = body,
                            .patience = submit_patience};
  for (int refusals = 1;; ++refusals) {
    try {
      return from_json<JobStatus>(session.call(request));
    } catch (const BodyRefused&) {
      if (refusals < max_job_refusals) continue;
      throw bad_input(
          "the job's table and list of inputs take {}, more than a proxy on the way to the master lets "
          "through: split the job, put small inputs in an archive, or have the proxy's limit raised",
          format_size(body.size()));
    }
  }
}

std::vector<File*> local_files_of(Submission& job) {
  std::vector<File*> files;
  const auto add = [&](std::vector<File>& list) {
    for (File& file : list) {
      if (!file.is_folder() && file.parts.empty()) files.push_back(&file);
    }
  };
  add(job.inputs);
  for (auto& [index, own] : job.pack_inputs) add(own);
  return files;
}

void send_files(Session& session, Submission& draft) {
  // A master that is away or refuses us should say so before minutes of hashing.
  session.get<GridStatus>("/grid");
  read_in_place(draft);
  const std::vector<File*> files = local_files_of(draft);
  hash_files(files, std::nullopt, session.stop());
  upload(session, files);
  remember_origin(draft);
}

JobStatus send_job(Session& session, Submission draft) {
  send_files(session, draft);
  return post_job(session, draft);
}

}  // namespace traygrid::cli
