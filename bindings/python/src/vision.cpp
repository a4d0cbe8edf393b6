#include "rushlight/vision.hpp"

#include <nanobind/stl/tuple.h>

#include <tuple>

#include "media.h"

namespace rushlight::python {
namespace {

using vision::Image;
using vision::Placement;

// A tensor that begins at the plane's first byte; its size, and its row and pixel stride.
using Plane = std::tuple<Value, size_t, int64_t, int64_t>;

// An image with what keeps its memory alive.
struct HeldImage {
  HeldImage(int format, int64_t width, int64_t height, std::vector<Plane> given,
            const nb::dict& more)
      : planes(std::move(given)), image(static_cast<rush_pixel_format>(format), width, height, {}) {
    for (size_t i = 0; i < std::min(planes.size(), std::size(image.planes)); ++i) {
      const auto& [tensor, size, row_stride, pixel_stride] = planes[i];
      image.planes[i] = {tensor.tensor().data, size, row_stride, pixel_stride};
    }
    const Fields read(more);
    read("wide", image.wide)("bottom_up", image.bottom_up);
    read("matrix", image.matrix)("full_range", image.full_range);
  }

  std::vector<Plane> planes;
  Image image;
};

Placement convert(vision::Converter& converter, const HeldImage& held, const Value& tensor,
                  const nb::dict& given) {
  vision::Conversion how;
  std::array<int64_t, 4> crop{};
  const Fields read(given);
  read("crop", crop)("fit", how.fit)("crop_share", how.crop_share);
  read("interpolation", how.interpolation)("antialias", how.antialias);
  read("rotation", how.rotation)("mirror", how.mirror)("bgr", how.bgr)("padding", how.padding);
  read("black", how.black)("white", how.white)("mean", how.mean)("deviation", how.deviation);
  read("quantization_scale", how.quantization_scale)("zero_point", how.zero_point);
  read("channels_last", how.channels_last);
  how.crop = {crop[0], crop[1], crop[2], crop[3]};
  return without_gil([&] { return converter.run(held.image, tensor, how); });
}

nb::tuple render(const Value& tensor, const nb::dict& given) {
  vision::RenderOptions how;
  const Fields read(given);
  read("range", how.range)("black", how.black)("white", how.white);
  read("bgr", how.bgr)("channels_last", how.channels_last);
  const vision::Rendering made = without_gil([&] { return vision::render(tensor, how); });
  return nb::make_tuple(made.pixels, static_cast<int>(made.range), made.black, made.white, made.min,
                        made.max, static_cast<int>(made.flaw));
}

Value decode_boxes(const Value& boxes, const nb::dict& given) {
  vision::BoxOptions how;
  const Fields read(given);
  read("detector", how.detector)("scores", how.scores)("anchors", how.anchors);
  read("variances", how.variances)("class_count", how.class_count);
  read("score_threshold", how.score_threshold)("iou_threshold", how.iou_threshold);
  read("ignore_classes", how.ignore_classes)("max_count", how.max_count)("placement",
                                                                         how.placement);
  return without_gil([&] { return vision::decode_box_tensors(boxes, how); });
}

void define_pictures(nb::module_& module) {
  module.def("load_picture", [](const nb::bytes& path, bool upright) {
    return without_gil([&, name = path.c_str()] { return vision::load(name, upright); });
  });
  module.def("decode_picture", [](const nb::bytes& file, bool upright) {
    return without_gil([&, bytes = bytes_of(file)] { return vision::decode(bytes, upright); });
  });
  module.def("save_picture", [](const HeldImage& held, const nb::bytes& path, int32_t quality) {
    without_gil([&, name = path.c_str()] { vision::save(held.image, name, quality); });
  });
  module.def("encode_picture",
             [](const HeldImage& held, const std::string& format, int32_t quality) {
               const std::string file =
                   without_gil([&] { return vision::encode(held.image, format, quality); });
               return nb::bytes(file.data(), file.size());
             });
  module.def("render", render);
  module.def("restore",
             [](const HeldImage& picture, const Placement& placement, int interpolation) {
               return without_gil([&] {
                 return vision::restore(picture.image, placement,
                                        static_cast<rush_interpolation>(interpolation));
               });
             });
  module.def("cut_out", [](const HeldImage& held, const HeldImage& mask) {
    return without_gil([&] { return vision::cut_out(held.image, mask.image); });
  });
  module.def("overlay", [](const HeldImage& held, const HeldImage& mask, uint32_t colour,
                           double opacity) {
    return without_gil([&] { return vision::overlay(held.image, mask.image, colour, opacity); });
  });
}

}  // namespace

void define_vision(nb::module_& module) {
  nb::class_<HeldImage>(module, "Image")
      .def(nb::init<int, int64_t, int64_t, std::vector<Plane>, const nb::dict&>());
  nb::class_<Placement>(module, "Placement")
      .def_prop_ro(
          "source_size",
          [](const Placement& self) { return std::pair(self.source_height, self.source_width); })
      .def_prop_ro("filled",
                   [](const Placement& self) {
                     return nb::make_tuple(self.filled.y, self.filled.x, self.filled.height,
                                           self.filled.width);
                   })
      .def("to_source", &Placement::to_source);
  nb::class_<vision::Converter>(module, "Converter").def(nb::init<>()).def("run", convert);
  define_pictures(module);
  module.def("top_k", [](const Value& scores, int64_t count, int activation) {
    const auto [values, indices] =
        vision::top_k(scores, count, static_cast<rush_activation>(activation));
    return std::pair(values, indices);
  });
  module.def("decode_boxes", decode_boxes);
  module.def(
      "suppress",
      [](const Value& boxes, const Value& scores, double threshold,
         const std::optional<Value>& labels) {
        return without_gil(
            [&] { return vision::suppress(boxes, scores, threshold, labels.value_or(Value())); });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("find_keypoints", vision::find_keypoints, nb::arg(), nb::arg().none());
}

}  // namespace rushlight::python
