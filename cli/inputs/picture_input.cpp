#include "inputs/picture_input.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "common/failure.h"
#include "common/text.h"
#include "inputs/annotation.h"
#include "picture/layout.h"
#include "picture/pixels.h"
#include "picture/resize.h"

namespace rushlight::cli {
namespace {

using Account = std::vector<std::string>;

struct Target {
  std::vector<int64_t> shape;  // only the height and width may be free
  Layout layout;

  size_t channels() const { return static_cast<size_t>(shape[layout.channels]); }
  Size size() const { return {shape[layout.width], shape[layout.height]}; }
};

Target find_target(const Signature& input) {
  std::vector<int64_t> shape = input.has_shape ? input.shape : std::vector<int64_t>(4, -1);
  const size_t rank = shape.size();
  std::optional<Layout> layout = Layout::of(shape);
  if (!layout && rank >= 3 && shape[rank - 3] < 0) {
    // In [?,28,28] the free axis counts grey pictures; in [?,?,?,?] there is another for that.
    shape[rank - 3] = rank == 3 ? 1 : 3;
    layout = Layout::channels_first(rank);
  }
  const bool known_type =
      input.dtype == RUSH_FLOAT32 || input.dtype == RUSH_FLOAT64 || input.dtype == RUSH_UINT8;
  if (!layout || !known_type || std::ranges::count(shape, 0) > 0) {
    fail(
        "input {} is {}, which no picture fits. A picture needs float32, float64 or uint8, with 1, "
        "3 or 4 channels before or after the height and width. Give this input as a .npy file.",
        quote(input.name), format_type(input));
  }
  for (size_t axis = 0; axis + 3 < rank; ++axis) shape[axis] = std::max<int64_t>(shape[axis], 1);
  return {std::move(shape), *layout};
}

// Where only one side is free, it keeps the picture's proportions.
Size choose_size(Size own, Size declared) {
  const auto scaled = [](int64_t side, int64_t to, int64_t from) {
    return std::max<int64_t>(1, (side * std::min(to, kMostPixels) + from / 2) / from);
  };
  if (declared.width < 0 && declared.height < 0) return own;
  if (declared.width < 0) declared.width = scaled(own.width, declared.height, own.height);
  if (declared.height < 0) declared.height = scaled(own.height, declared.width, own.width);
  return declared;
}

std::string_view channel_names(size_t channels) {
  constexpr std::array kNames = {"grey", "grey with alpha", "RGB", "RGBA"};
  return kNames.at(channels - 1);
}

Picture fit_channels(Picture picture, size_t channels, Account& account) {
  if (channels < 4 && has_transparency(picture)) account.emplace_back("laid on white");
  if (channels != picture.channels)
    account.push_back(fmt::format("made {}", channel_names(channels)));
  return with_channels(std::move(picture), channels);
}

Picture fit_size(Picture picture, Size size, const PictureOptions& options, Account& account) {
  if (!size.within_limit()) {
    fail("a picture of {}x{} is past the limit of {} pixels. Give the input as a .npy file.",
         size.width, size.height, format_count(kMostPixels));
  }
  const Size whole = options.crop ? size_before_crop(picture.size(), size, *options.crop) : size;
  if (whole != picture.size()) {
    const bool distorted =
        !options.crop && picture.width * size.height != picture.height * size.width;
    account.push_back(fmt::format("{} to {}x{} ({})", distorted ? "stretched" : "resized",
                                  whole.width, whole.height,
                                  options.filter == Filter::kBicubic ? "bicubic" : "bilinear"));
  }
  if (whole != size) account.push_back(fmt::format("cropped to {}x{}", size.width, size.height));
  return resize(std::move(picture), whole, size, options.filter);
}

// How one of the model's channels comes from the picture.
struct ChannelRule {
  size_t source;
  double scale;
  double offset;
};

// Alpha is left alone unless it has a number of its own.
double number_for(size_t channel, size_t channels, const std::vector<double>& numbers,
                  double neutral) {
  if (numbers.size() > channels) {
    fail(
        "{} numbers were given to normalise with, but the model takes {}. Give --mean and --std "
        "one number each{}.",
        numbers.size(), format_count(channels, "channel"),
        channels > 1 ? ", or one for each channel" : "");
  }
  if (numbers.size() == 1 && channel < 3) return numbers[0];
  return channel < numbers.size() ? numbers[channel] : neutral;
}

std::string format_numbers(const std::vector<double>& numbers) {
  Account texts;
  for (const double number : numbers) texts.push_back(fmt::format("{}", number));
  return join(texts, ",");
}

std::vector<ChannelRule> channel_rules(const Picture& picture, const Signature& input,
                                       const PictureOptions& options, Account& account) {
  const bool bytes = input.dtype == RUSH_UINT8;
  if (bytes && options.changes_values()) {
    fail(
        "input {} is uint8, so it takes the pixels as they are. Leave out --normalize, --mean, "
        "--std and --input-range.",
        quote(input.name));
  }
  const Range range = options.range.value_or(Range{0, bytes ? 255.0 : 1.0});
  const bool swapped = options.bgr && picture.channels >= 3;
  if (swapped) account.emplace_back("ordered BGR");
  account.push_back(fmt::format("values {}..{}", range.low, range.high));
  if (!options.mean.empty()) account.push_back("minus " + format_numbers(options.mean));
  if (!options.deviation.empty()) account.push_back("over " + format_numbers(options.deviation));
  if (!options.range && std::ranges::any_of(options.mean, [](double mean) { return mean > 1; })) {
    warn(
        "--mean is above 1, but the picture's values are 0..1. If it is meant for 0..255, add "
        "--input-range 0..255.");
  }

  std::vector<ChannelRule> rules;
  for (size_t channel = 0; channel < picture.channels; ++channel) {
    const double mean = number_for(channel, picture.channels, options.mean, 0);
    const double deviation = number_for(channel, picture.channels, options.deviation, 1);
    rules.push_back({swapped && channel < 3 ? 2 - channel : channel,
                     range.span() / picture.white / deviation, (range.low - mean) / deviation});
  }
  return rules;
}

template <class T>
void fill(std::span<T> elements, const Picture& picture, std::span<const ChannelRule> rules,
          bool channels_last) {
  constexpr double kRounding = std::is_integral_v<T> ? 0.5 : 0;
  const size_t pixels = picture.pixel_count();
  const size_t pixel_stride = channels_last ? rules.size() : 1;
  const size_t channel_stride = channels_last ? 1 : pixels;
  for (size_t channel = 0; channel < rules.size(); ++channel) {
    const ChannelRule& rule = rules[channel];
    for (size_t pixel = 0; pixel < pixels; ++pixel) {
      const double sample = picture.samples[pixel * picture.channels + rule.source];
      elements[channel * channel_stride + pixel * pixel_stride] =
          static_cast<T>(sample * rule.scale + rule.offset + kRounding);
    }
  }
  // A model with a fixed batch gets the picture in every place.
  const size_t one = picture.samples.size();
  for (size_t index = one; index < elements.size(); ++index)
    elements[index] = elements[index - one];
}

}  // namespace

Signature as_picture(Signature input, bool sized) {
  if (const auto layout = Layout::of(input.shape); layout && input.traced && sized)
    input.shape[layout->width] = input.shape[layout->height] = -1;
  if (input.dtype == RUSH_DTYPE_UNKNOWN && !input.has_shape) {
    input.has_shape = true;
    input.shape = {-1, 3, -1, -1};
    if (annotation_of(input).kind == Annotation::kList) input.shape = {3, -1, -1};
    input.dim_names.resize(input.shape.size());
  }
  if (input.dtype == RUSH_DTYPE_UNKNOWN) input.dtype = RUSH_FLOAT32;
  return input;
}

void check_size_is_free(Size wanted, Size declared, const Signature& input) {
  if ((declared.width >= 0 && declared.width != wanted.width) ||
      (declared.height >= 0 && declared.height != wanted.height)) {
    fail(
        "--size asks for a width of {} and a height of {}, but input {} is fixed at {}. Leave "
        "--size out, or export the model with dynamic sizes.",
        wanted.width, wanted.height, quote(input.name), format_shape(input));
  }
}

FittedPicture fit_picture(DecodedPicture decoded, const Signature& declared,
                          const PictureOptions& options) {
  const Signature input = as_picture(declared, options.size.has_value());
  Target target = find_target(input);
  Picture picture = std::move(decoded.picture);
  Account account = {fmt::format("{}x{} {}{}", picture.width, picture.height,
                                 picture.white > 255 ? "16-bit " : "",
                                 channel_names(picture.channels))};
  if (decoded.turned) account.emplace_back("turned upright as its EXIF data asks");

  if (options.size) check_size_is_free(*options.size, target.size(), input);
  const Size size = options.size.value_or(choose_size(picture.size(), target.size()));
  picture = fit_channels(std::move(picture), target.channels(), account);
  picture = fit_size(std::move(picture), size, options, account);
  const std::vector<ChannelRule> rules = channel_rules(picture, input, options, account);

  target.shape[target.layout.width] = size.width;
  target.shape[target.layout.height] = size.height;
  const Value tensor = Value::zeros(input.dtype, target.shape);
  const bool channels_last = target.layout.is_channels_last();
  if (input.dtype == RUSH_UINT8) {
    fill(tensor.elements<uint8_t>(), picture, rules, channels_last);
  } else if (input.dtype == RUSH_FLOAT64) {
    fill(tensor.elements<double>(), picture, rules, channels_last);
  } else {
    fill(tensor.elements<float>(), picture, rules, channels_last);
  }
  if (const size_t copies = tensor.element_count() / picture.samples.size(); copies > 1) {
    account.push_back(fmt::format("repeated {} times", copies));
  }
  return {tensor, channels_last, join(account)};
}

}  // namespace rushlight::cli
