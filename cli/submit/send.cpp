#include "cli/submit/send.hpp"

#include "cli/submit/hashing.hpp"
#include "cli/terminal/output.hpp"
#include "cli/terminal/progress.hpp"
#include "common/crypto/random.hpp"
#include "common/parallel.hpp"
#include "common/protocol/admin.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

constexpr std::size_t parallel_uploads = 4;
constexpr std::size_t blobs_per_question = 5000;
constexpr std::chrono::minutes submit_patience{5};

struct Origin {
  std::string path;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

std::vector<File*> local_files_of(Submission& job) {
  std::vector<File*> files;
  const auto add = [&](std::vector<File>& list) {
    for (File& file : list) {
      if (!file.is_folder()) files.push_back(&file);
    }
  };
  add(job.inputs);
  for (auto& [index, own] : job.pack_inputs) add(own);
  return files;
}

std::vector<std::string> find_missing(Session& session, const std::map<std::string, Origin>& blobs) {
  std::vector<std::string> missing;
  for (auto next = blobs.begin(); next != blobs.end();) {
    BlobList question;
    for (; next != blobs.end() && question.blobs.size() < blobs_per_question; ++next)
      question.blobs.push_back(next->first);
    std::ranges::move(session.post<BlobList>("/missing-blobs", question).blobs, std::back_inserter(missing));
  }
  return missing;
}

void upload_blob(Session& session, const std::string& name, const Origin& origin) {
  const std::string bytes = read_range(origin.path, origin.offset, origin.size);
  try {
    session.put_blob(name, bytes);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::bad_input) throw;
    throw bad_input("{} changed while it was being sent: submit again when it is complete", origin.path);
  }
}

void upload(Session& session, const std::vector<File*>& files) {
  std::map<std::string, Origin> blobs;
  for (File* file : files) {
    for (std::uint64_t offset = 0; const Part& part : file->parts) {
      blobs[part.sha256] = {file->path, std::exchange(offset, offset + part.size), part.size};
    }
    file->path.clear();
  }
  const std::vector<std::string> missing = find_missing(session, blobs);
  std::uint64_t bytes = 0;
  for (const std::string& name : missing) bytes += blobs.at(name).size;
  if (bytes > 0) session.get<Storage>("/storage").require_room(bytes);
  {
    Progress progress("uploading", Progress::Unit::bytes, bytes);
    for_each_parallel(missing.size(), parallel_uploads, [&](std::size_t i) {
      upload_blob(session, missing[i], blobs.at(missing[i]));
      progress.advance(blobs.at(missing[i]).size);
    });
  }
  if (bytes > 0) say("Uploaded {}", format_size(bytes));
}

}  // namespace

JobStatus send_job(Session& session, Submission draft, Inputs inputs) {
  session.get<GridStatus>(
      "/grid");  // A master that is away or refuses us should say so before minutes of hashing.
  const std::vector<File*> files = local_files_of(draft);
  if (inputs == Inputs::uploaded || !draft.is_command())
    hash_files(files, session.stop());  // job.json records them.
  if (inputs == Inputs::uploaded) upload(session, files);
  return from_json<JobStatus>(session.call({.method = "POST",
                                            .target = "/jobs",
                                            .headers = {{"Idempotency-Key", random_token()}},
                                            .body = to_json(draft),
                                            .patience = submit_patience}));
}

}  // namespace traygrid::cli
