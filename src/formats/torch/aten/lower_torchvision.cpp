// The operators that torchvision registers.

#include <cmath>

#include "formats/composed/deformed.h"
#include "formats/composed/einsum.h"
#include "formats/torch/aten/layer_parts.h"
#include "formats/torch/aten/promotion.h"
#include "formats/torch/aten/tables.h"
#include "formats/torch/aten/term.h"
#include "ops/regions.h"
#include "ops/suppression.h"

namespace rush::torch {
namespace {

void expect_rows_of(const TensorRef& table, int64_t columns, std::string_view meaning) {
  if (table->rank() != 2 || table->shape_hint()[1] != columns) {
    fail(ErrorKind::kBadInput, "its {} have shape {}, but must be [count,{}].", meaning,
         to_string(table->shape_hint()), columns);
  }
}

// A float32 is above this exactly when it is above `bound`.
float largest_float_up_to(double bound) {
  const auto nearest = static_cast<float>(bound);
  return nearest > bound ? std::nextafter(nearest, 0.0F) : nearest;
}

IValue suppress_overlaps(Recorder& r, Arguments a) {
  const TensorRef& boxes = a[0].to_tensor();
  expect_rows_of(boxes, 4, "boxes");
  expect_rank(a[1].to_tensor(), 1, "a score for each box");
  require_floating(boxes->dtype());
  expect_one_dtype(boxes, {a[1]});
  if (boxes->dtype() != DType::kFloat32 || a[2].to_double() < 0) {
    fail(ErrorKind::kUnsupported,
         "it is supported on float32 with a threshold of 0 or more, but is given {} and {}.",
         dtype_name(boxes->dtype()), a[2].to_double());
  }
  // A box whose corners are the wrong way round overlaps nothing.
  const std::vector<ValueId> corners = r.split(r.value(boxes), 1, 2);
  const ValueId ordered =
      r.concat({corners[0], r.binary(ops::Binary::Kind::kMax, corners[0], corners[1])}, 1);
  const ValueId kept = r.add<ops::NonMaxSuppression>(
      {r.unsqueeze(ordered, {0}), r.unsqueeze(r.value(a[1]), {0, 1}), r.index(Recorder::kEnd),
       r.constant(Tensor::scalar(largest_float_up_to(std::min(a[2].to_double(), 2.0))))},
      ops::NonMaxSuppression::Format::kCorners);
  return r.tensor(r.squeeze(r.crop(kept, 1, 2, 3), {1}));
}

// The arguments begin with the images, the regions, their scale, and the bins down and across.
ValueId pool_regions(Recorder& r, Arguments a, std::unique_ptr<ops::RegionPool> op) {
  require_floating(a[0].to_tensor()->dtype());
  expect_one_dtype(a[0].to_tensor(), {a[1]});
  expect_rows_of(a[1].to_tensor(), 5, "regions");
  op->rows = a[3].to_int();
  op->columns = a[4].to_int();
  if (op->rows < 1 || op->columns < 1)
    fail(ErrorKind::kBadInput, "its output size [{},{}] must be positive.", op->rows, op->columns);
  const ValueId regions = r.value(a[1]);
  const ValueId corners = r.times(r.crop(regions, 1, 1, 5), r.scalar(a[2], r.dtype(regions)));
  const ValueId images = r.cast(r.squeeze(r.crop(regions, 1, 0, 1), {1}), DType::kInt64);
  return r.add(std::move(op), {r.value(a[0]), corners, images}, 1)[0];
}

ValueId align_regions(Recorder& r, Arguments a, bool half_pixel) {
  auto op = std::make_unique<ops::RoiAlign>();
  op->samples = a[5].to_int();
  op->half_pixel = half_pixel;
  return pool_regions(r, a, std::move(op));
}

IValue roi_align(Recorder& r, Arguments a) { return r.tensor(align_regions(r, a, a[6].to_bool())); }

// The second results of these two serve gradients alone.
IValue roi_pool(Recorder& r, Arguments a) {
  return IValue::tuple({r.tensor(pool_regions(r, a, std::make_unique<ops::RoiMaxPool>())), {}});
}

// [count, 1]: whether a region is so thin that, with as many samples as pixels, its bins get none.
Term lacks_samples(Recorder& r, Arguments a) {
  const Term regions(r, a[1]);
  const Term places = regions * regions.like(a[2]) - 0.5;
  const auto is_thin = [&](int64_t first, int64_t bins) {
    const Term extent =
        places.cropped(1, first + 2, first + 3) - places.cropped(1, first, first + 1);
    return (extent <= 0.) & (extent > -static_cast<double>(bins));
  };
  return is_thin(2, a[3].to_int()) | is_thin(1, a[4].to_int());
}

// Each bin has channels of its own. Unlike roi_align's, the mean of no samples is NaN.
IValue position_sensitive_roi_align(Recorder& r, Arguments a) {
  const ValueId all = align_regions(r, a, /*half_pixel=*/true);
  const Sizes sizes = r.sym_sizes(all);
  const SymInt channels = floor_divide(sizes[1], sizes[2] * sizes[3]);
  const ValueId by_bin =
      r.reshape(all, r.list_of({sizes[0], channels, sizes[2], sizes[3], sizes[2], sizes[3]}));
  const Term means(r, formats::einsum(r, "kcijij->kcij", {by_bin}));
  if (a[5].to_int() > 0) return IValue::tuple({means.tensor(), {}});
  const Term unsampled = lacks_samples(r, a).reshaped({sizes[0], 1, 1, 1});
  return IValue::tuple({unsampled.choose(std::nan(""), means).tensor(), {}});
}

ValueId deformed_weights(Recorder& r, ValueId weights, int64_t /*setting*/) {
  return formats::weights_for_columns(r, weights);
}

IValue deformable_convolution(Recorder& r, Arguments a) {
  const TensorRef& input = a[0].to_tensor();
  const IValue mask = a[13].to_bool() ? a[3] : IValue();
  require_floating(input->dtype());
  expect_one_dtype(input, {a[1], a[2], mask, a[4]});
  expect_rank(a[1].to_tensor(), 4, "[outputs,inputs,height,width]");
  const auto pair = [&](size_t first) { return Dims{a[first].to_int(), a[first + 1].to_int()}; };
  return r.tensor(formats::convolve_deformed(
      r, {.input = r.value(input),
          .weight_shape = r.shape(r.value(a[1])),
          .column_weights = r.value(derived(r, deformed_weights, a[1].to_tensor())),
          .offsets = r.value(a[2]),
          .mask = r.value(mask),
          .bias = r.value(a[4]),
          .window = {.strides = pair(5), .dilations = pair(9), .pads = on_both_sides(pair(7))},
          .groups = a[11].to_int(),
          .offset_groups = a[12].to_int()}));
}

constexpr Row kTorchvisionRows[] = {
    {"torchvision::nms(Tensor dets, Tensor scores, float iou_threshold)", suppress_overlaps,
     Row::kWidens},
    {"torchvision::roi_align(Tensor input, Tensor rois, float spatial_scale, int pooled_height, "
     "int pooled_width, int sampling_ratio, bool aligned=False)",
     roi_align, Row::kWidens},
    {"torchvision::roi_pool(Tensor input, Tensor rois, float spatial_scale, int pooled_height, "
     "int pooled_width)",
     roi_pool, Row::kWidens},
    {"torchvision::ps_roi_align(Tensor input, Tensor rois, float spatial_scale, "
     "int pooled_height, int pooled_width, int sampling_ratio)",
     position_sensitive_roi_align, Row::kWidens},
    {"torchvision::deform_conv2d(Tensor input, Tensor weight, Tensor offset, Tensor mask, "
     "Tensor bias, int stride_h, int stride_w, int pad_h, int pad_w, int dilation_h, "
     "int dilation_w, int groups, int offset_groups, bool use_mask)",
     deformable_convolution, Row::kWidens},
};

}  // namespace

Table torchvision_table() { return kTorchvisionRows; }

}  // namespace rush::torch
