#pragma once

#include "tools/quantize/calibration.h"

namespace rush::tools {

// Puts QuantizeLinear and DequantizeLinear around the chosen convolutions and products, and what
// joins them. `draft` is a copy of the one that the others describe.
void quantize_statically(Draft& draft, const Wiring& wiring, const Chosen& chosen,
                         const Calibration& calibration, bool reduce_range);

}  // namespace rush::tools
