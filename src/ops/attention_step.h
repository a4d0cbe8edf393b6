#pragma once

#include <optional>

#include "ops/op.h"

namespace rush::ops {

// As ops::Attention takes them; the views may lie any way.
struct AttentionOperands {
  View queries;
  View keys;
  View values;
  std::optional<View> mask;  // may be bool where it fills
};

// Makes the node's first output. Of `head`, only the options need to be filled in.
void emit_attention(StepBuilder& builder, const AttentionOperands& operands,
                    kernels::AttentionBlock head);

}  // namespace rush::ops
