"""Tokenizers, against Transformers, the tokenizers package and SentencePiece."""

import json
import shutil

import numpy as np
import pytest
import tokenizers
from tokenizer_cases import HUB, TRAINED, from_hub, texts, train, train_sentencepiece
from tokenizers import Regex, decoders, models, normalizers, pre_tokenizers, trainers
from transformers import AutoTokenizer
from transformers.models.whisper.tokenization_whisper import LANGUAGES, TO_LANGUAGE_CODE

import rushlight
from rushlight.text import TextStream, Tokenizer

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module", params=[*HUB, *TRAINED])
def both(request, tmp_path_factory):
    """Ours and theirs, from the same folder."""
    name = request.param
    folder = from_hub(name) if name in HUB else tmp_path_factory.mktemp(name)
    more = {} if name in HUB else train(name, folder)
    theirs = AutoTokenizer.from_pretrained(folder)
    if theirs.pad_token is None:
        theirs.pad_token = more["pad_token"] = theirs.eos_token
    return Tokenizer.from_pretrained(folder, **more), theirs


def cases(theirs, count):
    made = texts(count, [*sorted(theirs.added_tokens_encoder)[:40], ">>fr<<"])
    # Transformers hands MeCab a C string, and so loses all that follows a zero.
    return (
        [text.replace("\0", "") for text in made] if "Japanese" in type(theirs).__name__ else made
    )


def assert_same_call(both, *given, **options):
    ours, theirs = both
    options |= {"return_special_tokens_mask": True, "return_offsets_mapping": theirs.is_fast}
    actual, expected = ours(*given, **options), theirs(*given, **options)
    assert dict(actual) == dict(expected), (given, options)
    for row in range(len(actual.encodings) if theirs.is_fast else 0):
        assert actual.word_ids(row) == expected.word_ids(row), given
        assert actual.sequence_ids(row) == expected.sequence_ids(row), given


def test_ids_and_offsets_are_transformers(both):
    for text in cases(both[1], 1000):
        assert_same_call(both, text)
    if both[1].is_fast:
        assert_same_call(both, "no pair", "")


@pytest.mark.parametrize(
    "options",
    [
        {"add_special_tokens": False},
        {"split_special_tokens": True},
        {"padding": True, "pad_to_multiple_of": 8},
        {"padding": "max_length", "truncation": True, "max_length": 15, "padding_side": "left"},
        {"max_length": 12},
    ],
    ids=str,
)
def test_pairs_and_batches_are_transformers(both, options):
    batch = [text for text in cases(both[1], 60) if text]
    for first in range(0, 56, 4):
        assert_same_call(both, batch[first : first + 3], **options)
        assert_same_call(both, batch[first : first + 2], batch[first + 2 : first + 4], **options)


def test_decoding_is_transformers(both):
    ours, theirs = both
    random = np.random.default_rng(0)
    rows = [theirs(text).input_ids for text in cases(theirs, 200)]
    for ids in [*rows, *random.integers(theirs.vocab_size - 200, size=(200, 6)).tolist()]:
        assert ours.convert_ids_to_tokens(ids) == theirs.convert_ids_to_tokens(ids)
        for skips in (False, True):
            assert ours.decode(ids, skips) == theirs.decode(ids, skip_special_tokens=skips), ids


def test_a_stream_gives_the_same_text_in_whole_characters(both):
    ours, _ = both
    stream = TextStream(ours, skip_special_tokens=True)
    for text in texts(200):
        ids = ours.encode(text).ids
        streamed = "".join([*map(stream.push, ids), stream.finish()])
        assert streamed == ours.decode(ids, True, False), text


def test_facts_are_transformers(both):
    ours, theirs = both
    assert len(ours) == len(theirs)
    for name in (
        "bos_token_id",
        "eos_token_id",
        "unk_token",
        "pad_token_id",
        "mask_token_id",
        "padding_side",
    ):
        assert getattr(ours, name) == getattr(theirs, name), name


@pytest.mark.parametrize("name", ["bert_cased", "roberta", "gpt2", "t5", "xlm_roberta"])
def test_older_files_alone_give_the_same_ids(name, tmp_path):
    folder = shutil.copytree(
        from_hub(name), tmp_path / name, ignore=shutil.ignore_patterns("tokenizer.json")
    )
    ours, theirs = Tokenizer.from_pretrained(folder), AutoTokenizer.from_pretrained(from_hub(name))
    for text in texts(300):
        assert ours(text).input_ids == theirs(text).input_ids, text


