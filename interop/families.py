"""Small tokenizers with the configurations of well-known families, and texts that try them.

Run as a script, it writes those of the Go tests and of the recipes.
"""

import io
import json
import random
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sentencepiece
from harness import ROOT
from tokenizers import AddedToken, Regex, Tokenizer, models, processors, trainers
from tokenizers import normalizers as n
from tokenizers import pre_tokenizers as p

LLAMA3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# It has no scanner, so it goes to the general engine.
CASED = r"[^\r\n\p{L}\p{N}]?\p{Lu}*\p{Ll}+|\p{L}+|\p{N}{1,2}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
UPPER, LOWER = (rf"[{cased}\p{{Lm}}\p{{Lo}}\p{{M}}&&[^\p{{Han}}]]" for cased in [r"\p{Lu}\p{Lt}", r"\p{Ll}"])
KIMI = "|".join(
    [
        r"[\p{Han}]+",
        *(
            r"[^\r\n\p{L}\p{N}]?" + letters + "(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
            for letters in [f"{UPPER}*{LOWER}+", f"{UPPER}+{LOWER}*"]
        ),
        r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    ]
)
BLOOM = r" ?[^(\s|[.,!?…。，、।۔،])]+"
DEEPSEEK3 = [
    r"\p{N}{1,3}",
    "[一-龥\u3040-ゟ゠-ヿ]+",
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*"""
    r"|\s*[\r\n]+|\s+(?!\S)|\s+",
]
# The published class of letters has many more ranges.
DEEPSEEK2 = [
    "[\r\n]",
    r"\s?[A-Za-zµÀ-ÖØ-öø-ƺ𐐀-𐑏]+",
    "\\s?[!-/:-~！-／：-～‘-‟\u3000-。]+",
    r"\s+$",
    "[一-龥ࠀ-一가-\ud7ff]+",
]
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
SPANNED = [f"{name}.json" for name in ["qwen", "falcon", "llama2", "stripped", "bert", "unigram"]]
CHATML = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
BERT = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
PIECES = [
    *[" ", " ", " ", "  ", "\n", "\r\n", "\t", "\n\n ", "\u00a0", "\u3000", "\u2028", "\x0b", "\x85", "\x1c", "\0"],
    *["the", "The", "record", "SHARDS", "don't", "I'LL", "'s", "'", "ſ", "İ", "ΟΔΟΣ", "straße", "naïve", "e\u0301"],
    *["1", "42", "2026", "1234567", "٣٤", "½", "Ⅷ", "3.14", ".", ",", "!?", "--", "_", "##", "▁", "Ġ", "$", "/"],
    *["データ", "ﾃﾞｰﾀ", "数据集", "한글", "\u1112\u1161", "данные", "بيانات", "डेटा", "ข้ำ", "ﬁ", "\u0301", "\u200d"],
    *["🙂", "👩\u200d👩\u200d👧", "🇳🇴", "\ufeff", "\ufffd", "\u00ad", "<", "<s>", "</s>", "<unk>", "<mask>", "<pad>"],
    *["<extra_id_0>", "<0x41>", "<tool>", *CHATML, *BERT],
]


def mixes(count: int, seed: int = 1) -> list[str]:
    """Texts of scripts, white space, digits and special tokens."""
    r = random.Random(seed)

    def piece() -> str:
        return r.choice(PIECES) if r.random() < 0.9 else chr(r.randrange(0x3400))

    return ["".join(piece() for _ in range(r.randrange(12))) for _ in range(count)]


def prose() -> list[str]:
    return [path.read_text() for path in sorted((ROOT / "docs").glob("*.md"))]


def training() -> list[str]:
    plain = (text for text in mixes(2000, seed=2) if "<" not in text and "[" not in text)
    return [*"".join(prose()).splitlines(), *plain]


def splits(*patterns: str) -> list[p.PreTokenizer]:
    return [p.Split(Regex(pattern), "isolated") for pattern in patterns]


def byte_level(
    size: int,
    before: Sequence[p.PreTokenizer] = (),
    after: Sequence[p.PreTokenizer] = (),
    nfc: bool = False,
    whole_words: bool = False,
) -> Tokenizer:
    """ByteLevel stands between the other pre-tokenizers. It splits too, unless it is the last of several."""
    t = Tokenizer(models.BPE(ignore_merges=whole_words))
    if nfc:
        t.normalizer = n.NFC()
    t.pre_tokenizer = p.ByteLevel(add_prefix_space=False, use_regex=bool(after) or not before)
    if before:
        t.pre_tokenizer = p.Sequence([*before, t.pre_tokenizer, *after])
    alphabet = p.ByteLevel.alphabet()
    t.train_from_iterator(
        training(), trainers.BpeTrainer(vocab_size=size, special_tokens=CHATML, initial_alphabet=alphabet)
    )
    if whole_words:
        t.post_processor = processors.TemplateProcessing(f"{CHATML[0]} $A", special_tokens=[(CHATML[0], 0)])
    t.add_tokens([AddedToken("<tool>", normalized=False)])
    return t


def byte_fallback(size: int, style: str) -> Tokenizer:
    t = Tokenizer(models.BPE(unk_token="<unk>", byte_fallback=True, fuse_unk=True))
    t.pre_tokenizer = p.Metaspace()
    specials = ["<unk>", "<s>", "</s>", *BYTES]
    t.train_from_iterator(training(), trainers.BpeTrainer(vocab_size=size, special_tokens=specials, limit_alphabet=100))
    file = json.loads(t.to_str())
    file["added_tokens"], file["pre_tokenizer"] = file["added_tokens"][:3], None
    t = Tokenizer.from_str(json.dumps(file))
    if style == "llama2":
        t.normalizer = n.Sequence([n.Prepend("▁"), n.Replace(" ", "▁")])
    elif style == "gemma":
        t.normalizer, t.pre_tokenizer = n.Replace(" ", "▁"), p.Split(" ", "merged_with_previous")
    else:
        t.pre_tokenizer = p.Metaspace(prepend_scheme="first", split=False)
    if style == "stripped":
        t.normalizer = n.Strip()
    t.post_processor = processors.TemplateProcessing("<s> $A", "<s> $A <s>:1 $B:1", special_tokens=[("<s>", 1)])
    return t


def word_piece(size: int) -> Tokenizer:
    t = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    t.normalizer, t.pre_tokenizer = n.BertNormalizer(), p.BertPreTokenizer()
    t.train_from_iterator(
        training(), trainers.WordPieceTrainer(vocab_size=size, special_tokens=BERT, limit_alphabet=90)
    )
    t.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return t


def unigram(size: int) -> Tokenizer:
    t = Tokenizer(models.Unigram())
    t.normalizer = n.Sequence([n.Nmt(), n.NFKC(), n.Replace(Regex(" {2,}"), " ")])
    t.pre_tokenizer = p.Sequence([p.WhitespaceSplit(), p.Metaspace(), p.Digits(True), p.Punctuation()])
    trainer = trainers.UnigramTrainer(vocab_size=size, special_tokens=["<pad>", "</s>", "<unk>"], unk_token="<unk>")
    t.train_from_iterator([text for text in training() if text.isascii()], trainer)
    t.add_special_tokens([AddedToken("<mask>", lstrip=True)])
    t.add_tokens([AddedToken("record", single_word=True, rstrip=True)])
    t.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
    return t


def sentence_piece(size: int, **settings: Any) -> bytes:
    out = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(training()), model_writer=out, vocab_size=size, minloglevel=2, **settings
    )
    return out.getvalue()


def files(size: int, rule: str) -> dict[str, bytes]:
    """The rule is the name of the normalization of SentencePiece's Unigram model."""
    made = {
        "gpt2": byte_level(size),
        "llama3": byte_level(size, splits(LLAMA3), whole_words=True),
        "qwen": byte_level(size, splits(LLAMA3.replace("{1,3}", "")), nfc=True),
        "cased": byte_level(size, splits(CASED)),
        "kimi": byte_level(size, splits(KIMI), whole_words=True),
        "bloom": byte_level(size, splits(BLOOM)),
        "falcon": byte_level(size, [p.Punctuation("contiguous")], [p.Digits(), *splits("[0-9][0-9][0-9]")]),
        "deepseek2": byte_level(size, [*splits(*DEEPSEEK2), p.Digits(True)]),
        "deepseek3": byte_level(size, splits(*DEEPSEEK3)),
        **{style: byte_fallback(size, style) for style in ["llama2", "mistral", "gemma", "stripped"]},
        "bert": word_piece(size),
        "unigram": unigram(size),
    }
    shared = {"character_coverage": 0.98, "user_defined_symbols": ["<tool>"]}
    llama = {"model_type": "bpe", "byte_fallback": True, "remove_extra_whitespaces": False, "split_digits": True}
    return {f"{name}.json": t.to_str().encode() for name, t in made.items()} | {
        "llama2.model": sentence_piece(size, normalization_rule_name="identity", **llama, **shared),
        "t5.model": sentence_piece(size, normalization_rule_name=rule, **shared),
    }


def expected(path: Path, texts: list[str]) -> list[list[int]]:
    """Returns the ids that a tokenizer's own library gives."""
    if path.suffix == ".model":
        return list(sentencepiece.SentencePieceProcessor(str(path)).encode(texts))
    t = Tokenizer.from_file(str(path))
    t.no_padding()
    t.no_truncation()
    return [encoding.ids for encoding in t.encode_batch_fast(texts)]


def spans(path: Path, texts: list[str]) -> dict[int, list[tuple[int, int]]]:
    """Returns the characters that each token covers, by the text's number.

    Where a character turns into several and the last takes an accent, the library gives that one to the accent alone.
    """
    encodings = Tokenizer.from_file(str(path)).encode_batch(texts, add_special_tokens=False)
    return {i: own.offsets for i, own in enumerate(encodings) if not re.search("[Ⅷﬁ]\u0301", texts[i])}


def write_testdata() -> None:
    folder, texts = ROOT / "internal/rules/tokenizer/testdata", [*mixes(150), prose()[0][:600]]
    ids, covered = {}, {}
    for name, content in files(500, "identity").items():
        (folder / name).write_bytes(content)
        ids[name] = expected(folder / name, texts)
        if name in SPANNED:
            covered[name] = spans(folder / name, texts[:50])
    oracle = {"texts": texts, "ids": ids, "spans": covered}
    (folder / "expected.json").write_text(json.dumps(oracle, separators=(",", ":")))


def main() -> None:
    write_testdata()
    byte_level(1000).save(str(ROOT / "examples/data/tokenizers/bpe/tokenizer.json"), pretty=False)
    word_piece(1000).save(str(ROOT / "examples/data/tokenizers/wordpiece/tokenizer.json"), pretty=False)


if __name__ == "__main__":
    main()
