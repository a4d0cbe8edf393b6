#include "audio/sound_container.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/raw_bytes.h"
#include "base/shape.h"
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

constexpr uint32_t kMicrosoftAdpcm = 2;
constexpr uint32_t kImaAdpcm = 0x11;
// With PCM, floats, A-law and mu-law.
constexpr auto kWavEncodings = std::to_array<uint32_t>({1, kMicrosoftAdpcm, 3, 6, 7, kImaAdpcm});

[[noreturn]] void fail_for_cut_sound() {
  fail(ErrorKind::kDamaged, "the sound is cut off. Copy or download it again.");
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

struct WavChunks {
  std::string_view format;
  std::string_view samples;
};

// Wave64 has longer names, sizes that count a chunk's own header, and a wider alignment. RF64 has
// the samples' size in a chunk of its own.
WavChunks find_wav_chunks(std::string_view file) {
  const bool big_endian = file.starts_with("RIFX");
  const bool is_wave64 = file.starts_with("riff");
  const auto long_at = [&](size_t at) {
    return uint64_t{number_at(file, at + 4, 4, false)} << 32U | number_at(file, at, 4, false);
  };
  const size_t header = is_wave64 ? 24 : 8;
  WavChunks chunks;
  for (size_t at = is_wave64 ? 40 : 12; at + header <= file.size();) {
    const std::string_view name = file.substr(at, 4);
    const std::string_view rest = file.substr(at + header);
    uint64_t size = is_wave64 ? long_at(at + 16) - header : number_at(file, at + 4, 4, big_endian);
    if (name == "data") {
      const bool is_long = is_wave64 || file.starts_with("RF64");
      if (is_long && !is_wave64) size = long_at(28);
      // A recorder that was stopped leaves 0, and one that writes to a pipe about the largest
      // number.
      const bool is_empty = size == 0 && (rest.starts_with("LIST") || rest.starts_with("id3"));
      if ((size == 0 && !is_empty) ||
          (size > rest.size() && size >= (is_long ? uint64_t{1} << 62U : 0x7fff0000)))
        size = rest.size();
    }
    if (size > rest.size()) break;
    (name == "fmt " ? chunks.format : chunks.samples) = rest.substr(0, static_cast<size_t>(size));
    if (name == "data") return chunks;
    at += header + static_cast<size_t>(round_up(static_cast<int64_t>(size), is_wave64 ? 8 : 2));
  }
  fail_for_cut_sound();
}

// The decoder would use a wrong number as an index.
bool has_known_predictors(std::string_view samples, size_t block, size_t channels) {
  for (size_t at = 0; at < samples.size(); at += block) {
    for (const char predictor : samples.substr(at, channels)) {
      if (static_cast<unsigned char>(predictor) >= 7) return false;
    }
  }
  return true;
}

void read_wav(SoundContainer& container) {
  constexpr uint32_t kExtensible = 0xfffe;
  constexpr uint32_t kMostChannels = 64;
  const bool big_endian = container.stream.starts_with("RIFX");
  const WavChunks chunks = find_wav_chunks(container.stream);
  const auto field = [&](size_t at) { return number_at(chunks.format, at, 2, big_endian); };
  const uint32_t encoding = field(field(0) == kExtensible ? 24 : 0);
  const uint32_t channels = field(2);
  const uint32_t block = field(12);
  if (chunks.format.size() >= 16 && std::ranges::count(kWavEncodings, encoding) == 0) {
    fail(ErrorKind::kUnsupported,
         "this WAV has encoding {:#06x}, which is not supported. Save it as 16-bit PCM.", encoding);
  }
  const bool has_blocks = encoding == kMicrosoftAdpcm || encoding == kImaAdpcm;
  if (chunks.format.size() < 16 || channels < 1 || channels > kMostChannels ||
      block < channels * (has_blocks ? 8 : 1) ||
      (encoding == kMicrosoftAdpcm && !has_known_predictors(chunks.samples, block, channels))) {
    fail(ErrorKind::kDamaged, "the WAV is damaged, or has over {} channels. Copy it again.",
         kMostChannels);
  }
  std::string& header = container.header = big_endian ? "RIFX" : "RIFF";
  const auto append_size = [&](uint64_t size) {
    append_number(header, std::min<uint64_t>(size, UINT32_MAX), 4, big_endian);
  };
  append_size(uint64_t{36} + chunks.samples.size());
  header += "WAVEfmt ";
  append_size(16);
  append_number(header, encoding, 2, big_endian);
  header.append(chunks.format.substr(2, 14)) += "data";
  append_size(chunks.samples.size());
  container.stream = chunks.samples;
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

void append_number(std::string& bytes, uint64_t number, size_t size, bool big_endian) {
  for (size_t i = 0; i < size; ++i)
    bytes += static_cast<char>(number >> (8 * (big_endian ? size - 1 - i : i)));
}

SoundContainer read_sound_container(std::string_view file) {
  SoundContainer container{SoundFormat::kWav, {}, without_id3(file)};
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
    read_wav(container);
  } else if (stream.size() < file.size() && stream.size() < 4) {
    fail_for_cut_sound();
  } else {
    fail_for_other_file(stream, kOtherSounds, "file", "WAV, FLAC or MP3");
  }
  return container;
}

}  // namespace rush::audio
