#include "ops/movement.h"

#include <algorithm>
#include <cstring>

#include "base/limits.h"

namespace rush::ops {
namespace {

using kernels::Border;

// Keeps the shuffled sizes from overflowing.
constexpr int64_t kLargestBlock = 4096;

// A result that is only copied into can lie any way; new memory follows `view`.
Layout like(const View& view) { return {memory_order(view.shape, view.strides)}; }

// Splits an axis into [outer, the rest], which any strides allow.
View split_axis(View view, size_t axis, int64_t outer) {
  const auto place = static_cast<ptrdiff_t>(axis);
  view.shape[axis] /= outer;
  view.strides.insert(view.strides.begin() + place, view.strides[axis] * view.shape[axis]);
  view.shape.insert(view.shape.begin() + place, outer);
  return view;
}

struct Margins {
  int64_t begin = 0;
  int64_t end = 0;
};

std::vector<Margins> resolve_pads(const Inputs& inputs) {
  const Dims& shape = inputs.shape(0);
  const Dims pads = inputs.ints(Pad::kPads);
  const Dims axes =
      inputs.has(Pad::kAxes) ? inputs.ints(Pad::kAxes) : row_major_order(shape.size());
  const auto too_large = [](int64_t pad) {
    return pad < -limits::kElements || pad > limits::kElements;
  };
  if (pads.size() != 2 * axes.size() || std::ranges::any_of(pads, too_large)) {
    fail(ErrorKind::kBadInput, "pads {} do not fit shape {}.", to_string(pads), to_string(shape));
  }
  std::vector<Margins> margins(shape.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    margins[resolve_axis(axes[i], shape.size())] = {pads[i], pads[axes.size() + i]};
  }
  return margins;
}

// Fills places [first, end) along an axis of `whole`, of which place `origin` on are the `size`
// real ones. Each run that steps evenly through those is one copy.
struct Extension {
  const View& whole;
  size_t axis;
  int64_t origin;
  int64_t size;
  Border border;

