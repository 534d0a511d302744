#include <string>

#include "kernels/fbp/options.hpp"

namespace traygrid::fbp {

AppDescription describe_fbp() {
  using enum Option::Type;
  return {
      .name = "fbp",
      .summary = "Reconstruct a parallel-beam scan or a tilt series by filtered back-projection",
      .examples =
          {"traygrid run fbp tooth.h5 --out tooth",
           "traygrid run fbp tiffs --flat flat.tif --dark dark.tif --angles 0:180 --out volume",
           "traygrid run fbp scan.nxs --rows 100:101 --center 1015:1030:0.5 --out trials",
           "traygrid run fbp a.h5 b.h5 --rings --bin 2 --out volumes",
           "traygrid run fbp scan.h5 --paganin 500 --energy 25 --distance 100 --pixel-size 1.6 --out phase"},
      .options = {
          {.name = "scan",
           .type = file,
           .placeholder = "SCAN...",
           .help = "a Data Exchange or NXtomo file, a folder of TIFFs, a TIFF stack or sinogram, or an "
                   "MRC tilt series; each of several gets a folder of its own",
           .positional = true,
           .required = true},
          {.name = "center",
           .type = text,
           .placeholder = "X|A:B:STEP",
           .help = "the column of the rotation axis, with the middle of the first pixel at 0; found if "
                   "not given. A:B:STEP makes a trial slice of one row for each"},
          {.name = "angles",
           .type = file_or_text,
           .placeholder = "FILE|FIRST:LAST",
           .help = "a file with each view's angle, or the first and the last in degrees; by default the "
                   "scan's own"},
          {.name = "flat",
           .type = file,
           .placeholder = "F",
           .help = "flat fields: an image, a stack or a folder; without any, the scan is taken for line "
                   "integrals"},
          {.name = "dark",
           .type = file,
           .placeholder = "F",
           .help = "dark fields: an image, a stack or a folder"},
          {.name = "rows",
           .type = text,
           .placeholder = "A:B",
           .help = "only these detector rows, counted from 0 and without B"},
          {.name = "bin",
           .type = integer,
           .placeholder = "N",
           .help = "average N x N detector pixels into one; --center and --rows still count unbinned pixels",
           .fallback = 1.0},
          {.name = "rings", .type = flag, .help = "remove the stripes of faulty pixels, which become rings"},
          {.name = "paganin",
           .type = number,
           .placeholder = "DELTA/BETA",
           .help = "retrieve the phase, for a material of this delta over beta; needs --energy, --distance "
                   "and --pixel-size"},
          {.name = "energy",
           .type = number,
           .placeholder = "KEV",
           .help = "the beam's energy in keV, for --paganin"},
          {.name = "distance",
           .type = number,
           .placeholder = "MM",
           .help = "from the sample to the detector in mm, for --paganin"},
          {.name = "pixel-size",
           .type = number,
           .placeholder = "UM",
           .help = "of an unbinned pixel at the sample, in micrometres"},
          {.name = "filter",
           .type = choice,
           .placeholder = "NAME",
           .help = "ramp is the sharpest; the others trade sharpness for less noise",
           .fallback = std::string("ramp"),
           .choices = {"ramp", "shepp-logan", "cosine", "hamming", "hann", "parzen"}},
          {.name = "method",
           .type = choice,
           .placeholder = "NAME",
           .help = "fourier is many times faster on a processor, and never uses a GPU",
           .fallback = std::string("direct"),
           .choices = {"direct", "fourier"}},
          {.name = "precision",
           .type = choice,
           .placeholder = "NAME",
           .help = "fast lets a GPU use half precision, with errors below a thousandth",
           .fallback = std::string("fast"),
           .choices = {"fast", "full"}},
          {.name = "format",
           .type = choice,
           .placeholder = "FORMAT",
           .help = "the volume's file format",
           .fallback = std::string("mrc"),
           .choices = {"mrc", "tiff", "h5"}},
      }};
}

}  // namespace traygrid::fbp
