"""Tokenizers."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from rushlight import _core
from rushlight._arguments import (
    File,
    choice,
    instance_of,
    optional_path,
    positive_count,
    whole_number,
)
from rushlight._errors import BadInputError, UnsupportedError
from rushlight._tensors import Array, input_tensor, to_array
from rushlight._text import encode, encode_name
from rushlight._values import from_value
from rushlight.text._encoding import BatchEncoding, Encoding

# In the order of the C ABI's enums.
_TRUNCATIONS = ("do_not_truncate", "longest_first", "only_first", "only_second")
_SIDES = (None, "left", "right")

_PADDINGS = ("do_not_pad", "longest", "max_length")
_ROLES = frozenset(f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask"))

Texts = str | Iterable[str | tuple[str, str]]


class Tokenizer:
    """Threads may share one. Its special tokens are attributes, such as `eos_token_id`."""

    __slots__ = ("_id_count", "_longest", "_pads_left", "_raw", "_roles", "_size", "_takes_types")

    def __init__(self, raw: _core.Tokenizer) -> None:
        self._raw = raw
        self._id_count, self._size, self._longest, self._pads_left, self._takes_types, roles = (
            raw.facts()
        )
        self._roles: dict[str, str] = from_value(roles)

    @classmethod
    def from_pretrained(
        cls, path: File, *, mecab_dictionary: File | None = None, **settings: Any
    ) -> "Tokenizer":
        """From the folder that save_pretrained wrote, or one file. Nothing is downloaded.

        `settings` override tokenizer_config.json, as `pad_token="</s>"` does.
        """
        name = optional_path(path, "path")
        return cls(_core.Tokenizer.load(name, *_loading(settings, mecab_dictionary)))

    @classmethod
    def from_bytes(
        cls,
        files: bytes | Mapping[str, bytes],
        *,
        mecab_dictionary: File | None = None,
        **settings: Any,
    ) -> "Tokenizer":
        """From one file's content, or from several by their names."""
        named = files if isinstance(files, Mapping) else {"": files}
        for content in named.values():
            if not isinstance(content, bytes | bytearray | memoryview):
                raise BadInputError(f"A file's content is a {type(content).__name__}. Pass bytes.")
        listed = [(encode_name(name, "A file's name"), bytes(named[name])) for name in named]
        return cls(_core.Tokenizer.load_memory(listed, *_loading(settings, mecab_dictionary)))

    def __len__(self) -> int:
        return self._id_count

    @property
    def vocab_size(self) -> int:
        """Without the tokens that were added."""
        return self._size

    @property
    def model_max_length(self) -> int | None:
        return self._longest or None

    @property
    def padding_side(self) -> str:
        return "left" if self._pads_left else "right"

    @property
    def special_tokens_map(self) -> dict[str, str]:
        return dict(self._roles)

    def __getattr__(self, name: str) -> Any:
        role = name.removesuffix("_id")
        if name.startswith("_") or (role not in _ROLES and role not in self._roles):
            raise AttributeError(f"'Tokenizer' object has no attribute {name!r}")
        token = self._roles.get(role)
        return token if token is None or role == name else self.token_to_id(token)

    def token_to_id(self, token: str) -> int | None:
        return self._raw.id_of(_utf8(token))

    def id_to_token(self, id: int) -> str | None:
        return self._raw.token_of(whole_number(id, "id"))

    def convert_tokens_to_ids(self, tokens: str | Iterable[str]) -> Any:
        if not isinstance(tokens, str):
            return [self.convert_tokens_to_ids(token) for token in tokens]
        found = self.token_to_id(tokens)
        return self.unk_token_id if found is None else found

    def convert_ids_to_tokens(self, ids: Any) -> Any:
        return [self.id_to_token(each) for each in ids] if np.ndim(ids) else self.id_to_token(ids)

    def tokenize(self, text: str) -> list[str | None]:
        return self.encode(text, add_special_tokens=False).tokens

    def encode(self, text: str, text_pair: str | None = None, **options: Any) -> Encoding:
        """It takes the options of a call, but for those that choose what is returned."""
        pairs = [] if text_pair is None else [_utf8(text_pair)]
        return self._encode([_utf8(text)], pairs, **options)[0]

    def encode_batch(
        self, texts: Texts, text_pairs: Texts | None = None, **options: Any
    ) -> list[Encoding]:
        """Each of the texts may itself be a pair."""
        firsts = [texts] if isinstance(texts, str) else _listed(texts)
        seconds = (
            [text_pairs]
            if isinstance(text_pairs, str)
            else _listed(() if text_pairs is None else text_pairs)
        )
        if not seconds and all(
            isinstance(item, tuple | list) and len(item) == 2 for item in firsts
        ):
            firsts, seconds = [item[0] for item in firsts], [item[1] for item in firsts]
        if seconds and len(seconds) != len(firsts):
            raise BadInputError(f"There are {len(firsts)} texts but {len(seconds)} pairs for them.")
        return self._encode(list(map(_utf8, firsts)), list(map(_utf8, seconds)), **options)

    def __call__(
        self,
        text: Texts,
        text_pair: Texts | None = None,
        *,
        return_tensors: str | None = None,
        return_token_type_ids: bool | None = None,
        return_attention_mask: bool | None = None,
        return_special_tokens_mask: bool = False,
        return_offsets_mapping: bool = False,
        **options: Any,
    ) -> BatchEncoding:
        """As Transformers'. `return_tensors` is "np", or None for lists.

        The options are `add_special_tokens`, `split_special_tokens`, `truncation`, `max_length`,
        `padding`, `pad_to_multiple_of`, `padding_side` and `truncation_side`.
        """
        as_arrays = choice(return_tensors, (None, "np"), "return_tensors")
        if isinstance(text_pair, str) and not text_pair:
            text_pair = None
        rows = self.encode_batch(text, text_pair, **options)
        if as_arrays and len(set(map(len, rows))) > 1:
            raise BadInputError(
                "The texts differ in length, so they make no array. Pass padding=True."
            )
        types = self._takes_types if return_token_type_ids is None else return_token_type_ids
        wanted = [
            ("input_ids", "ids", True),
            ("token_type_ids", "type_ids", types),
            ("attention_mask", "attention_mask", return_attention_mask is not False),
            ("special_tokens_mask", "special_tokens_mask", return_special_tokens_mask),
            ("offset_mapping", "offsets", return_offsets_mapping),
        ]
        inputs: dict[str, Any] = {}
        for name, attribute, is_wanted in wanted:
            if is_wanted and as_arrays:
                inputs[name] = np.array([row._columns[name] for row in rows], np.int64)
            elif is_wanted:
                lists = [getattr(row, attribute) for row in rows]
                inputs[name] = lists[0] if isinstance(text, str) else lists
        return BatchEncoding(inputs, rows)

    def _encode(
        self,
        texts: list[bytes],
        pairs: list[bytes],
        *,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
        truncation: bool | str | None = None,
        max_length: int | None = None,
        padding: bool | str = False,
        pad_to_multiple_of: int | None = None,
        padding_side: str | None = None,
        truncation_side: str | None = None,
        **others: Any,
    ) -> list[Encoding]:
        if asked := [name for name, value in others.items() if value]:
            raise UnsupportedError(f"{asked[0]} is not supported. Leave it out.")
        pads = int(padding) if isinstance(padding, bool) else choice(padding, _PADDINGS, "padding")
        if truncation is None:
            truncation = max_length is not None and not pads
        if truncation is True and not (max_length or self._longest):
            truncation = False
        settings = {
            "add_special_tokens": bool(add_special_tokens),
            "split_special_tokens": bool(split_special_tokens),
            "truncation": int(truncation)
            if isinstance(truncation, bool)
            else choice(truncation, _TRUNCATIONS, "truncation"),
            "max_length": positive_count(max_length, "max_length"),
            "pad_to_max_length": _PADDINGS[pads] == "max_length",
            "pad_to_multiple_of": positive_count(pad_to_multiple_of, "pad_to_multiple_of")
            * bool(pads),
            "padding_side": choice(padding_side, _SIDES, "padding_side"),
            "truncation_side": choice(truncation_side, _SIDES, "truncation_side"),
        }
        # The engine pads the rows of one call to the same length.
        step = max(len(texts), 1) if pads else 1
        encodings = []
        for first in range(0, len(texts), step):
            part = slice(first, first + step)
            table = _columns(self._raw.encode(texts[part], pairs[part], settings))
            for row in range(len(texts[part])):
                columns = {name: column[row] for name, column in table.items()}
                encodings.append(Encoding(columns, self._raw.token_of))
        return encodings

    def decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
    ) -> Any:
        """A string, or for rows of ids a list of them."""
        if isinstance(token_ids, Encoding):
            token_ids = token_ids.ids
        is_list = isinstance(token_ids, list | tuple)
        if (token_ids and np.ndim(token_ids[0])) if is_list else np.ndim(token_ids) > 1:
            return self.batch_decode(token_ids, skip_special_tokens, clean_up_tokenization_spaces)
        ids = to_array(input_tensor(token_ids, "token_ids"))
        if ids.size and ids.dtype.kind not in "iu":
            raise BadInputError(f"token_ids holds {ids.dtype}. Pass ids, as argmax gives them.")
        dense = input_tensor(np.ascontiguousarray(ids, np.int64), "token_ids")
        cleans = (
            None if clean_up_tokenization_spaces is None else bool(clean_up_tokenization_spaces)
        )
        return self._raw.decode(dense, bool(skip_special_tokens), cleans)

    def batch_decode(
        self,
        sequences: Iterable[Any],
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
    ) -> list[str]:
        return [
            self.decode(ids, skip_special_tokens, clean_up_tokenization_spaces) for ids in sequences
        ]


