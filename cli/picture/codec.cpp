#include "picture/codec.h"

#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <memory>
#include <new>
#include <vector>

#include "common/failure.h"
#include "common/text.h"
#include "picture/container.h"
#include "picture/pixels.h"

namespace rushlight::cli {
namespace {

constexpr int kJpegQuality = 95;
constexpr int64_t kLongestJpegSide = 65535;

[[noreturn]] void fail_to_decode(const std::string& path) {
  const char* reason = stbi_failure_reason();
  fail("{}: the picture cannot be decoded ({}). Save it again as an ordinary JPEG or PNG.",
       printable(path), printable(reason != nullptr ? reason : "damaged"));
}

template <class Sample, class Load>
Picture decode_with(Load load, const stbi_uc* bytes, int size, const std::string& path) {
  int width = 0;
  int height = 0;
  int channels = 0;
  const std::unique_ptr<Sample, void (*)(void*)> samples(
      load(bytes, size, &width, &height, &channels, 0), stbi_image_free);
  if (!samples) fail_to_decode(path);
  Picture picture({width, height}, static_cast<size_t>(channels),
                  sizeof(Sample) == 1 ? 255 : 65535);
  std::copy_n(samples.get(), picture.samples.size(), picture.samples.begin());
  return picture;
}

void append_to_string(void* text, void* bytes, int size) {
  static_cast<std::string*>(text)->append(static_cast<char*>(bytes), static_cast<size_t>(size));
}

template <class Write>
std::string encode_with(Write write, const Picture& picture, int setting) {
  std::vector<uint8_t> samples(picture.samples.size());
  std::ranges::transform(picture.samples, samples.begin(),
                         [](uint16_t sample) { return static_cast<uint8_t>(sample); });
  std::string file;
  if (write(append_to_string, &file, static_cast<int>(picture.width),
            static_cast<int>(picture.height), static_cast<int>(picture.channels), samples.data(),
            setting) == 0) {
    throw std::bad_alloc();
  }
  return file;
}

}  // namespace

DecodedPicture decode_picture(std::string_view file, const std::string& path) {
  const Container container = read_container(file);
  if (!container.complete) {
    fail("{}: the picture is cut off. Copy or download it again.", printable(path));
  }
  if (!container.size.within_limit()) {
    fail("{}: a picture of {}x{} is past the limit of {} pixels. Make it smaller first.",
         printable(path), container.size.width, container.size.height, format_count(kMostPixels));
  }
  const auto* bytes = reinterpret_cast<const stbi_uc*>(file.data());
  const auto size = static_cast<int>(file.size());
  Picture picture = stbi_is_16_bit_from_memory(bytes, size) != 0
                        ? decode_with<stbi_us>(stbi_load_16_from_memory, bytes, size, path)
                        : decode_with<stbi_uc>(stbi_load_from_memory, bytes, size, path);
  if (container.orientation == 1) return {std::move(picture), false};
  return {upright(picture, container.orientation), true};
}

std::string encode_png(const Picture& picture) {
  return encode_with(stbi_write_png_to_func, picture, 0);
}

std::string encode_jpeg(const Picture& picture) {
  if (std::max(picture.width, picture.height) > kLongestJpegSide) {
    fail("a JPEG cannot be {}x{}. Write a .png instead.", picture.width, picture.height);
  }
  return encode_with(stbi_write_jpg_to_func, with_channels(picture, 3), kJpegQuality);
}

}  // namespace rushlight::cli
