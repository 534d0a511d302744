// Packs write their parts of a large output straight into its draft, so that nothing is copied.
//
// A pack that was given up for lost may still be writing. So only the first to claim a range writes there,
// and any later run of that pack makes a file of its own. A draft becomes the output only if every claim on
// it has led to an accepted result. Otherwise the parts are copied to a new file, which no such pack can
// reach.
//
// A part in a draft is a File whose path is the draft's, followed by '@' and its offset. The claim is an
// empty folder of that name.
#pragma once

#include <functional>
#include <optional>

#include "worker/runner/core/messages.hpp"
#include "worker/runner/core/result_writer.hpp"

namespace traygrid::runner {

struct DraftFolder {
  std::filesystem::path path;  // It exists.
  bool is_durable = true;
  int threads = 1;
  std::function<void(const std::filesystem::path&)> on_new_draft;
};

// Leaves to `others` the files that have no place in an output, and those whose place is claimed.
std::unique_ptr<StepFiles> with_whole_drafts(std::unique_ptr<StepFiles> others, DraftFolder folder);

// If the parts' draft may become the output, writes the other parts into it too, and returns its path.
std::optional<std::filesystem::path> complete_draft(const std::vector<File>& parts, const Setup& setup);

// Copies a part, be it in a draft or not.
void append_part(const File& part, const Setup& setup, const std::string& name, Outputs& outputs);

}  // namespace traygrid::runner
