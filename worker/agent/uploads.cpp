#include "worker/agent/uploads.hpp"

#include <algorithm>

#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "common/parallel.hpp"
#include "worker/agent/patience.hpp"

namespace traygrid::agent {
namespace {

constexpr std::size_t parallel_uploads = 2;

std::vector<Part> put_in_pieces(MasterClient& master, const Part& blob, std::string_view bytes,
                                const std::stop_token& stop) {
  if (bytes.size() != blob.size) throw bad_input("blob {} is cut short", blob.sha256);
  std::vector<Part> pieces;
  for (std::string_view rest = bytes; !rest.empty(); rest.remove_prefix(pieces.back().size)) {
    keep_trying("upload a result", stop, [&] {
      const std::string_view piece = rest.substr(0, master.body_limit());
      const bool whole = piece.size() == bytes.size();
      // The master checks a whole blob against its name, but would take any pieces.
      if (!whole && pieces.empty() && sha256(bytes) != blob.sha256)
        throw bad_input("blob {} is damaged", blob.sha256);
      const std::string name = whole ? blob.sha256 : sha256(piece);
      master.put_blob(name, piece, stop);
      pieces.push_back({name, piece.size()});
    });
  }
  return pieces;
}

}  // namespace

Pieces upload_blobs(MasterClient& master, const std::filesystem::path& folder, const std::vector<Part>& blobs,
                    const Pieces& sent, const std::stop_token& stop) {
  Pieces pieces;
  std::vector<Part> unsent;
  for (const Part& blob : blobs) {
    if (const auto known = sent.find(blob.sha256); known != sent.end()) pieces.insert(*known);
    if (pieces.try_emplace(blob.sha256).second) unsent.push_back(blob);
  }
  for_each_parallel(unsent.size(), parallel_uploads, [&](std::size_t i) {
    const Part& blob = unsent[i];
    pieces.at(blob.sha256) = put_in_pieces(master, blob, read_file(folder / blob.sha256), stop);
  });
  return pieces;
}

void name_pieces(std::vector<Part>& parts, const Pieces& pieces) {
  for (const Part& part : std::exchange(parts, {})) {
    if (const auto cut = pieces.find(part.sha256); cut != pieces.end()) {
      std::ranges::copy(cut->second, std::back_inserter(parts));
    } else {
      parts.push_back(part);
    }
  }
}

}  // namespace traygrid::agent
