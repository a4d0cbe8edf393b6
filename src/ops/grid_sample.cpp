#include "ops/grid_sample.h"

#include "ops/real.h"
#include "ops/sampling.h"
#include "ops/strided_runs.h"

namespace rush::ops {
namespace {

using Mode = GridSample::Mode;
using Padding = GridSample::Padding;

constexpr int64_t kOutside = -1;
constexpr int kMostAxisTaps = 4;

int taps_per_axis(Mode mode) {
  if (mode == Mode::kNearest) return 1;
  return mode == Mode::kLinear ? 2 : kMostAxisTaps;
}

struct ImageAxis {
  int64_t size;
  int64_t stride;
  Padding padding;
  bool align_corners;

  template <class T>
  Coordinate<T> locate(T normalised) const {
    const auto length = static_cast<T>(size);
    return Coordinate<T>(align_corners ? (normalised + 1) / 2 * (length - 1)
                                       : ((normalised + 1) * length - 1) / 2);
  }

  // The pixel that stands at `index`.
  int64_t pixel(int64_t index) const {
    if (index >= 0 && index < size) return index;
    if (padding == Padding::kZeros) return kOutside;
    if (padding == Padding::kBorder || size == 1) return index < 0 ? 0 : size - 1;
    // A mirror at the outer edge shows the outermost pixel twice.
    const int64_t repeated = align_corners ? 0 : 1;
    const int64_t period = 2 * (size - 1 + repeated);
    const int64_t place = (index % period + period) % period;
    return place < size ? place : period - repeated - place;
  }

  // A tie goes to the even neighbour.
  template <class T>
  int64_t nearest(T normalised) const {
    const Coordinate<T> x = locate(normalised);
    if (std::isnan(x.fraction)) return kOutside;
    const bool up = x.fraction > T{0.5} || (x.fraction == T{0.5} && x.whole % 2 != 0);
    return pixel(x.whole + (up ? 1 : 0));
  }

  template <class T>
  void add_taps(T normalised, Mode mode, Taps<T>& taps) const {
    const Coordinate<T> x = locate(normalised);
    AxisTap<T> found[kMostAxisTaps];
    int count = 0;
    const auto add = [&](int64_t step, T weight) {
      const int64_t index = pixel(x.whole + step);
      if (index != kOutside) found[count++] = {static_cast<ptrdiff_t>(index * stride), weight};
    };
    if (mode == Mode::kLinear || std::isnan(x.fraction)) {
      add(0, 1 - x.fraction);
      add(1, x.fraction);
    } else {
      for (int step = -1; step <= 2; ++step) add(step, cubic_weight<T>(step - x.fraction, -0.75));
    }
    taps.extend(found, count);
  }
};

struct GridJob {
  const kernels::KernelSet& kernels;
  Mode mode;
  std::vector<ImageAxis> axes;  // in the order of a point's coordinates
  int64_t most_taps;
  int64_t channels;
  int64_t element_size;
  int64_t image_stride;
  int64_t points_per_image;
  StridedRuns output_pixels;
  Address input;
  Address grid;
  Address output;

  template <class T>
  void copy_nearest(const Frame& frame, int64_t begin, int64_t end) const {
    const T* point = frame.at<T>(grid) + begin * std::ssize(axes);
    output_pixels.for_each(begin, end, [&](int64_t index, int64_t place) {
      int64_t offset = index / points_per_image * image_stride;
      bool inside = true;
      for (const ImageAxis& axis : axes) {
        const int64_t pixel = axis.nearest(*point++);
        inside = inside && pixel != kOutside;
        offset += pixel * axis.stride;
      }
      std::byte* to = frame.at<std::byte>(output) + place * element_size;
      if (inside) {
        std::memcpy(to, frame.at<std::byte>(input) + offset * element_size,
                    channels * element_size);
      } else {
        std::memset(to, 0, channels * element_size);
      }
    });
  }

  template <class T>
  void interpolate(const Frame& frame, int64_t begin, int64_t end, int thread) const {
    Taps<T> taps(frame.team().scratch<std::byte>(thread), most_taps);
    const T* point = frame.at<T>(grid) + begin * std::ssize(axes);
    output_pixels.for_each(begin, end, [&](int64_t index, int64_t place) {
      taps.restart(1);
      for (const ImageAxis& axis : axes) axis.add_taps(*point++, mode, taps);
      taps.blend(kernels, frame.at<T>(input) + index / points_per_image * image_stride,
                 frame.at<T>(output) + place, channels);
    });
  }

