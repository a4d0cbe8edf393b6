#include "vision/container.h"

#include <zlib.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace rush::vision {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kExifMark = "Exif\0\0"sv;

// Empty past the end, where number() then reads 0.
std::string_view after(std::string_view bytes, uint64_t offset) {
  return bytes.substr(static_cast<size_t>(std::min<uint64_t>(offset, bytes.size())));
}

uint32_t number(std::string_view bytes, uint64_t offset, size_t size, bool big_endian = true) {
  const std::string_view field = after(bytes, offset);
  if (field.size() < size) return 0;
  uint32_t value = 0;
  for (size_t i = 0; i < size; ++i) {
    value = value << 8U | static_cast<unsigned char>(field[big_endian ? i : size - 1 - i]);
  }
  return value;
}

// Damaged EXIF data is common, and no reason to refuse a picture.
int exif_orientation(std::string_view tiff) {
  constexpr uint32_t kOrientationTag = 0x0112;
  constexpr uint64_t kEntrySize = 12;
  if (tiff.starts_with(kExifMark)) tiff.remove_prefix(kExifMark.size());
  const bool big_endian = tiff.starts_with("MM");
  const std::string_view directory = after(tiff, number(tiff, 4, 4, big_endian));
  for (uint32_t index = 0; index < number(directory, 0, 2, big_endian); ++index) {
    const std::string_view entry = after(directory, 2 + index * kEntrySize);
    if (number(entry, 0, 2, big_endian) != kOrientationTag) continue;
    const bool is_long = number(entry, 2, 2, big_endian) == 4;
    const uint32_t orientation = number(entry, 8, is_long ? 4 : 2, big_endian);
    if (orientation >= 1 && orientation <= 8) return static_cast<int>(orientation);
  }
  return 1;
}

Container read_jpeg(std::string_view file) {
  constexpr uint32_t kPadding = 0xffff;
  constexpr uint32_t kExifSegment = 0xffe1;
  constexpr uint32_t kBaselineFrame = 0xffc0;
  constexpr uint32_t kProgressiveFrame = 0xffc2;
  constexpr uint32_t kStartOfScan = 0xffda;
  Container container;
  for (std::string_view rest = after(file, 2); !rest.empty();) {
    const uint32_t marker = number(rest, 0, 2);
    if (marker == kStartOfScan) {
      container.complete = rest.find("\xff\xd9") != std::string_view::npos;
      break;
    }
    if (marker == kPadding || rest.front() != '\xff') {
      rest.remove_prefix(1);
      continue;
    }
    const uint32_t size = number(rest, 2, 2);
    const std::string_view content = after(after(rest, 2).substr(0, size), 2);
    if (marker == kExifSegment && content.starts_with(kExifMark)) {
      container.orientation = exif_orientation(content);
    } else if (marker >= kBaselineFrame && marker <= kProgressiveFrame) {
      container.size = {number(content, 3, 2), number(content, 1, 2)};
    }
    rest = after(rest, 2 + size);
  }
  return container;
}

Container read_png(std::string_view file) {
  constexpr uint64_t kFraming = 12;  // a chunk's size, type and checksum
  Container container;
  for (std::string_view rest = after(file, 8); rest.size() >= 8 && !container.complete;) {
    const uint32_t size = number(rest, 0, 4);
    const std::string_view type = rest.substr(4, 4);
    if (type == "IHDR") container.size = {number(rest, 8, 4), number(rest, 12, 4)};
    if (type == "eXIf") container.orientation = exif_orientation(rest.substr(8, size));
    container.complete = type == "IEND";
    // The decoder reads no checksums. A capital begins the name of a chunk that the pixels need.
    if (type[0] <= 'Z' && !container.complete && rest.size() >= kFraming + size) {
      const auto* bytes = reinterpret_cast<const Bytef*>(type.data());
      if (crc32_z(0, bytes, type.size() + size) != number(rest, uint64_t{8} + size, 4))
        container.is_intact = false;
    }
    rest = after(rest, kFraming + size);
  }
  return container;
}

}  // namespace

Container read_container(std::string_view file) {
  return is_jpeg(file) ? read_jpeg(file) : read_png(file);
}

}  // namespace rush::vision
