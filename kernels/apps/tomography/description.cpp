
#include "kernels/apps/tomography/options.hpp"

namespace traygrid::fbp {

tg::Description describe_fbp() {
  return {
      .name = "fbp",
      .version = 2,
      .summary =
          "Reconstruct a parallel-beam scan or a tilt series by filtered back-projection, or iteratively",
      .example =
          "traygrid run fbp tooth.h5 --out tooth\n"
          "traygrid run fbp tiffs --flat flat.tif --dark dark.tif --angles 0:180 --out volume\n"
          "traygrid run fbp scan.nxs --rows 100:101 --center 1015:1030:0.5 --out trials\n"
          "traygrid run fbp few_views.h5 --method tv --out volume\n"
          "traygrid run fbp a.h5 b.h5 --rings --bin 2 --out volumes\n"
          "traygrid run fbp scan.h5 --paganin 500 --energy 25 --distance 100 --pixel-size 1.6 --out phase",
      .options = {
          {.name = "scan",
           .type = TG_FILES,
           .flags = TG_POSITIONAL | TG_REQUIRED,
           .placeholder = "SCAN",
           .help = "an HDF5 file or FILE:/path in one, a folder of TIFFs, a TIFF stack or sinogram, or an "
                   "MRC tilt series; each of several gets a folder of its own"},
          {.name = "center",
           .type = TG_RANGE,
           .placeholder = "X|A:B:STEP",
           .help = "the column of the rotation axis, with the middle of the first pixel at 0; found if "
                   "not given. A:B:STEP makes a trial slice of one row for each"},
          {.name = "angles",
           .type = TG_FILE_OR_TEXT,
           .placeholder = "FILE|FIRST:LAST",
           .help = "a file with each view's angle, or the first and the last in degrees; by default the "
                   "scan's own"},
          {.name = "flat",
           .type = TG_FILE,
           .placeholder = "F",
           .help = "flat fields: an image, a stack, a folder or FILE:/path; by default the scan's own"},
          {.name = "dark",
           .type = TG_FILE,
           .placeholder = "F",
           .help = "dark fields: an image, a stack, a folder or FILE:/path"},
          {.name = "rows",
           .type = TG_RANGE,
           .placeholder = "A:B",
           .help = "only these detector rows, counted from 0 and without B"},
          {.name = "roi",
           .placeholder = "X0:X1,Y0:Y1",
           .help = "only these columns and rows of each slice, counted from 0 and without X1 and Y1"},
          tg::integer(
              "bin", {},
              "average N x N detector pixels into one; --center, --rows and --roi still count unbinned "
              "pixels",
              1),
          tg::flag("rings", "remove the stripes of faulty pixels, which become rings"),
          tg::number("paganin", "DELTA/BETA", {},
                     "retrieve the phase, for a material of this delta over beta; needs --energy, --distance "
                     "and --pixel-size, unless the file gives them"),
          tg::number("energy", "KEV", {}, "the beam's energy in keV, for --paganin"),
          tg::number("distance", "MM", {}, "from the sample to the detector in mm, for --paganin"),
          tg::number("pixel-size", "UM", {}, "of an unbinned pixel at the sample, in micrometres"),
          tg::choice("filter", "ramp|shepp-logan|cosine|hamming|hann|parzen",
                     "ramp is the sharpest; the others trade sharpness for less noise"),
          tg::choice("method", "direct|fourier|sirt|cgls|tv",
                     "fourier is many times faster on a processor, and never uses a GPU; sirt, cgls and tv "
                     "iterate, for few or noisy views"),
          tg::integer("iterations", {1, 10'000}, "by default 100 for sirt, 15 for cgls and 200 for tv"),
          tg::number("tv-weight", "FACTOR", {0, 1000},
                     "how strongly tv smooths, as a multiple of what each slice's noise calls for; 1 if not "
                     "given"),
          tg::choice(
              "bound", "auto|yes|no",
              "keep the iterative methods' values at or above zero; auto does, unless much of the scan "
              "is negative"),
          tg::flag("series", "make a volume of each half turn, in folders 0001, 0002 and so on"),
          tg::choice("precision", "fast|full",
                     "fast lets a GPU use half precision, with errors below a thousandth"),
          tg::choice("format", "mrc|tiff|h5|zarr",
                     "the volume's file format; zarr is OME-Zarr, with smaller levels for viewers"),
          tg::choice("dtype", "float32|uint16",
                     "uint16 takes half the room; the file holds the scale that gives the values back"),
          {.name = "range",
           .type = TG_RANGE,
           .placeholder = "LOW:HIGH",
           .help = "the values that uint16 stores as 0 and 65535; by default they hold all of the volume's"},
          tg::choice("values", "auto|integrals|transmission",
                     "what a scan without flats holds; the logarithm of transmission is taken"),
          tg::number("axis-angle", "DEGREES", {},
                     "between the rotation axis and the detector's columns; found if not given"),
          tg::choice("stitch", "auto|yes|no",
                     "join the opposite views of a whole turn about an offset axis into wider slices"),
          tg::choice("pad", "auto|yes|no",
                     "continue the views beyond their edges, for an object that is wider than the detector"),
          tg::integer(
              "order", {},
              "put a folder's files in the order of the Nth number in their names; found if not given"),
          tg::flag("no-screening", "keep views, flats and darks that look spoilt or unaligned"),
          tg::flag("no-despeckle", "keep pixels that are far too bright in one image"),
          tg::flag("no-flat-drift", "use the mean of all flats, even if the beam drifts"),
      }};
}

}  // namespace traygrid::fbp
