#include "vision/canvas.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "base/error.h"

namespace rush::vision {
namespace {

template <class T>
T as_element(float value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
    constexpr auto kLowest = static_cast<float>(std::numeric_limits<T>::min());
    // Adding 1.5 * 2^23 rounds to the nearest, and halves to the even side as QuantizeLinear does.
    const float rounded =
        std::clamp<float>(value, kLowest, std::numeric_limits<T>::max()) + 0x1.8p23F;
    return static_cast<T>(rounded - 0x1.8p23F);
  }
}

template <class Body>
void with_elements(const Canvas& canvas, const Body& body) {
  switch (canvas.dtype) {
    case DType::kUint8:
      return body(reinterpret_cast<uint8_t*>(canvas.data));
    case DType::kInt8:
      return body(reinterpret_cast<int8_t*>(canvas.data));
    case DType::kUint16:
      return body(reinterpret_cast<uint16_t*>(canvas.data));
    default:
      return body(reinterpret_cast<float*>(canvas.data));
  }
}

// False unless the floats lie in a way that a kernel writes.
bool write_by_kernel(const Canvas& to, const kernels::KernelSet& kernels, float* planes) {
  const auto [width, height] = to.size;
  const auto plane = static_cast<ptrdiff_t>(width * height);
  auto* const floats = reinterpret_cast<float*>(to.data);
  if (to.channels == kernels::kColours && to.x_stride == to.channels && to.channel_stride == 1) {
    for (int64_t y = 0; y < height; ++y) {
      kernels.interleave_colours(
          {{{floats + y * to.y_stride}, {planes + y * width, 1, plane}}, width, to.channels});
    }
  } else if (std::abs(to.y_stride) == 1) {
    const ptrdiff_t lowest = to.y_stride > 0 ? 0 : height - 1;
    for (int c = 0; c < to.channels; ++c) {
      kernels.transpose(
          {{{floats + c * to.channel_stride - lowest, to.x_stride, 1},
            {planes + c * plane + lowest * width, 1, static_cast<ptrdiff_t>(to.y_stride * width)}},
           width,
           height});
    }
  } else {
    return false;
  }
  return true;
}

}  // namespace

Canvas Canvas::of(const Tensor& tensor, bool channels_last) {
  constexpr std::array kTypes{DType::kFloat32, DType::kUint8, DType::kInt8, DType::kUint16};
  if (std::ranges::count(kTypes, tensor.dtype) == 0) {
    fail(ErrorKind::kBadInput, "the tensor holds {}. Give one of float32, int8, uint8 or uint16.",
         dtype_name(tensor.dtype));
  }
  const size_t rank = tensor.rank();
  const size_t channel = rank - (channels_last ? 1 : 3);
  const size_t row = rank - (channels_last ? 3 : 2);
  const bool is_one_picture =
      rank >= 3 && element_count(DimSpan(tensor.shape).first(rank - 3)) == 1;
  const int64_t channels = is_one_picture ? tensor.shape[channel] : 0;
  if (channels != 1 && channels != 3 && channels != 4) {
    fail(ErrorKind::kBadInput,
         "the tensor has shape {}, but must be one picture, {}, with 1, 3 or 4 channels. Check its "
         "shape, and whether its channels are last.",
         to_string(tensor.shape),
         channels_last ? "[1,height,width,channels]" : "[1,channels,height,width]");
  }
  const auto stride = [&](size_t axis) { return static_cast<ptrdiff_t>(tensor.strides[axis]); };
  const Size size{tensor.shape[row + 1], tensor.shape[row]};
  check_size(size, "the tensor's picture");
  return {tensor.data(),   tensor.dtype, size,           static_cast<int>(channels),
          stride(row + 1), stride(row),  stride(channel)};
}

Canvas Canvas::part(Rect rect) const {
  Canvas result = *this;
  result.data += (rect.x * x_stride + rect.y * y_stride) * static_cast<int64_t>(dtype_size(dtype));
  result.size = rect.size();
  return result;
}

Canvas Canvas::transposed() const {
  return {data, dtype, {size.height, size.width}, channels, y_stride, x_stride, channel_stride};
}

Canvas Canvas::upside_down() const {
  Canvas result = part({0, size.height - 1, size.width, size.height});
  result.y_stride = -y_stride;
  return result;
}

void Canvas::fill(const std::array<float, 4>& pixel) const {
  with_elements(*this, [&]<class T>(T* elements) {
    for (int64_t y = 0; y < size.height; ++y) {
      for (int c = 0; c < channels; ++c) {
        T* row = elements + y * y_stride + c * channel_stride;
        const T value = as_element<T>(pixel[c]);
        for (int64_t x = 0; x < size.width; ++x) row[x * x_stride] = value;
      }
    }
  });
}

void Canvas::write(const kernels::KernelSet& kernels, const float* planes) const {
  if (dtype == DType::kFloat32 && write_by_kernel(*this, kernels, const_cast<float*>(planes)))
    return;
  with_elements(*this, [to = *this, planes]<class T>(T* elements) {
    for (int64_t y = 0; y < to.size.height; ++y) {
      for (int c = 0; c < to.channels; ++c) {
        const float* from = planes + (c * to.size.height + y) * to.size.width;
        T* row = elements + y * to.y_stride + c * to.channel_stride;
        for (int64_t x = 0; x < to.size.width; ++x) row[x * to.x_stride] = as_element<T>(from[x]);
      }
    }
  });
}

}  // namespace rush::vision
