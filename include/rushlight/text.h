/* Text before and after a model: tokenizers and labels. rushlight.h has the conventions. */
#ifndef RUSHLIGHT_TEXT_H
#define RUSHLIGHT_TEXT_H

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C. */
#include "rushlight/rushlight.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Tokenizers ---- */

/* Gives Transformers' ids and offsets. Immutable: share it between threads. */
typedef struct rush_tokenizer rush_tokenizer;

typedef struct rush_tokenizer_options {
  size_t struct_size;
  /* NULL, or a JSON object that overrides tokenizer_config.json: {"pad_token": "</s>"}. */
  const char* settings;
  /* For Japanese BERT: the folder of a compiled MeCab dictionary in UTF-8. */
  const char* mecab_dictionary;
} rush_tokenizer_options;

typedef struct rush_tokenizer_file {
  const char* name; /* as Transformers has it, such as "vocab.txt"; NULL has the content tell */
  const void* bytes;
  size_t size;
} rush_tokenizer_file;

/* From the folder that save_pretrained wrote, or from one tokenizer.json, vocab.txt or
 * SentencePiece model. The files are not needed afterwards. `options` may be NULL. */
RUSH_API rush_status rush_tokenizer_load(const char* path, const rush_tokenizer_options* options,
                                         rush_tokenizer** tokenizer);
RUSH_API rush_status rush_tokenizer_load_memory(const rush_tokenizer_file* files, size_t count,
                                                const rush_tokenizer_options* options,
                                                rush_tokenizer** tokenizer);
RUSH_API void rush_tokenizer_release(rush_tokenizer* tokenizer);

typedef struct rush_tokenizer_info {
  size_t struct_size;
  const char* family;      /* Transformers' class; empty for a file that is taken as it is */
  int64_t id_count;        /* one more than the highest id */
  int64_t vocabulary_size; /* without the tokens that were added */
  int64_t max_length;      /* that the model takes; 0 where the files do not say */
  int32_t pads_left;
  int32_t takes_token_types; /* whether the model has an input "token_type_ids" */
} rush_tokenizer_info;

RUSH_API rush_status rush_tokenizer_get_info(const rush_tokenizer* tokenizer,
                                             rush_tokenizer_info* info);
/* A dict from roles, such as "pad_token", to their tokens. */
RUSH_API rush_status rush_tokenizer_get_special_tokens(const rush_tokenizer* tokenizer,
                                                       rush_value** tokens);
/* The id is -1 if there is no such token. */
RUSH_API rush_status rush_tokenizer_find_id(const rush_tokenizer* tokenizer, const char* token,
                                            size_t size, int64_t* id);
/* The text lives as long as the tokenizer. Its data is NULL if there is no such id. */
RUSH_API rush_status rush_tokenizer_find_token(const rush_tokenizer* tokenizer, int64_t id,
                                               rush_string* token);

typedef enum rush_truncation {
  RUSH_TRUNCATE_NONE = 0,
  RUSH_TRUNCATE_LONGEST_FIRST = 1,
  RUSH_TRUNCATE_ONLY_FIRST = 2,
  RUSH_TRUNCATE_ONLY_SECOND = 3
} rush_truncation;

typedef enum rush_side { RUSH_SIDE_USUAL = 0, RUSH_SIDE_LEFT = 1, RUSH_SIDE_RIGHT = 2 } rush_side;

typedef enum rush_offset_unit {
  RUSH_OFFSET_BYTES = 0,
  RUSH_OFFSET_CHARACTERS = 1, /* as Python counts */
  RUSH_OFFSET_UTF16 = 2       /* as Java and C# count */
} rush_offset_unit;

typedef struct rush_encode_options {
  size_t struct_size;
  int32_t no_special_tokens; /* nonzero leaves out those that the template adds */
  /* Nonzero takes "[SEP]" in the text for plain text. Set it for text that you do not trust. */
  int32_t split_special_tokens;
  rush_truncation truncation;
  int64_t max_length;        /* 0 takes the model's */
  int32_t pad_to_max_length; /* otherwise rows are padded to the longest */
  int64_t pad_to_multiple_of;
  rush_side padding_side;
  rush_side truncation_side;
  rush_offset_unit offset_unit;
} rush_encode_options;

/* Each text has at most 16 MiB. `pairs` is NULL, or has a second text for each; `options` may be
 * NULL. The result is a dict of int64 tensors [count, length]: "input_ids", "attention_mask",
 * "token_type_ids", "special_tokens_mask", and "word_ids" and "sequence_ids", which are -1 for what
 * is not from a text. "offset_mapping" has one more axis, for each token's beginning and end. */
RUSH_API rush_status rush_tokenizer_encode(const rush_tokenizer* tokenizer,
                                           const rush_string* texts, const rush_string* pairs,
                                           size_t count, const rush_encode_options* options,
                                           rush_value** encoded);

typedef struct rush_decode_options {
  size_t struct_size;
  int32_t skip_special_tokens;
  /* Whether spaces before English punctuation go: positive for yes, negative for no, and 0 as the
   * tokenizer's files say. */
  int32_t clean_up_spaces;
} rush_decode_options;

/* The result is a string, with U+FFFD for broken characters. Ids past the vocabulary give nothing.
 * `options` may be NULL. */
RUSH_API rush_status rush_tokenizer_decode(const rush_tokenizer* tokenizer, const int64_t* ids,
                                           size_t count, const rush_decode_options* options,
                                           rush_value** text);

/* Decodes token by token, and never splits a character. For one thread at a time. */
typedef struct rush_text_stream rush_text_stream;

RUSH_API rush_status rush_text_stream_create(const rush_tokenizer* tokenizer,
                                             int32_t skip_special_tokens,
                                             rush_text_stream** stream);
RUSH_API void rush_text_stream_release(rush_text_stream* stream);
/* What the token adds, which may be nothing. It lasts until the stream's next call. */
RUSH_API rush_status rush_text_stream_push(rush_text_stream* stream, int64_t id, rush_string* text);
/* What was held back, as U+FFFD. The next text then begins. */
RUSH_API rush_status rush_text_stream_finish(rush_text_stream* stream, rush_string* text);

/* ---- Labels and text files ---- */

/* The names of a classifier's classes as a list of strings, from lines or from JSON. Unless
 * `class_count` is 0 there is one for each class: gaps, comments and a leading "background" are
 * left out where that makes the count right, and otherwise it fails. */
RUSH_API rush_status rush_labels_load(const char* path, size_t class_count, rush_value** names);
RUSH_API rush_status rush_labels_decode(const void* bytes, size_t size, size_t class_count,
                                        rush_value** names);
/* A text file's content as a string without a byte-order mark, from UTF-8, UTF-16 or UTF-32. */
RUSH_API rush_status rush_text_decode_file(const void* bytes, size_t size, rush_value** text);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */
#endif
