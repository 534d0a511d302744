// A scan on this machine's disk that may still be being written.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cli/live/frame_sender.hpp"

namespace traygrid::cli {

// These are files' stamps, by their absolute paths.
using Stamps = std::map<std::string, std::string>;

// Adds the stamp of a file, or those of the TIFFs in a folder and in its subfolders of flats and darks.
void add_stamps(const std::string& path, Stamps& stamps);

// FILE:/path names a part of an HDF5 file.
struct FileAndPath {
  explicit FileAndPath(const std::string& name);

  std::string file;  // It is absolute.
  std::string path;
};

enum class Writer {
  unknown,       // A folder does not tell whether more is to come.
  at_work,       // A program has one of the files open for writing.
  elsewhere,     // A file seems to be open, and this machine cannot tell whether its writer lives.
  dead,          // The file is marked as open, and nobody has it open.
  has_closed,    // The file is closed, but some writers open theirs anew for each view.
  has_finished,  // The file was open for SWMR, and is closed.
};

// What the looks at a scan have shown.
struct Sighting {
  fbp::Contents contents;
  Writer writer = Writer::unknown;
  int room_for_views = 0;    // If the file was made for more views than it has, so many.
  std::vector<double> keys;  // NXtomo's, for all frames that it has or will have.
};

class GrowingScan {
 public:
  virtual ~GrowingScan() = default;
  // The files or folders in which it lies.
  virtual std::vector<std::string> places() const = 0;
  // Sends the frames that are new or have changed, and brings `seen` up to date. `stamps` are those of its
  // places. If it throws bad_input, `seen` keeps its contents, and a later look may do better. The last look
  // reads again whatever may have been incomplete.
  virtual void look(const Stamps& stamps, bool is_last, FrameSender& sender, Sighting& seen) = 0;
};

// `excluded` are the files that --flat and --dark name.
std::unique_ptr<GrowingScan> growing_folder(const std::string& folder, std::vector<std::string> excluded);
std::unique_ptr<GrowingScan> growing_hdf5_file(const FileAndPath& place);

// Reads a dataset of an HDF5 file that may be open for SWMR.
fbp::AngleList read_growing_angles(const FileAndPath& place);

}  // namespace traygrid::cli
