#include "ops/require.h"

#include <cstring>

namespace rush::ops {

void Require::plan(StepBuilder& builder) const {
  const auto run = [complaint = message, flags = builder.dense_input(1),
                    count = builder.find(1)->bytes()](const Frame& frame) {
    if (count > 0 && std::memchr(frame.at<std::byte>(flags), 0, count) != nullptr)
      fail(ErrorKind::kBadInput, "{}", complaint);
  };
  builder.emit({"require", run});
  builder.alias(0, builder.input(0));
}

}  // namespace rush::ops
