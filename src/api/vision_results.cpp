// From a model's outputs to pixels, classes, boxes and keypoints.

#include <limits>

#include "api/images.h"
#include "api/media.h"
#include "vision/boxes.h"
#include "vision/masks.h"
#include "vision/render.h"
#include "vision/scores.h"

namespace rush::api {
namespace {

constexpr size_t kAnyCount = std::numeric_limits<size_t>::max();

vision::OutputRange range_from_c(const rush_render_options& theirs) {
  const vision::OutputRange range{
      enum_from_c<vision::OutputRange::Kind>(theirs.range, RUSH_RANGE_CLASSES, "range_kind"),
      {theirs.black, theirs.white}};
  const bool rises = range.fixed.span() > 0 && std::isfinite(range.fixed.span());
  if (range.kind == vision::OutputRange::kFixed && !rises) {
    fail(ErrorKind::kBadInput, "the range is {}..{}. Give finite numbers, with black below white.",
         theirs.black, theirs.white);
  }
  return range;
}

rush_rendering rendering_for_c(const vision::Rendering& made, const vision::Planes& planes) {
  return {.range = static_cast<rush_range_kind>(made.range.kind),
          .black = made.range.fixed.low,
          .white = made.range.fixed.high,
          .min = planes.min,
          .max = planes.max,
          .flaw = static_cast<rush_rendering_flaw>(made.flaw),
          .dark_black = made.usual.low,
          .dark_white = made.usual.high,
          .channels = planes.channels,
          .picture_count = static_cast<size_t>(planes.numbers.count()) / planes.value_count(),
          .class_count = made.classes,
          .lowest_class = made.lowest_class};
}

std::optional<vision::Placement> placement_if_given(const rush_placement* theirs) {
  return theirs != nullptr ? std::optional(placement_from_c(theirs)) : std::nullopt;
}

double checked_overlap(double threshold) {
  if (threshold >= 0 && threshold <= 1) return threshold;
  fail(ErrorKind::kBadInput, "iou_threshold is {}. Give one from 0 to 1.", threshold);
}

template <class T>
Tensor column_of(std::span<const vision::Detection> found, T vision::Detection::* field,
                 DType dtype) {
  Dims shape{std::ssize(found)};
  if (sizeof(T) > dtype_size(dtype)) shape.push_back(sizeof(T) / dtype_size(dtype));
  const Tensor column = Tensor::empty(dtype, shape);
  std::ranges::transform(found, column.data<T>(), field);
  return column;
}

Dict detections_for_c(std::span<const vision::Detection> found) {
  using vision::Detection;
  Dict dict;
  add_entry(dict, "boxes", make_value(column_of(found, &Detection::box, DType::kFloat32)));
  add_entry(dict, "scores", make_value(column_of(found, &Detection::score, DType::kFloat32)));
  add_entry(dict, "labels", make_value(column_of(found, &Detection::label, DType::kInt64)));
  add_entry(dict, "candidates", make_value(column_of(found, &Detection::candidate, DType::kInt64)));
  return dict;
}

}  // namespace
}  // namespace rush::api

using namespace rush;       // NOLINT(google-build-using-namespace)
using namespace rush::api;  // NOLINT(google-build-using-namespace)

rush_status rush_vision_render(const rush_value* tensor, const rush_render_options* options,
                               rush_rendering* rendering, rush_value** pixels) {
  return give_value(pixels, [&] {
    const rush_render_options asked = read_struct_if_given(options, "options");
    const DType given = tensor_in(tensor, "tensor").dtype;
    const DType held = given == DType::kFloat32 ? given : DType::kFloat64;
    const vision::Planes planes(dense_in(tensor, "tensor", held), given, asked.channels_last != 0);
    const vision::Rendering made = vision::render(planes, range_from_c(asked), asked.bgr != 0);
    if (rendering != nullptr) write_struct(rendering, "rendering", rendering_for_c(made, planes));
    return made.pixels;
  });
}

rush_status rush_vision_restore(const rush_image* picture, const rush_placement* placement,
                                rush_interpolation interpolation, rush_value** pixels) {
  return give_value(pixels, [&] {
    return vision::restore(image_from_c(picture, "picture"), placement_from_c(placement),
                           {interpolation_from_c(interpolation)});
  });
}