  template <class T>
  void run(const Frame& frame) const {
    for_items(frame.team(), output_pixels.elements(), most_taps * (channels / 8 + 8),
              [&](int64_t begin, int64_t end, int thread) {
                mode == Mode::kNearest ? copy_nearest<T>(frame, begin, end)
                                       : interpolate<T>(frame, begin, end, thread);
              });
  }
};

// Pixel `index` of `size`, on the scale from -1 to 1.
double normalised(int64_t index, int64_t size, bool align_corners) {
  if (size == 1) return 0;
  return static_cast<double>(2 * index + 1 - size) /
         static_cast<double>(align_corners ? size - 1 : size);
}

template <class T>
void emit_affine_grid(StepBuilder& builder, bool align_corners) {
  const View grid = builder.output(Layout::row_major(builder.output_type(0).rank()));
  const auto run = [align_corners, shape = grid.shape, from = builder.dense_input(0),
                    to = grid.address](const Frame& frame) {
    const int64_t rank = shape.back();
    const int64_t width = shape[rank];
    const int64_t rows = element_count(DimSpan(shape).first(rank));
    for_items(frame.team(), rows, 8 * width * rank, [&](int64_t row, int64_t end, int) {
      for (; row < end; ++row) {
        const T* matrix = frame.at<T>(from) + row / (rows / shape[0]) * rank * (rank + 1);
        for (int64_t coordinate = 0; coordinate < rank; ++coordinate, matrix += rank + 1) {
          double start = matrix[rank];
          for (int64_t i = 1, rest = row; i < rank; rest /= shape[rank - i], ++i) {
            start += matrix[i] * normalised(rest % shape[rank - i], shape[rank - i], align_corners);
          }
          T* points = frame.at<T>(to) + row * width * rank + coordinate;
          for (int64_t x = 0; x < width; ++x) {
            points[x * rank] =
                static_cast<T>(start + matrix[0] * normalised(x, width, align_corners));
          }
        }
      }
    });
  };
  builder.emit({"affine-grid", run});
}

}  // namespace

DType GridSample::result_dtype(std::span<const DType> inputs) const {
  real_dtype(mode == Mode::kNearest ? inputs.subspan(1) : inputs);
  return inputs[0];
}

std::vector<Dims> GridSample::infer(const Inputs& inputs) const {
  const Dims& image = inputs.shape(0);
  const Dims& grid = inputs.shape(1);
  if (image.size() < 3 || grid.size() != image.size() || grid[0] != image[0] ||
      grid.back() != std::ssize(image) - 2) {
    fail(ErrorKind::kBadInput, "a grid of shape {} does not fit an image of shape {}.",
         to_string(grid), to_string(image));
  }
  Dims shape(grid.begin(), grid.end() - 1);
  shape.insert(shape.begin() + 1, image[1]);
  if (element_count(image) == 0 && element_count(shape) > 0) {
    fail(ErrorKind::kBadInput, "its image of shape {} is empty.", to_string(image));
  }
  return {shape};
}

void GridSample::plan(StepBuilder& builder) const {
  const Layout layout = Layout::pixels(builder.shape(0).size());
  const View input = builder.input(0, layout);
  const View pixels = builder.output(layout).sliced(1, 0, 1);
  std::vector<ImageAxis> axes;
  for (size_t axis = input.rank(); axis-- > 2;) {
    axes.push_back({input.shape[axis], input.strides[axis], padding, align_corners});
  }
  const Dims taps(axes.size(), taps_per_axis(mode));
  check_shape(taps);
  const GridJob job{.kernels = builder.cpu().kernels,
                    .mode = mode,
                    .axes = std::move(axes),
                    .most_taps = element_count(taps),
                    .channels = input.shape[1],
                    .element_size = static_cast<int64_t>(dtype_size(input.dtype)),
                    .image_stride = input.strides[0],
                    .points_per_image = pixels.count() / pixels.shape[0],
                    .output_pixels = {pixels.shape, pixels.strides},
                    .input = input.address,
                    .grid = builder.dense_input(1),
                    .output = pixels.address};
  visit_real(builder.find(1)->dtype, [&]<class T>(T) {
    builder.emit({"grid-sample", [job](const Frame& frame) { job.run<T>(frame); },
                  static_cast<uint64_t>(2 * job.most_taps * builder.output_type(0).count()),
                  Taps<T>::scratch_bytes(job.most_taps)});
  });
}

DType AffineGrid::result_dtype(std::span<const DType> inputs) const {
  return real_dtype(inputs.first(1));
}

std::vector<Dims> AffineGrid::infer(const Inputs& inputs) const {
  Dims shape = inputs.ints(1);
  const int64_t rank = std::ssize(shape) - 2;
  if (rank < 1 || inputs.shape(0) != Dims{shape[0], rank, rank + 1}) {
    fail(ErrorKind::kBadInput, "matrices of shape {} do not fit an image of shape {}.",
         to_string(inputs.shape(0)), to_string(shape));
  }
  shape.erase(shape.begin() + 1);
  shape.push_back(rank);
  return {shape};
}

void AffineGrid::plan(StepBuilder& builder) const {
  visit_real(builder.find(0)->dtype,
             [&]<class T>(T) { emit_affine_grid<T>(builder, align_corners); });
}

}  // namespace rush::ops