  void fill(StepBuilder& builder, int64_t first, int64_t end) const {
    const auto source = [&](int64_t place) {
      return origin + border_index(place - origin, size, border);
    };
    while (first < end) {
      const int64_t step = source(first + 1) - source(first);
      int64_t count = 1;
      while (first + count < end && source(first + count) == source(first) + count * step) ++count;
      builder.copy(whole.sliced(axis, source(first), count, step),
                   whole.sliced(axis, first, count));
      first += count;
    }
  }
};

[[noreturn]] void fail_index(int64_t index, int64_t size) {
  fail(ErrorKind::kBadInput,
       "index {0} is outside an axis of size {1}. Give indices from -{1} to below {1}.", index,
       size);
}

int64_t checked_index(int64_t index, int64_t size) {
  if (index < -size || index >= size) fail_index(index, size);
  return index < 0 ? index + size : index;
}

template <class Index>
void emit_gather(StepBuilder& builder, size_t axis) {
  const DimSpan shape = builder.shape(0);
  const auto run = [outer = element_count(shape.first(axis)), size = shape[axis],
                    bytes = element_count(shape.subspan(axis + 1)) *
                            static_cast<int64_t>(dtype_size(builder.find(0)->dtype)),
                    count = builder.find(1)->count(), from = builder.dense_input(0),
                    at = builder.dense_input(1),
                    to = builder.output(Layout::row_major(builder.output_type(0).rank())).address](
                       const Frame& frame) {
    const Index* indices = frame.at<Index>(at);
    for (int64_t i = 0; i < count; ++i) checked_index(indices[i], size);
    frame.team().for_ranges(
        outer * count, outer * count * (bytes / 8 + 8), [&](int64_t task, int64_t end, int) {
          for (; task < end; ++task) {
            const int64_t index = indices[task % count];
            const int64_t row = task / count * size + (index < 0 ? index + size : index);
            std::memcpy(frame.at<std::byte>(to) + task * bytes,
                        frame.at<std::byte>(from) + row * bytes, bytes);
          }
        });
  };
  builder.emit({"gather", run});
}

}  // namespace

std::vector<Dims> Concat::infer(const Inputs& inputs) const {
  Dims shape = inputs.shape(0);
  const size_t along = resolve_axis(axis, shape.size());
  for (size_t i = 1; i < inputs.count(); ++i) {
    Dims part = inputs.shape(i);
    const int64_t size = part.size() == shape.size() ? std::exchange(part[along], shape[along]) : 0;
    if (part != shape) {
      fail(ErrorKind::kBadInput, "shapes {} and {} cannot be joined along axis {}.",
           to_string(inputs.shape(0)), to_string(inputs.shape(i)), axis);
    }
    shape[along] += size;
  }
  return {shape};
}

void Concat::plan(StepBuilder& builder) const {
  size_t largest = 0;
  for (size_t i = 1; i < builder.count(); ++i) {
    if (builder.find(i)->count() > builder.find(largest)->count()) largest = i;
  }
  const View output = builder.output(like(builder.input(largest)));
  const size_t along = resolve_axis(axis, output.rank());
  int64_t first = 0;
  for (size_t i = 0; i < builder.count(); ++i) {
    const int64_t size = builder.shape(i)[along];
    builder.copy(builder.input(i), output.sliced(along, first, size));
    first += size;
  }
}

DType Pad::result_dtype(std::span<const DType> inputs) const {
  return inputs.size() > kFill ? common_dtype({{inputs[0], inputs[kFill]}}) : inputs[0];
}

std::vector<Dims> Pad::infer(const Inputs& inputs) const {
  if (inputs.has(kFill) && inputs.find(kFill)->count() != 1) {
    fail(ErrorKind::kDamaged, "its filling value has shape {}.", to_string(inputs.shape(kFill)));
  }
  Dims shape = inputs.shape(0);
  const std::vector<Margins> margins = resolve_pads(inputs);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [begin, end] = margins[axis];
    const int64_t kept = shape[axis] + std::min<int64_t>(begin, 0) + std::min<int64_t>(end, 0);
    shape[axis] += begin + end;
    if (shape[axis] < 0 || (kept <= 0 && shape[axis] > 0 && border != Border::kZero)) {
      fail(ErrorKind::kBadInput, "shape {} is too small for pads {}.", to_string(inputs.shape(0)),
           to_string(inputs.ints(kPads)));
    }
    // Engines disagree on whether the cropping or the reflection comes first.
    if (border == Border::kReflect && std::min(begin, end) < 0 && std::max(begin, end) >= kept) {
      fail(ErrorKind::kUnsupported,
           "pads {} reflect a part that they also crop. Pad and crop in two steps.",
           to_string(inputs.ints(kPads)));
    }
  }
  return {shape};
}

void Pad::plan(StepBuilder& builder) const {
  const std::vector<Margins> margins = resolve_pads(builder);
  View input = builder.input(0);
  const View output = builder.output(like(input));
  const auto origin = [&](size_t axis) {
    return std::clamp<int64_t>(margins[axis].begin, 0, output.shape[axis]);
  };
  View filled = output;
  for (size_t axis = 0; axis < input.rank(); ++axis) {
    const int64_t room = output.shape[axis] - origin(axis);
    const int64_t kept = room - std::clamp<int64_t>(margins[axis].end, 0, room);
    input = input.sliced(axis, origin(axis) - margins[axis].begin, kept);
    filled = filled.sliced(axis, origin(axis), kept);
  }
  builder.copy(input, filled);

  const View filler =
      builder.has(kFill) ? builder.input(kFill) : builder.constant(Tensor::zeros(input.dtype, {}));
  // Each axis extends what the earlier ones made, so the corners come out right.
  for (size_t axis = 0; axis < input.rank(); ++axis) {
    filled.address = output.address;
    filled.shape[axis] = output.shape[axis];
    for (size_t later = axis + 1; later < input.rank(); ++later) {
      filled = filled.sliced(later, origin(later), input.shape[later]);
    }
    const int64_t size = input.shape[axis];
    for (const auto [first, end] :
         {Margins{0, origin(axis)}, Margins{origin(axis) + size, output.shape[axis]}}) {
      if (border != Border::kZero) {
        Extension{filled, axis, origin(axis), size, border}.fill(builder, first, end);
        continue;
      }
      const View margin = filled.sliced(axis, first, end - first);
      builder.copy({{margin.dtype, margin.shape}, Dims(margin.rank(), 0), filler.address}, margin);
    }
  }
}

