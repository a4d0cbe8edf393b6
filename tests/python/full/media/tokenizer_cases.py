"""Seeded text, and a tokenizer of each family: the hub's, or else one that is trained here."""

import io
import json
import random
from pathlib import Path

import ipadic
import pytest
import sentencepiece
import tokenizers
from huggingface_hub import snapshot_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from tokenizers import models, pre_tokenizers, trainers

HUB = {
    "bert": "google-bert/bert-base-uncased",
    "bert_cased": "google-bert/bert-base-cased",
    "bert_multilingual": "google-bert/bert-base-multilingual-cased",
    "mpnet": "sentence-transformers/all-mpnet-base-v2",
    "roberta": "FacebookAI/roberta-base",
    "xlm_roberta": "FacebookAI/xlm-roberta-base",
    "gpt2": "openai-community/gpt2",
    "smollm": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "whisper": "openai/whisper-tiny",
    "t5": "google-t5/t5-small",
}
TRAINED = ["clip", "llama", "gemma", "marian", "japanese", "japanese_characters"]

PHRASES = (
    "the The quick brown foxes don't DON'T we'll I'm it's jump unbelievably 1234567 3.14 1,000",
    "e-mail U.S.A. (a) [b] ... !? , . café naïve İstanbul STRAßE ΣΊΣΥΦΟΣ Привет",
    "ﬁne ½ ² ① Ǆ ＡＢＣ１ ｶﾞｷﾞ ㍿",  # noqa: RUF001
    "東京都に住んでいます。 すもももももももものうち 日本語のテキスト 中文字 한국어",
    "مرحبا بِالْعَالَم ١٢٣ שָׁלוֹם",
    "नमस्ते สวัสดี 😀 👍🏽 👨‍👩‍👧 🇯🇵 ❤️ e\u0301 a\u0323\u0307\u0308 \u0301 ▁ ## Ġ </w> <0x41>",
)
WORDS = [word for phrase in PHRASES for word in phrase.split(" ")]
SPACES = [
    *[" "] * 12,
    *[""] * 4,
    "  ",
    "   ",
    *"\t\n\r\0\x1c\x85\xa0\xad\u2003\u200b\u2028\u3000\ufeff\ufffd",
    "\r\n",
]
BLOCKS = [
    (0x20, 0x7F),
    (0xA0, 0x530),
    (0x600, 0x700),
    (0x3040, 0x3100),
    (0x4E00, 0x9FA0),
    (0x1F300, 0x1F650),
]


def texts(count, special=(), seed=0):
    source = random.Random(seed)

    def word():
        kind = source.random()
        if kind < 0.1 and special:
            return source.choice(special)
        if kind < 0.3:
            block = source.choice(BLOCKS)
            return "".join(chr(source.randrange(*block)) for _ in range(source.randint(1, 5)))
        return source.choice(WORDS)

    def text():
        parts = [source.choice(SPACES) + word() for _ in range(source.randrange(12))]
        return "".join(parts)[source.randrange(2) :] + source.choice(["", "", *SPACES[-20:]])

    return ["", " ", "a" * 150, *(text() for _ in range(count))]


def from_hub(name):
    patterns = ["*token*.json", "config.json", "vocab.*", "merges.txt", "*.model"]
    try:
        return Path(snapshot_download(HUB[name], allow_patterns=patterns, ignore_patterns="*/*"))
    except (HfHubHTTPError, LocalEntryNotFoundError):
        pytest.skip(f"{HUB[name]} cannot be downloaded")


def train_sentencepiece(path, seed=1, **options):
    file = io.BytesIO()
    settings = {"vocab_size": 3500, "hard_vocab_limit": False, "character_coverage": 0.98} | options
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts(1500, seed=seed)),
        model_writer=file,
        minloglevel=2,
        num_threads=1,
        **settings,
    )
    path.write_bytes(file.getvalue())
    return sentencepiece.SentencePieceProcessor(model_proto=file.getvalue())


def train(name, folder):
    """Writes the files with which such models are published. Returns what else loading needs."""
    config = {}
    if name == "clip":
        tokenizer = tokenizers.Tokenizer(models.BPE(end_of_word_suffix="</w>"))
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [pre_tokenizers.Whitespace(), pre_tokenizers.ByteLevel(False)]
        )
        trainer = trainers.BpeTrainer(
            vocab_size=1200,
            end_of_word_suffix="</w>",
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            special_tokens=["<|startoftext|>", "<|endoftext|>"],
            show_progress=False,
        )
        tokenizer.train_from_iterator(map(str.lower, texts(1500, seed=1)), trainer)
        tokenizer.model.save(str(folder))
        config = {"tokenizer_class": "CLIPTokenizer"}
    elif name in ("llama", "gemma"):
        options = {
            "model_type": "bpe",
            "byte_fallback": True,
            "normalization_rule_name": "identity",
            "remove_extra_whitespaces": False,
        }
        if name == "gemma":
            options |= {
                "pad_id": 0,
                "eos_id": 1,
                "bos_id": 2,
                "unk_id": 3,
                "bos_piece": "<bos>",
                "eos_piece": "<eos>",
                "add_dummy_prefix": False,
                "user_defined_symbols": ["<mask>", "<start_of_turn>"],
            }
        train_sentencepiece(folder / "tokenizer.model", **options)
        config = {"tokenizer_class": f"{name.title()}Tokenizer", "add_bos_token": True}
    elif name == "marian":
        sides = [
            train_sentencepiece(folder / f"{side}.spm", seed)
            for seed, side in enumerate(["source", "target"])
        ]
        pieces = [side.id_to_piece(i) for side in sides for i in range(3, len(side))]
        tokens = dict.fromkeys(["</s>", "<unk>", ">>fr<<", *pieces, "<pad>"])
        (folder / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(tokens)}))
        config = {"tokenizer_class": "MarianTokenizer"}
    else:
        tokenizer = tokenizers.BertWordPieceTokenizer(lowercase=False, handle_chinese_chars=False)
        tokenizer.train_from_iterator(texts(1500, seed=1), vocab_size=2500, show_progress=False)
        tokenizer.save_model(str(folder))
        config = {
            "tokenizer_class": "BertJapaneseTokenizer",
            "word_tokenizer_type": "mecab",
            "mecab_kwargs": {"mecab_dic": "ipadic"},
            "subword_tokenizer_type": "wordpiece" if name == "japanese" else "character",
        }
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return {"mecab_dictionary": ipadic.DICDIR} if name.startswith("japanese") else {}
