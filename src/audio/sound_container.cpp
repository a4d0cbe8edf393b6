#include "audio/sound_container.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/signatures.h"

namespace rush::audio {
namespace {

constexpr auto kOtherSounds = std::to_array<Signature>({{0, "OggS", "an Ogg"},
                                                        {4, "ftyp", "an MP4 or M4A"},
                                                        {0, "\x1a\x45\xdf\xa3", "a WebM"},
                                                        {0, "\xff\xf1", "an AAC"},
                                                        {0, "\xff\xf9", "an AAC"},
                                                        {0, "#!AMR", "an AMR"},
                                                        {0, "caff", "a CAF"},
                                                        {0, "FORM", "an AIFF"}});

// PCM, Microsoft's ADPCM, floats, A-law, mu-law, IMA's ADPCM, and "extensible".
constexpr auto kWavEncodings = std::to_array<uint32_t>({1, 2, 3, 6, 7, 0x11, 0xfffe});

[[noreturn]] void fail_for_cut_sound() {
  fail(ErrorKind::kDamaged, "the sound is cut off. Copy or download it again.");
}

// 0 past the end.
uint32_t number_at(std::string_view bytes, size_t offset, size_t size, bool big_endian,
                   unsigned bits = 8) {
  uint32_t value = 0;
  for (size_t i = 0; i < size && offset + size <= bytes.size(); ++i)
    value =
        value << bits | static_cast<unsigned char>(bytes[offset + (big_endian ? i : size - 1 - i)]);
  return value;
}

std::string_view without_id3(std::string_view file) {
  constexpr size_t kHeader = 10;
  while (file.starts_with("ID3")) {
    const bool has_footer = (number_at(file, 5, 1, true) & 0x10U) != 0;
    const size_t size = number_at(file, 6, 4, true, 7) + (has_footer ? 2 : 1) * kHeader;
    file.remove_prefix(std::min(size, file.size()));
    file.remove_prefix(std::min(file.find_first_not_of('\0'), file.size()));
  }
  return file;
}

void read_wav(SoundContainer& container) {
  // Writers to a pipe cannot go back, and leave sizes from about here on.
  constexpr uint32_t kUnknownSize = 0x7fff0000;
  const std::string_view file = container.stream;
  const bool big_endian = file.starts_with("RIFX");
  for (uint64_t at = 12; at + 8 <= file.size();) {
    const std::string_view name = file.substr(at, 4);
    const uint32_t size = number_at(file, at + 4, 4, big_endian);
    const uint64_t left = file.size() - at - 8;
    if (const uint32_t encoding = number_at(file, at + 8, 2, big_endian);
        name == "fmt " && left >= 2 && std::ranges::count(kWavEncodings, encoding) == 0) {
      fail(ErrorKind::kUnsupported,
           "this WAV has encoding {:#06x}, which is not supported. Save it as 16-bit PCM.",
           encoding);
    }
    if (name == "data" && (size <= left || size >= kUnknownSize)) {
      // A sound that is really empty has nothing after it, or another chunk.
      const bool is_followed =
          left >= 8 && (file.substr(at + 8, 4) == "LIST" || file.substr(at + 8, 3) == "id3");
      if (size == 0 && !is_followed) container.unset_size = at + 4;
      return;
    }
    at += uint64_t{8} + size + size % 2;
  }
  fail_for_cut_sound();
}

// RF64 and Wave64 state the file's size in 64 bits.
void check_long_wav(std::string_view file) {
  const bool is_rf64 = file.starts_with("RF64");
  const uint32_t encoding = is_rf64 ? 1 : number_at(file, 64, 2, false);
  // The decoder would miscount its samples.
  if (encoding == 2 || encoding == 0x11)
    fail(ErrorKind::kUnsupported, "ADPCM in a Wave64 file is not supported. Save it as a WAV.");
  const size_t at = is_rf64 ? 20 : 16;
  const uint64_t size =
      uint64_t{number_at(file, at + 4, 4, false)} << 32U | number_at(file, at, 4, false);
  const bool is_unknown = size >> 62U != 0;
  if (!is_unknown && size > file.size()) fail_for_cut_sound();
}

// Of Layer III; 0 for anything else.
size_t frame_size(uint32_t header) {
  constexpr std::array kKilobits{0,   32,  40,  48,  56,  64,  80,  96,
                                 112, 128, 160, 192, 224, 256, 320, 0};
  constexpr std::array kLowKilobits{0,  8,  16, 24,  32,  40,  48,  56,
                                    64, 80, 96, 112, 128, 144, 160, 0};
  constexpr std::array kRates{44100, 48000, 32000, 0};
  const uint32_t version = header >> 19U & 3U;
  const int rate = kRates.at(header >> 10U & 3U) / (version == 3 ? 1 : version == 2 ? 2 : 4);
  const int kilobits = (version == 3 ? kKilobits : kLowKilobits).at(header >> 12U & 15U);
  if (header >> 21U != 0x7ff || (header >> 17U & 3U) != 1 || rate == 0 || kilobits == 0) return 0;
  return (version == 3 ? 144'000 : 72'000) * kilobits / rate + (header >> 9U & 1U);
}

// The decoder drops a last frame that anything but the file's end follows.
std::string_view without_trailing_tags(std::string_view stream) {
  size_t end = 0;
  while (const size_t size = frame_size(number_at(stream, end, 4, true))) end += size;
  const std::string_view rest = stream.substr(std::min(end, stream.size()));
  const bool is_tag =
      rest.starts_with("TAG") || rest.starts_with("APETAGEX") || rest.starts_with("ID3");
  return is_tag || rest.find('\xff') == std::string_view::npos ? stream.substr(0, end) : stream;
}

// An encoder's first frame may hold, in the place of sound, a count of the frames and of the
// samples that it has added at each end.
void read_mp3(SoundContainer& container) {
  constexpr int64_t kDecoderDelay = 529;
  const std::string_view file = container.stream;
  const uint32_t header = number_at(file, 0, 4, true);
  const bool is_mpeg1 = (header >> 19U & 3U) == 3;
  const bool is_mono = (header >> 6U & 3U) == 3;
  size_t at = is_mpeg1 ? (is_mono ? 21 : 36) : (is_mono ? 13 : 21);
  if (file.size() < at + 12 || (file.substr(at, 4) != "Xing" && file.substr(at, 4) != "Info"))
    return;
  const uint32_t fields = number_at(file, at + 4, 4, true);
  const int64_t frame = is_mpeg1 ? 1152 : 576;
  const int64_t frames = (fields & 1U) != 0 ? number_at(file, at + 8, 4, true) : 0;
  at += 8;
  for (unsigned bit = 0; const size_t size : {4, 4, 100, 4}) at += (fields >> bit++ & 1U) * size;
  const uint32_t added = number_at(file, at, 1, true) != 0 ? number_at(file, at + 21, 3, true) : 0;
  container.delay = frame + kDecoderDelay + (added >> 12U);
  const int64_t padding = std::max<int64_t>(added & 0xfffU, kDecoderDelay);
  if (frames > 0)
    container.length = std::max<int64_t>(frames * frame - (added >> 12U) - padding, 0);
}

}  // namespace

SoundContainer read_sound_container(std::string_view file) {
  SoundContainer container{SoundFormat::kWav, without_id3(file)};
  const std::string_view stream = container.stream;
  const uint32_t header = number_at(stream, 0, 2, true);
  const bool is_wave = stream.size() >= 12 && stream.substr(8, 4) == "WAVE";
  if (stream.starts_with("fLaC")) {
    container.format = SoundFormat::kFlac;
  } else if (header >> 5U == 0x7ff && (header & 6U) != 0 && header != 0xfffe) {
    container.format = SoundFormat::kMp3;
    container.stream = without_trailing_tags(stream);
    read_mp3(container);
  } else if (is_wave || stream.starts_with("riff")) {
    stream.starts_with("RIF") ? read_wav(container) : check_long_wav(stream);
  } else if (stream.size() < file.size() && stream.size() < 4) {
    fail_for_cut_sound();
  } else {
    fail_for_other_file(stream, kOtherSounds, "file", "WAV, FLAC or MP3");
  }
  return container;
}

}  // namespace rush::audio
