#pragma once

#include "tools/quantize/layers.h"

namespace rush::tools {

// Gives the chosen layers the forms that need no calibration: all of them, but for static int8's
// convolutions and products.
void shrink_weights(Draft& draft, const Chosen& chosen, const QuantizeOptions& options);

}  // namespace rush::tools