DType Gather::result_dtype(std::span<const DType> inputs) const {
  if (inputs[1] != DType::kInt64 && inputs[1] != DType::kInt32) {
    fail(ErrorKind::kDamaged, "its indices are {}, but must be int32 or int64.",
         dtype_name(inputs[1]));
  }
  return inputs[0];
}

std::vector<Dims> Gather::infer(const Inputs& inputs) const {
  Dims shape = inputs.shape(0);
  const auto along = static_cast<ptrdiff_t>(resolve_axis(axis, shape.size()));
  shape.insert(shape.erase(shape.begin() + along), inputs.shape(1).begin(), inputs.shape(1).end());
  return {shape};
}

void Gather::plan(StepBuilder& builder) const {
  const size_t along = resolve_axis(axis, builder.shape(0).size());
  if (builder.known(1) != nullptr && builder.find(1)->count() == 1) {
    const int64_t index = checked_index(builder.ints(1)[0], builder.shape(0)[along]);
    const View slice = builder.input(0).sliced(along, index, 1);
    if (std::optional<View> view = slice.reshaped(builder.output_type(0).shape)) {
      return builder.alias(0, std::move(*view));
    }
  }
  builder.find(1)->dtype == DType::kInt64 ? emit_gather<int64_t>(builder, along)
                                          : emit_gather<int32_t>(builder, along);
}

std::vector<Dims> Tile::infer(const Inputs& inputs) const {
  Dims shape = inputs.shape(0);
  const Dims repeats = inputs.ints(1);
  if (repeats.size() != shape.size()) {
    fail(ErrorKind::kBadInput, "repeats {} do not fit shape {}.", to_string(repeats),
         to_string(shape));
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    check_shape({{shape[axis], repeats[axis]}});
    shape[axis] *= repeats[axis];
  }
  return {shape};
}

void Tile::plan(StepBuilder& builder) const {
  const Dims repeats = builder.ints(1);
  View input = builder.input(0);
  View output = builder.output(like(input));
  for (size_t axis = repeats.size(); axis-- > 0;) {
    input = split_axis(input, axis, 1);
    output = split_axis(output, axis, repeats[axis]);
  }
  builder.copy(input.broadcast_to(output.shape), output);
}

std::vector<Dims> PixelShuffle::infer(const Inputs& inputs) const {
  const Dims& shape = inputs.shape(0);
  const bool to_space = direction == Direction::kToSpace;
  if (shape.size() != 4 || block < 1 || block > kLargestBlock ||
      (to_space ? shape[1] % (block * block) : shape[2] % block + shape[3] % block) != 0) {
    fail(ErrorKind::kBadInput, "shape {} does not divide into blocks of {}.", to_string(shape),
         block);
  }
  if (to_space)
    return {Dims{shape[0], shape[1] / (block * block), shape[2] * block, shape[3] * block}};
  return {Dims{shape[0], shape[1] * block * block, shape[2] / block, shape[3] / block}};
}

void PixelShuffle::plan(StepBuilder& builder) const {
  const View input = builder.input(0);
  const View output = builder.output(like(input));
  const bool to_space = direction == Direction::kToSpace;
  View deep = to_space ? input : output;
  View wide = to_space ? output : input;
  // Both become [batch, channel, row, row in block, column, column in block].
  wide = split_axis(split_axis(wide, 3, deep.shape[3]), 2, deep.shape[2]);
  if (order == Order::kChannelThenBlock) {
    deep =
        split_axis(split_axis(deep, 1, wide.shape[1]), 2, block).transposed({{0, 1, 4, 2, 5, 3}});
  } else {
    deep = split_axis(split_axis(deep, 1, block), 2, block).transposed({{0, 3, 4, 1, 5, 2}});
  }
  builder.copy(to_space ? deep : wide, to_space ? wide : deep);
}

}  // namespace rush::ops
