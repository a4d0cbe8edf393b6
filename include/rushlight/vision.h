/* Pictures before and after a model. rushlight.h has the conventions.
 *
 * Tensors of numbers may have any type and strides, unless a function says otherwise. Coordinates
 * count from the top left corner, so a pixel's centre is at a half. */
#ifndef RUSHLIGHT_VISION_H
#define RUSHLIGHT_VISION_H

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C. */
#include "rushlight/rushlight.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Images: pixels in the caller's memory ---- */

typedef enum rush_pixel_format {
  RUSH_PIXELS_RGB = 0,
  RUSH_PIXELS_BGR = 1,
  RUSH_PIXELS_RGBA = 2, /* alpha is not premultiplied */
  RUSH_PIXELS_BGRA = 3,
  RUSH_PIXELS_GREY = 4,
  RUSH_PIXELS_GREY_ALPHA = 5,
  /* YUV 4:2:0. Android's YUV_420_888 is I420, with its three planes and their strides. */
  RUSH_PIXELS_I420 = 6, /* Y, U and V */
  RUSH_PIXELS_NV12 = 7, /* Y, and pairs of U and V */
  RUSH_PIXELS_NV21 = 8, /* Y, and pairs of V and U */
  RUSH_PIXELS_YV12 = 9  /* Y, V and U */
} rush_pixel_format;

typedef enum rush_yuv_matrix { RUSH_YUV_BT601 = 0, RUSH_YUV_BT709 = 1 } rush_yuv_matrix;

/* All count bytes. A stride of 0 means that there are no gaps. The last row needs no padding. */
typedef struct rush_image_plane {
  const void* data;
  size_t size; /* nothing past it is read */
  int64_t row_stride;
  int64_t pixel_stride;
} rush_image_plane;

typedef struct rush_image {
  size_t struct_size;
  rush_pixel_format format;
  int64_t width;
  int64_t height;
  /* YUV alone has more than one. One whose data is NULL follows the one before it. */
  rush_image_plane planes[3];
  int32_t wide;      /* nonzero for uint16 samples; not for YUV */
  int32_t bottom_up; /* nonzero if the first row in memory is the lowest, as in Unity and OpenGL */
  rush_yuv_matrix matrix;
  int32_t full_range; /* nonzero for YUV from 0 to 255, as in JPEG; otherwise white is 235 */
} rush_image;

/* "Pixels" are a dense uint8 or uint16 tensor [height, width, channels], of grey, grey and alpha,
 * RGB or RGBA. The image borrows their memory. */
RUSH_API rush_status rush_image_of_pixels(const rush_value* pixels, rush_image* image);
/* Pixels without their alpha channel, if they have one: white shows through. */
RUSH_API rush_status rush_pixels_lay_on_white(const rush_value* pixels, rush_value** opaque);

/* ---- Picture files ---- */

/* JPEG or PNG, told by content, to pixels of 8 or 16 bits. With `upright` nonzero they are turned
 * as EXIF data asks. `orientation`, unless NULL, receives what that was, from 1 to 8. */
RUSH_API rush_status rush_picture_load(const char* path, int32_t upright, int32_t* orientation,
                                       rush_value** pixels);
RUSH_API rush_status rush_picture_decode(const void* bytes, size_t size, int32_t upright,
                                         int32_t* orientation, rush_value** pixels);
/* With 8 bits. `format` is "png" or "jpeg", and the result a string of the file's bytes. `quality`
 * is a JPEG's, up to 100; 0 takes 95. A JPEG has no transparency, so white shows through. */
RUSH_API rush_status rush_picture_encode(const rush_image* image, const char* format,
                                         int32_t quality, rush_value** file);
/* The format is told by the name's ending. The file appears whole or not at all. */
RUSH_API rush_status rush_picture_save(const rush_image* image, const char* path, int32_t quality);

/* ---- From an image to a tensor ---- */

typedef enum rush_fit {
  RUSH_FIT_STRETCH = 0,
  RUSH_FIT_LETTERBOX = 1,        /* all of it, in its proportions, in the middle of the padding */
  RUSH_FIT_LETTERBOX_CORNER = 2, /* the same, at the top left */
  RUSH_FIT_CENTRE_CROP = 3       /* its middle, in its proportions, filling the tensor */
} rush_fit;

typedef enum rush_interpolation {
  RUSH_BILINEAR = 0,
  RUSH_BICUBIC = 1,
  RUSH_NEAREST = 2,      /* OpenCV's and PyTorch's */
  RUSH_NEAREST_EXACT = 3 /* Pillow's, which goes by pixels' centres */
} rush_interpolation;