@pytest.mark.parametrize(
    "options",
    [{}, {"model_type": "bpe"}, {"byte_fallback": True, "user_defined_symbols": ["fox", "<a>"]}],
    ids=str,
)
def test_a_lone_sentencepiece_model_is_sentencepieces(options, tmp_path):
    theirs = train_sentencepiece(tmp_path / "m.model", **options)
    ours = Tokenizer.from_bytes((tmp_path / "m.model").read_bytes())
    for text in texts(500):
        assert ours.encode(text).ids == theirs.encode(text), text


LLAMA_3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|"
    r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
STEPS = {
    "llama 3": (
        None,
        [
            pre_tokenizers.Split(Regex(LLAMA_3), "isolated"),
            pre_tokenizers.ByteLevel(False, use_regex=False),
        ],
        decoders.ByteLevel(),
    ),
    "scripts": (
        None,
        [pre_tokenizers.Split(Regex(r"\p{Han}+|[\p{Hiragana}\p{Greek}]+"), "isolated")],
        None,
    ),
    "llama 2": (
        [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")],
        None,
        decoders.Metaspace(),
    ),
    "accents": (
        [
            normalizers.NFKD(),
            normalizers.StripAccents(),
            normalizers.Lowercase(),
            normalizers.Strip(),
        ],
        [pre_tokenizers.Whitespace(), pre_tokenizers.Digits(True)],
        decoders.BPEDecoder(),
    ),
    "composed": (
        [normalizers.Nmt(), normalizers.NFKC(), normalizers.Replace(Regex(r" {2,}"), " ")],
        [pre_tokenizers.Metaspace(), pre_tokenizers.Punctuation("merged_with_previous")],
        None,
    ),
}


@pytest.mark.parametrize("name", STEPS)
def test_a_lone_file_is_taken_as_it_is(name):
    normalizing, splitting, decoder = STEPS[name]
    theirs = tokenizers.Tokenizer(models.BPE(unk_token="<unk>"))
    theirs.normalizer = normalizers.Sequence(normalizing or [])
    theirs.pre_tokenizer = pre_tokenizers.Sequence(splitting or [])
    theirs.decoder = decoder
    special = [
        "<unk>",
        tokenizers.AddedToken("<l>", lstrip=True),
        tokenizers.AddedToken("<r>", rstrip=True),
    ]
    theirs.train_from_iterator(
        texts(300, seed=1),
        trainers.BpeTrainer(vocab_size=1500, special_tokens=special, show_progress=False),
    )
    theirs.add_tokens([tokenizers.AddedToken("brown", single_word=True), "Café"])
    ours = Tokenizer.from_bytes(theirs.to_str().encode())
    for text in texts(1000, ["<l>", "<r>"]):
        actual, expected = ours.encode(text), theirs.encode(text)
        assert (actual.ids, actual.offsets, actual.word_ids) == (
            expected.ids,
            expected.offsets,
            expected.word_ids,
        ), text
        assert ours.decode(actual.ids) == theirs.decode(expected.ids, False), text


@pytest.mark.parametrize(
    ("normalizer", "splitter"),
    [
        (
            normalizers.BertNormalizer(lowercase=False, strip_accents=True),
            pre_tokenizers.BertPreTokenizer(),
        ),
        (normalizers.NFKC(), None),
        (normalizers.StripAccents(), None),
    ],
    ids=["bert", "nfkc", "accents"],
)
def test_every_character_is_as_old_or_new_as_in_the_package(normalizer, splitter):
    by_bytes = models.BPE({f"<0x{byte:02X}>": byte for byte in range(256)}, [], byte_fallback=True)
    theirs = tokenizers.Tokenizer(by_bytes)
    theirs.normalizer, theirs.pre_tokenizer = normalizer, splitter
    ours = Tokenizer.from_bytes(theirs.to_str().encode())
    for first in [*range(0, 0xD800, 256), *range(0xE000, 0x20000, 256), 0x2F800, 0xE0000, 0xE0100]:
        text = "".join(f"a\u0345{chr(code)}\u0334" for code in range(first, first + 256))
        actual, expected = ours.encode(text), theirs.encode(text)
        assert (actual.ids, actual.word_ids) == (expected.ids, expected.word_ids), hex(first)


def test_whispers_languages_go_by_name_or_code(tmp_path):
    theirs = AutoTokenizer.from_pretrained(from_hub("whisper"), language="Hindi", task="translate")
    theirs.save_pretrained(tmp_path)
    assert Tokenizer.from_pretrained(tmp_path)("a").input_ids == theirs("a").input_ids
    vocabulary = {
        f"<|{name}|>": i for i, name in enumerate(["startoftranscript", "notimestamps", *LANGUAGES])
    }
    files = {"vocab.json": json.dumps(vocabulary).encode(), "merges.txt": b"#version"}
    for name, code in TO_LANGUAGE_CODE.items():
        assert Tokenizer.from_bytes(files, language=name).encode("").tokens[1] == f"<|{code}|>"


def test_a_megabyte_without_spaces_is_the_originals():
    text = "".join(np.random.default_rng(0).choice(list("aaabeinst"), 1_000_000))
    file = from_hub("gpt2") / "tokenizer.json"
    assert (
        Tokenizer.from_pretrained(file).encode(text).ids
        == tokenizers.Tokenizer.from_file(str(file)).encode(text).ids
    )


@pytest.mark.parametrize("name", ["bert", "gpt2"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_read_like_clean_ones(name, encoding):
    clean = {
        path.name: path.read_bytes()
        for path in from_hub(name).iterdir()
        # The cache's folder also holds whatever other tests have fetched.
        if path.suffix in (".json", ".txt") and path.name != "tokenizer.json"
    }
    edited = {
        file: (content.decode() + "\n\n").replace("\n", "\r\n").encode(encoding)
        for file, content in clean.items()
    }
    ours, expected = Tokenizer.from_bytes(edited), Tokenizer.from_bytes(clean)
    assert len(ours) == len(expected)
    assert ours(texts(50)) == expected(texts(50))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"normalizer": {"type": "Rot13"}}, "Rot13"),
        ({"pre_tokenizer": {"type": "UnicodeScripts"}}, "UnicodeScripts"),
        (
            {
                "pre_tokenizer": {
                    "type": "Split",
                    "pattern": {"Regex": "[a&&b]"},
                    "behavior": "Removed",
                }
            },
            "&&",
        ),
        (
            {"normalizer": {"type": "Replace", "pattern": {"Regex": "a{1,3}+"}, "content": ""}},
            r"\}\+",
        ),
        ({"post_processor": {"type": "Other"}}, "Other"),
        ({"decoder": {"type": "CTC"}}, "CTC"),
        ({"model": {"type": "BPE", "vocab": {"a": 0}, "merges": [], "dropout": 0.1}}, "dropout"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(change, named):
    file = {"model": {"type": "BPE", "vocab": {"a": 0}, "merges": []}} | change
    with pytest.raises(rushlight.UnsupportedError, match=named):
        Tokenizer.from_bytes(json.dumps(file).encode())


def test_mistakes_are_explained(tmp_path):
    tokenizer = Tokenizer.from_pretrained(from_hub("gpt2"))
    for call, message in [
        (lambda: tokenizer(b"caf\xe9".decode(errors="surrogateescape")), "not UTF-8: byte 3"),
        (lambda: tokenizer("\ud800"), "not valid Unicode"),
        (lambda: tokenizer(b"bytes"), "Pass a str"),
        (lambda: tokenizer("a" * (2**24 + 1)), "16 MiB"),
        (lambda: tokenizer(["a", "b c"], padding=True), "pad_token"),
        (lambda: tokenizer(["a", "b c"], return_tensors="np"), "padding=True"),
        (lambda: tokenizer(["a"], is_split_into_words=True), "is_split_into_words"),
        (lambda: Tokenizer.from_bytes(b"Not Found"), "no vocab.txt"),
        (lambda: tokenizer.decode([-100]), "negative"),
        (lambda: Tokenizer.from_pretrained(tmp_path), "no tokenizer.json"),
        (lambda: Tokenizer.from_bytes(b'{"model": '), "not valid JSON"),
        (lambda: Tokenizer.from_bytes(b"[UNK]\ncaf\xe9\n"), "not UTF-8"),
    ]:
        with pytest.raises(rushlight.Error, match=message):
            call()
