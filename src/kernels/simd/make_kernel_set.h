#pragma once

#include "kernels/simd/attention.h"
#include "kernels/simd/blend.h"
#include "kernels/simd/channelwise.h"
#include "kernels/simd/depthwise.h"
#include "kernels/simd/elementwise.h"
#include "kernels/simd/gemm.h"
#include "kernels/simd/normalize.h"
#include "kernels/simd/reduce.h"
#include "kernels/simd/row_product.h"
#include "kernels/simd/winograd.h"

namespace rush::kernels::simd {

// The one list of kernels.
template <class V>
consteval KernelSet make_kernel_set(const char* name) {
  return {
      .name = name,
      .lanes = V::kLanes,
      .tile_panels = V::kTilePanels,
      .winograd_rows = WinogradShape<V>::kTileRows,
      .winograd_panels = WinogradShape<V>::kTilePanels,
      .depthwise_shapes = {largest_depthwise_tile<V>(0), largest_depthwise_tile<V>(1),
                           largest_depthwise_tile<V>(2), largest_depthwise_tile<V>(3),
                           largest_depthwise_tile<V>(4)},
      .gemm = gemm<V>,
      .thin = thin<V>,
      .depthwise = depthwise<V>,
      .depthwise_tiles = depthwise_tiles<V>,
      .max_pool = pool<V, Channelwise::kMax>,
      .average_pool = pool<V, Channelwise::kAverage>,
      .winograd_weights = winograd_weights<V>,
      .winograd_input = winograd_input<V>,
      .winograd_resized_input = winograd_resized_input<V>,
      .winograd_product = winograd_product<V>,
      .winograd_output = winograd_output<V>,
      .activate = activate<V>,
      .arithmetic = arithmetic<V>,
      .transpose = transpose<V>,
      .interleave_colours = interleave_colours<V>,
      .separate_colours = separate_colours<V>,
      .blend = blend<V>,
      .reduce_rows = reduce_rows<V>,
      .reduce_columns = reduce_columns<V>,
      .column_moments = column_moments<V>,
      .scale_shift = scale_shift<V>,
      .softmax = softmax<V>,
      .layer_norm = layer_norm<V>,
      .row_product = row_product<V>,
      .attention = attention<V>,
  };
}

}  // namespace rush::kernels::simd