rush_status rush_vision_cut_out(const rush_image* image, const rush_image* mask,
                                rush_value** pixels) {
  return give_value(
      pixels, [&] { return vision::cut_out(image_from_c(image), image_from_c(mask, "mask")); });
}

rush_status rush_vision_overlay(const rush_image* image, const rush_image* mask, uint32_t colour,
                                double opacity, rush_value** pixels) {
  return give_value(pixels, [&] {
    const auto level = [&](unsigned shift) { return static_cast<uint8_t>(colour >> shift); };
    return vision::overlay(image_from_c(image), image_from_c(mask, "mask"),
                           {level(16), level(8), level(0)}, opacity);
  });
}

rush_status rush_vision_top_k(const rush_value* scores, int64_t count, rush_activation activation,
                              rush_value** values, rush_value** indices) {
  return guarded([&] {
    const vision::Ranked ranked =
        vision::top_k(dense_in(scores, "scores"), count,
                      enum_from_c<vision::Activation>(activation, RUSH_SIGMOID, "activation"));
    give_both(ranked.values, require(values, "values"), ranked.indices,
              require(indices, "indices"));
  });
}

rush_status rush_vision_decode_boxes(const rush_value* boxes, const rush_box_options* options,
                                     rush_value** detections) {
  return give_value(detections, [&] {
    const rush_box_options asked = read_struct(options, "options");
    const std::optional<vision::Placement> placement = placement_if_given(asked.placement);
    const auto variance = [&](size_t index, float usual) {
      return asked.variances[index] != 0 ? static_cast<float>(asked.variances[index]) : usual;
    };
    return detections_for_c(vision::decode_boxes(
        {.detector =
             enum_from_c<vision::Detector>(asked.detector, RUSH_DETECTOR_CORNERS, "detector"),
         .boxes = dense_in(boxes, "boxes"),
         .scores = dense_if_given(asked.scores, "scores"),
         .anchors = dense_if_given(asked.anchors, "anchors"),
         .variances = {variance(0, 0.1F), variance(1, 0.2F)},
         .class_count = std::clamp<int64_t>(asked.class_count, 0, INT32_MAX),
         .least_score = asked.score_threshold,
         .most_overlap = asked.iou_threshold != 0 ? checked_overlap(asked.iou_threshold) : 1,
         .most_kept = asked.max_count != 0 ? asked.max_count : kAnyCount,
         .ignores_labels = asked.ignore_classes != 0,
         .placement = placement ? &*placement : nullptr}));
  });
}

rush_status rush_vision_suppress(const rush_value* boxes, const rush_value* scores,
                                 const rush_value* labels, double iou_threshold,
                                 rush_value** kept) {
  return give_value(kept, [&] {
    const Tensor corners = dense_in(boxes, "boxes");
    const Tensor ranks = dense_in(scores, "scores");
    const std::optional<Tensor> classes = dense_if_given(labels, "labels", DType::kInt64);
    const int64_t count = ranks.count();
    if (corners.shape != Dims{count, 4} || (classes && classes->count() != count)) {
      fail(ErrorKind::kBadInput,
           "the boxes have shape {} and the scores {}. Give [n,4] and [n], and any labels as [n].",
           to_string(corners.shape), to_string(ranks.shape));
    }
    std::vector<vision::Detection> all;
    all.reserve(count);
    for (int64_t i = 0; i < count; ++i) {
      all.push_back({corners.data<vision::Box>()[i], ranks.data<float>()[i],
                     classes ? classes->data<int64_t>()[i] : 0, i});
    }
    return column_of(vision::suppress(std::move(all), checked_overlap(iou_threshold), kAnyCount,
                                      /*ignores_labels=*/false),
                     &vision::Detection::candidate, DType::kInt64);
  });
}

rush_status rush_vision_find_keypoints(const rush_value* heat_maps, const rush_placement* placement,
                                       rush_value** keypoints) {
  return give_value(keypoints, [&] {
    const std::optional<vision::Placement> ours = placement_if_given(placement);
    return vision::find_keypoints(dense_in(heat_maps, "heat_maps"), ours ? &*ours : nullptr);
  });
}