typedef struct rush_rect {
  int64_t x;
  int64_t y;
  int64_t width;
  int64_t height;
} rush_rect;

/* The steps are in the fields' order. Alpha is ignored unless the tensor has four channels. */
typedef struct rush_conversion {
  size_t struct_size;
  rush_rect crop; /* in the image's pixels; zeros take all */
  rush_fit fit;
  /* What a centre crop keeps of the tighter side; 0 takes 1. torchvision's Resize(256) and
   * CenterCrop(224) make 0.875. */
  double crop_share;
  rush_interpolation interpolation;
  /* With 0 the filters are Pillow's, which widen as they shrink. Otherwise they are OpenCV's. */
  int32_t no_antialias;
  int32_t rotation;  /* clockwise, in degrees: a multiple of 90 */
  int32_t mirror;    /* from left to right */
  int32_t bgr;       /* nonzero puts blue first. Arrays of four are in the tensor's order */
  double padding[4]; /* a letterbox's colour, from 0 to 255 */
  /* The values of black and white. Two zeros take 0 and 1 for floats and with a quantisation
   * scale, and otherwise the whole range of the tensor's integers. */
  double black;
  double white;
  double mean[4];      /* is subtracted */
  double deviation[4]; /* divides; 0 takes 1 */
  /* Unless the scale is 0, the result is value / scale + zero point, as by QuantizeLinear. */
  double quantization_scale;
  int32_t zero_point;
  int32_t channels_last; /* nonzero if the tensor's shape is [1,height,width,channels] */
} rush_conversion;

/* Where a conversion has put an image. */
typedef struct rush_placement {
  size_t struct_size;
  int64_t source_width;
  int64_t source_height;
  int64_t tensor_width;
  int64_t tensor_height;
  double shown[4];  /* the part of the source that it shows: left, top, right and bottom */
  rush_rect filled; /* the part of the tensor that is no padding */
  int32_t rotation;
  int32_t mirror;
} rush_placement;

/* Holds a few rows and tables, so that a frame like the last allocates nothing. For one thread at a
 * time. */
typedef struct rush_converter rush_converter;

RUSH_API rush_status rush_converter_create(rush_converter** converter);
RUSH_API void rush_converter_release(rush_converter* converter);
/* Writes into `tensor`: one picture of 1, 3 or 4 channels, of float32, int8, uint8 or uint16, with
 * any strides. It must not overlap the image. `conversion` and `placement` may be NULL. */
RUSH_API rush_status rush_converter_run(rush_converter* converter, const rush_image* image,
                                        const rush_conversion* conversion, rush_value* tensor,
                                        rush_placement* placement);
/* Takes `count` pairs of x and y from the tensor's pixels to the source's, in place. */
RUSH_API rush_status rush_placement_to_source(const rush_placement* placement, double* points,
                                              size_t count);

/* ---- From a tensor to pixels ---- */

typedef enum rush_range_kind {
  RUSH_RANGE_AUTOMATIC = 0, /* what the values most likely mean */
  RUSH_RANGE_FIXED = 1,
  RUSH_RANGE_MIN_MAX = 2,
  RUSH_RANGE_LOGITS = 3, /* through a sigmoid */
  RUSH_RANGE_CLASSES = 4 /* a colour for each number, or for the channel with the highest score */
} rush_range_kind;

typedef struct rush_render_options {
  size_t struct_size;
  rush_range_kind range;
  double black; /* of a fixed range */
  double white;
  int32_t bgr;
  int32_t channels_last; /* where the shape alone does not tell */
} rush_render_options;

/* Why a picture may show little. */
typedef enum rush_rendering_flaw {
  RUSH_FLAW_NONE = 0,
  RUSH_FLAW_ONE_VALUE = 1,
  RUSH_FLAW_ONE_CLASS = 2,
  RUSH_FLAW_STRETCHED = 3, /* the likeliest range gave black, so min-max has taken its place */
  RUSH_FLAW_DARK = 4,
  RUSH_FLAW_FLAT = 5,
  RUSH_FLAW_MOSTLY_BLACK = 6,
  RUSH_FLAW_MOSTLY_WHITE = 7,
  RUSH_FLAW_HIDDEN = 8 /* by its fourth channel */
} rush_rendering_flaw;

typedef struct rush_rendering {
  size_t struct_size;
  rush_range_kind range; /* as chosen; never automatic */
  double black;
  double white;
  double min; /* of the finite values */
  double max;
  rush_rendering_flaw flaw;
  /* For RUSH_FLAW_STRETCHED, the range that gave black; two zeros stand for logits. */
  double dark_black;
  double dark_white;
  size_t channels;      /* of the tensor */
  size_t picture_count; /* in the tensor */
  size_t class_count;   /* that are present */
  int64_t lowest_class;
} rush_rendering;

