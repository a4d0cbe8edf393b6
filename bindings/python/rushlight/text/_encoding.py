"""A tokenizer's results."""

from collections.abc import Callable
from typing import Any

from rushlight._tensors import Array


class Encoding:
    """One text's or pair's tokens, by the names of the `tokenizers` package."""

    def __init__(self, columns: dict[str, Array], token_of: Callable[[int], str | None]) -> None:
        self._columns = columns
        self._token_of = token_of

    def __len__(self) -> int:
        return len(self._columns["input_ids"])

    def __repr__(self) -> str:
        return f"Encoding(ids={self.ids})"

    def _list(self, name: str) -> list[int]:
        numbers: list[int] = self._columns[name].tolist()
        return numbers

    @property
    def ids(self) -> list[int]:
        return self._list("input_ids")

    @property
    def tokens(self) -> list[str | None]:
        return [self._token_of(number) for number in self.ids]

    @property
    def attention_mask(self) -> list[int]:
        return self._list("attention_mask")

    @property
    def type_ids(self) -> list[int]:
        return self._list("token_type_ids")

    @property
    def special_tokens_mask(self) -> list[int]:
        return self._list("special_tokens_mask")

    @property
    def offsets(self) -> list[tuple[int, int]]:
        """Where each token begins and ends in its string."""
        return list(map(tuple, self._columns["offset_mapping"].tolist()))

    @property
    def word_ids(self) -> list[int | None]:
        return [None if word < 0 else word for word in self._list("word_ids")]

    @property
    def sequence_ids(self) -> list[int | None]:
        return [None if side < 0 else side for side in self._list("sequence_ids")]


class BatchEncoding(dict[str, Any]):
    """A model's inputs by name, which are also attributes."""

    def __init__(self, inputs: dict[str, Any], encodings: list[Encoding]) -> None:
        super().__init__(inputs)
        self.encodings = encodings

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def tokens(self, batch_index: int = 0) -> list[str | None]:
        return self.encodings[batch_index].tokens

    def word_ids(self, batch_index: int = 0) -> list[int | None]:
        return self.encodings[batch_index].word_ids

    def sequence_ids(self, batch_index: int = 0) -> list[int | None]:
        return self.encodings[batch_index].sequence_ids
