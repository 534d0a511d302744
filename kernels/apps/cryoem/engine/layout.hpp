// What the operations of an Engine work on. GPU kernels see the same structs, so they hold 32-bit words
// alone.
//
// A real box has its origin at index box / 2. Its spectrum is kept for x >= 0, as [layer][y][x] complex
// numbers, with y from -reach to reach. The layers are a volume's z, likewise, or else separate images.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace traygrid::cryoem {

struct Lattice {
  int box = 0;
  int period = 0;  // The box with its padding.
  int reach = 0;
  bool solid = false;  // One volume, not a stack of images.
  bool is_interpolated = false;
  int classes = 1;  // So many volumes or images follow one another, in a model or in its sums.

  // All hold the frequencies below `radius`, in cycles across the box. A padded spectrum can be interpolated
  // anywhere. A tight one is padded little or not at all, and serves only for sums in which each point is the
  // mean of many.
  static Lattice tight(int box, int radius, int least_padding);
  static Lattice plain(int box, int radius, bool solid);
  static Lattice padded(int box, int radius, bool solid);

  float scale() const { return static_cast<float>(period) / static_cast<float>(box); }
  int columns() const { return reach + 1; }
  int rows() const { return 2 * reach + 1; }
  std::size_t layer_points() const { return static_cast<std::size_t>(rows()) * columns(); }
  // Interpolation looks one layer past the last image.
  std::size_t points(int images) const { return layer_points() * (solid ? rows() * classes : images + 1); }
  // The layer that holds a class's zero frequency.
  int middle_layer(int number) const {
    return !solid ? number : classes > 1 ? number * rows() + reach : reach;
  }
  // The same points, as the spectrum of a box that is as wide in Å but has `size` pixels.
  Lattice in_box(int size) const {
    return {size, period * size / box, reach, solid, is_interpolated, classes};
  }
};

inline constexpr int spectrum_floats = 2;  // Real and imaginary part.
inline constexpr int sum_floats = 4;       // The same, the weight, and one unused.

// A particle's image as the microscope made it.
struct Shot {
  // The transfer function at (x, y) is the sine of: these times x², xy, y², (x² + y²)² and 1.
  std::array<float, 5> ctf{};
  // That is multiplied by gain × exp(-damping × (x² + y²)).
  float gain = 1;
  float damping = 0;
  // A shift, in radians for each cycle of x and y. It turns the model's slice into the image's spectrum.
  std::array<float, 2> phase{};
  std::int32_t image = 0;  // Its layer among the images' spectra.
  std::int32_t layer = 0;  // The layer of the model that its planes pass through at (0, 0).
  // Only back-projection heeds these: how far the image counts, and how strongly it shows the model.
  float weight = 1;
  float scale = 1;
};

// Where the frequency (x, y) of an image lies in a model's lattice: at x * across + y * down.
struct Plane {
  std::array<float, 3> across{};
  std::array<float, 3> down{};
};

// Shots with the same number of planes each.
struct Shots {
  std::vector<Shot> shots;
  std::vector<Plane> planes;  // [shot][plane]

  int count() const { return static_cast<int>(shots.size()); }
  int planes_each() const { return static_cast<int>(planes.size() / shots.size()); }
};

// Frequencies of an image, each with a weight. Ice adds its noise through the transfer function, so in each
// shot a point weighs weight / (1 + ice × transfer²).
struct Points {
  static constexpr int multiple = 16;

  std::vector<float> x;
  std::vector<float> y;
  std::vector<float> weight;
  std::vector<float> ice;

  int count() const { return static_cast<int>(x.size()); }
  void add(double at_x, double at_y, double its_weight, double its_ice = 0);
  // Adds weightless points up to a whole multiple, which every operation expects.
  void pad();
};

// Weighted sums over the points, for an image D that its shot has centred, and a slice T times the CTF.
struct Overlap {
  float cross = 0;        // Re(conj(D) T).
  float slope_x = 0;      // Its derivatives by the shot's phase,
  float slope_y = 0;      //
  float curvature = 0;    // and minus the mean of the two second derivatives.
  float model_power = 0;  // |T|²
  float image_power = 0;  // |D|²
};

// Fourier transforms along one axis of an array [outer][axis][inner].
struct AxisPass {
  struct Side {
    int first = 0;  // The coordinate of index 0.
    int count = 0;
    int floats = spectrum_floats;  // 1 for real numbers.
  };

  int outer = 1;
  int inner = 1;
  Side from;
  Side to;
  int period = 0;
  bool forward = true;
  std::vector<float> taper;  // A factor for each index of the side that is in real space.
};

// product[batch][row][column] = sum over depth of left[batch][depth][row] * right[batch][depth][column].
struct Multiplication {
  static constexpr int row_multiple = 4;      // Of the places and strides in `left`.
  static constexpr int column_multiple = 32;  // Of `columns`, and of the places and strides in the others.

  struct Operand {
    std::int64_t start = 0;
    std::int64_t stride = 0;
    std::int64_t batch_stride = 0;
  };

  int batches = 1;
  int rows = 0;
  int columns = 0;
  int depth = 0;
  Operand left;
  Operand right;
  Operand product;
};

// The shape of a search over shifts and in-plane angles; kernels/apps/cryoem/search/matcher.hpp has the
// method. A column is one shift of one image: image * shifts + shift.
struct RingShape {
  int rings = 0;
  int quarter = 0;  // A quarter of the number of angles.
  int shifts = 0;
  int columns = 0;

  int padded_shifts() const { return (shifts + Points::multiple - 1) / Points::multiple * Points::multiple; }
};

// The best of an image's shifts and angles against one reference.
struct Peak {
  float height = 0;
  // (shift * quarter + j) * 4 + 2 * turned + mirrored. The angle is j + 1/2 steps, negated if `mirrored`,
  // plus 180° if `turned`.
  float place = 0;
};

}  // namespace traygrid::cryoem
