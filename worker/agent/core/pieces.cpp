#include "worker/agent/core/pieces.hpp"

#include <algorithm>

namespace traygrid::agent {
namespace {

void name_pieces(std::vector<Part>& parts, const Pieces& pieces) {
  for (const Part& part : std::exchange(parts, {})) {
    if (const auto cut = pieces.find(part.sha256); cut != pieces.end()) {
      std::ranges::copy(cut->second, std::back_inserter(parts));
    } else {
      parts.push_back(part);
    }
  }
}

}  // namespace

void name_pieces(std::vector<File>& files, const Pieces& pieces) {
  for (File& file : files) name_pieces(file.parts, pieces);
}

Result with_pieces(Result result, const Pieces& pieces) {
  if (pieces.empty()) return result;
  name_pieces(result.products.stdout_parts, pieces);
  name_pieces(result.products.stderr_parts, pieces);
  name_pieces(result.products.files, pieces);
  if (!result.plan) return result;
  name_pieces(result.plan->kept, pieces);
  name_pieces(result.plan->outputs, pieces);
  for (PackData& pack : result.plan->packs) name_pieces(pack.files, pieces);
  return result;
}

}  // namespace traygrid::agent