class TextStream:
    """Decodes token by token, and never splits a character."""

    def __init__(self, tokenizer: Tokenizer, skip_special_tokens: bool = False) -> None:
        self._raw = _core.TextStream(
            instance_of(tokenizer, Tokenizer, "tokenizer")._raw, bool(skip_special_tokens)
        )

    def push(self, id: int) -> str:
        """What the token adds, which may be nothing."""
        return self._raw.push(whole_number(id, "id"))

    def finish(self) -> str:
        """What was held back, as U+FFFD. The next text then begins."""
        return self._raw.finish()


def _loading(settings: dict[str, Any], dictionary: File | None) -> tuple[bytes, bytes]:
    try:
        text = json.dumps(settings) if settings else ""
    except (TypeError, ValueError) as error:
        raise BadInputError(f"{error}. Pass settings as tokenizer_config.json has them.") from None
    return text.encode(), optional_path(dictionary, "mecab_dictionary")


def _listed(texts: Any) -> list[Any]:
    return list(texts) if isinstance(texts, Iterable) and not isinstance(texts, bytes) else [texts]


def _utf8(text: object) -> bytes:
    if not isinstance(text, str):
        raise BadInputError(f"A text is of type {type(text).__name__}. Pass a str.")
    return encode(text, "The text")


def _columns(table: _core.Value) -> dict[str, Array]:
    return {table.key(i).as_string(): to_array(table.item(i)) for i in range(table.item_count)}
