#include "formats/torch/archive.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/releasable.h"

namespace rush::torch {
namespace {

// Of a deflated entry that is not a tensor's elements.
constexpr uint64_t kLargestInflated = uint64_t{1} << 30U;

bool is_archivers_own(std::string_view name) {
  const std::string_view last = name.substr(name.rfind('/') + 1);
  return last.empty() || last == ".DS_Store" || last.starts_with("._") ||
         name.starts_with("__MACOSX/");
}

struct NamedEntry {
  std::string name;
  zip::Entry entry;
};

std::vector<NamedEntry> files_of(const zip::Reader& reader) {
  std::vector<NamedEntry> files;
  for (zip::Entry entry : reader.entries()) {
    std::string name(entry.name);
    std::ranges::replace(name, '\\', '/');
    // PyTorch can be told to compute no checksums.
    if (entry.crc == 0U) entry.crc.reset();
    if (!is_archivers_own(name)) files.push_back({std::move(name), entry});
  }
  return files;
}

size_t common_folder_length(const std::vector<NamedEntry>& files) {
  if (files.empty()) return 0;
  std::string_view common = files.front().name;
  for (const NamedEntry& file : files)
    common = {common.begin(), std::ranges::mismatch(common, file.name).in1};
  return common.rfind('/') + 1;
}

zip::Content unpack_within_limit(const zip::Entry& entry, Bytes packed) {
  if (entry.size > std::max(kLargestInflated, entry.packed_size)) {
    fail(ErrorKind::kLimit,
         "it unpacks to more than the limit of 1 GB. Load the file as PyTorch wrote it.");
  }
  return zip::unpack(entry, packed);
}

void reverse_each_element(const Tensor& elements) {
  const size_t size = dtype_size(elements.dtype);
  std::byte* const end = elements.data() + elements.bytes();
  for (std::byte* next = elements.data(); next != end; next += size)
    std::reverse(next, next + size);
}

}  // namespace

Archive::Archive(Bytes bytes, const MappedFile* file) : reader_(bytes), file_(file) {
  const std::vector<NamedEntry> files = files_of(reader_);
  const size_t folder = common_folder_length(files);
  for (const auto& [name, entry] : files) {
    const auto [place, is_new] = entries_.insert_or_assign(name.substr(folder), entry);
    if (is_new) names_.emplace_back(place->first);
  }
  if (!has("byteorder")) return;
  const std::string order = read_text("byteorder");
  big_endian_ = order == "big";
  if (!big_endian_ && order != "little") {
    fail(ErrorKind::kDamaged, "the archive's byte order is {}. Copy or download it again.",
         quote(order));
  }
}

bool Archive::has(std::string_view name) const { return entries_.contains(name); }

bool Archive::has_folder(std::string_view folder) const {
  const auto first = entries_.lower_bound(folder);
  return first != entries_.end() && first->first.starts_with(folder);
}

const zip::Entry& Archive::entry(std::string_view name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) {
    fail(ErrorKind::kDamaged, "the archive lacks its entry {}. Load the file as PyTorch wrote it.",
         quote(name));
  }
  return found->second;
}

uint64_t Archive::size_of(std::string_view name) const { return entry(name).size; }

zip::Content Archive::read(std::string_view name) const {
  const zip::Entry& found = entry(name);
  return at_place(printable(name),
                  [&] { return unpack_within_limit(found, reader_.packed(found)); });
}

std::string Archive::read_text(std::string_view name) const {
  const zip::Content content = read(name);
  return {reinterpret_cast<const char*>(content.bytes.data()), content.bytes.size()};
}

Tensor Archive::read_elements(std::string_view name, DType dtype) const {
  const zip::Entry& found = entry(name);
  const zip::Content content =
      at_place(printable(name), [&] { return reader_.read_copy(found, file_); });
  const auto count = static_cast<int64_t>(content.bytes.size() / dtype_size(dtype));
  Tensor elements{{dtype, {count}}, {1}, make_releasable(content.memory)};
  check_shape(elements.shape);
  if (big_endian_ != (std::endian::native == std::endian::big)) reverse_each_element(elements);
  return elements;
}

std::function<zip::Content()> Archive::read_later(std::string_view name) const {
  zip::Entry kept = entry(name);
  const Bytes packed = at_place(printable(name), [&] { return reader_.packed(kept); });
  kept.name = {};
  return [kept, copy = std::vector(packed.begin(), packed.end())] {
    return unpack_within_limit(kept, copy);
  };
}

}  // namespace rush::torch