/* The first picture of a tensor, as uint8 pixels. It fails if no value is finite. `options` and
 * `rendering` may be NULL. */
RUSH_API rush_status rush_vision_render(const rush_value* tensor,
                                        const rush_render_options* options,
                                        rush_rendering* rendering, rush_value** pixels);
/* Takes a picture that covers the whole tensor, at any resolution, to the source's size and
 * orientation. What the tensor did not show is 0. */
RUSH_API rush_status rush_vision_restore(const rush_image* picture, const rush_placement* placement,
                                         rush_interpolation interpolation, rush_value** pixels);
/* The mask of these two has the image's size. RGBA, whose alpha is the mask's grey. */
RUSH_API rush_status rush_vision_cut_out(const rush_image* image, const rush_image* mask,
                                         rush_value** pixels);
/* RGB. A grey mask lays `colour` (0xRRGGBB) on as far as it is white. A mask in colour lays its own
 * colours on, but for black. */
RUSH_API rush_status rush_vision_overlay(const rush_image* image, const rush_image* mask,
                                         uint32_t colour, double opacity, rush_value** pixels);

/* ---- Scores, boxes and keypoints ---- */

typedef enum rush_activation {
  RUSH_NO_ACTIVATION = 0,
  RUSH_SOFTMAX = 1,
  RUSH_SIGMOID = 2
} rush_activation;

/* Along the last axis, the highest first: float32 values after the activation, and int64 indices.
 * There are fewer than `count` if the axis is shorter. It fails for NaN. */
RUSH_API rush_status rush_vision_top_k(const rush_value* scores, int64_t count,
                                       rush_activation activation, rush_value** values,
                                       rush_value** indices);

/* Each may have a batch axis of 1 in front. Boxes are in the tensor's pixels, but for DETR's. */
typedef enum rush_detector {
  RUSH_DETECTOR_YOLO = 0,    /* from v8 on: [4 + classes, candidates], by centres and sizes */
  RUSH_DETECTOR_YOLO_V5 = 1, /* [candidates, 5 + classes], with objectness */
  /* Moves [candidates, 4] from anchors, and logits whose first class is the background. */
  RUSH_DETECTOR_SSD = 2,
  /* Centres and sizes [queries, 4] from 0 to 1, and logits whose last class is no object. */
  RUSH_DETECTOR_DETR = 3,
  RUSH_DETECTOR_CORNERS = 4 /* corners [candidates, 4], and probabilities */
} rush_detector;

typedef struct rush_box_options {
  size_t struct_size;
  rush_detector detector;
  const rush_value* scores;  /* [candidates, classes]; NULL for YOLO */
  const rush_value* anchors; /* SSD's: corners [candidates, 4] */
  double variances[2];       /* SSD's, of centres and of sizes; zeros take 0.1 and 0.2 */
  int64_t class_count;       /* YOLO's, if other numbers follow the scores; otherwise 0 */
  double score_threshold;
  /* A box goes if it overlaps a better one of its class by more, as intersection over union. 0
   * keeps all. */
  double iou_threshold;
  int32_t ignore_classes; /* nonzero has boxes of any classes compete */
  size_t max_count;       /* 0 sets no limit */
  /* Unless NULL, boxes come in the source's pixels, and clipped to it. */
  const rush_placement* placement;
} rush_box_options;

/* A dict, the best first: "boxes" (float32 [n,4]: left, top, right, bottom), "scores" (float32),
 * and "labels" and "candidates" (int64), the latter being places among the model's. */
RUSH_API rush_status rush_vision_decode_boxes(const rush_value* boxes,
                                              const rush_box_options* options,
                                              rush_value** detections);
/* Non-maximum suppression of corners [n,4] with scores [n], within each of `labels` [n] unless that
 * is NULL. The result has the places of those that are kept, the best first. */
RUSH_API rush_status rush_vision_suppress(const rush_value* boxes, const rush_value* scores,
                                          const rush_value* labels, double iou_threshold,
                                          rush_value** kept);
/* From [..., height, width] to float32 [..., 3]: x and y where each map is highest, to a fraction
 * of a cell, and its value there. They count cells or, with a placement, the source's pixels. */
RUSH_API rush_status rush_vision_find_keypoints(const rush_value* heat_maps,
                                                const rush_placement* placement,
                                                rush_value** keypoints);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */
#endif
