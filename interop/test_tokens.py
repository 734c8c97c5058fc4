"""Token ids equal those of tokenizers and sentencepiece."""

import json
import random
import shutil
from pathlib import Path

import families
import numpy as np
import pytest
import tensorflow as tf
from harness import ROOT, cat
from loading import load, serialized
from samples import DATA, jsonl
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from transformers import AutoTokenizer

MODELS = ROOT / "build/models"
PUBLISHED = [
    *(f"{name}/tokenizer.json" for name in ["gpt2", "roberta-base", "bert-base-uncased", "t5-small"]),
    *(f"{name}/tokenizer.json" for name in ["xlm-roberta-base", "SmolLM2-135M-Instruct"]),
    "t5-small/spiece.model",
    "xlm-roberta-base/sentencepiece.bpe.model",
]
TESTDATA = ROOT / "internal/rules/tokenizer/testdata"
TRAINED = [path.name for path in sorted(TESTDATA.glob("*")) if path.stem != "expected"]
# They differ from others only in how they split, so they get fewer of the rare characters.
LIKE_OTHERS = ["kimi", "bloom", "falcon", "deepseek2", "deepseek3", "stripped"]
ARTICLES = jsonl(DATA / "articles/articles.jsonl")
BPE = DATA / "tokenizers/bpe/tokenizer.json"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    for name, content in families.files(2000, "nmt_nfkc").items():
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture(scope="module")
def texts():
    points = [chr(point) for point in range(0x110000) if not 0xD800 <= point < 0xE000]
    # The first planes hold nearly all that is assigned, so their characters are tried beside more neighbours.
    tried = [f"a{c}1 {c}." if c < "\U00020000" else f"a{c}" for c in points]
    every = [" ".join(tried[start : start + 16]) for start in range(0, len(tried), 16)]
    rules = [f"{mark * length} a{mark * length}" for mark in "-=.*_~0" for length in range(2, 80)]
    return [*families.prose(), *families.mixes(20_000), *rules, *every]


def built(mill, texts, **settings):
    dataset = mill.build({"ids": {"type": "tokens", "from": "text"} | settings}, ({"text": text} for text in texts))
    examples = next(iter(tf.data.TFRecordDataset(dataset.shards()).batch(len(texts))))
    ids = tf.io.parse_example(examples, {"ids": tf.io.RaggedFeature(tf.int64)})["ids"]
    return [row.tolist() for row in np.split(ids.values.numpy(), ids.row_splits.numpy()[1:-1])]


@pytest.mark.parametrize("name", PUBLISHED + TRAINED)
def test_the_ids_are_the_librarys(mill, trained, texts, name):
    # By itself, since XLM-R's .model is refused beside its tokenizer.json.
    path = Path(shutil.copy((trained if name in TRAINED else MODELS) / name, mill.folder))
    if path.stem in LIKE_OTHERS:
        texts = texts[:30_000]
    ours = built(mill, texts, tokenizer=str(path), special_in_text="token")
    pairs = zip(texts, ours, families.expected(path, texts), strict=True)
    wrong = sorted((case for case in pairs if case[1] != case[2]), key=lambda case: len(case[0]))
    assert not wrong, f"{len(wrong)} differ, such as {wrong[:3]!a}"


@pytest.mark.parametrize("name", ["gpt2", "bert-base-uncased", "t5-small"])
def test_special_tokens_stay_text_and_are_kept_in_a_cut(mill, name):
    texts, oracle = families.mixes(2000), Tokenizer.from_file(str(MODELS / name / "tokenizer.json"))
    oracle.encode_special_tokens = True
    oracle.enable_truncation(8, direction="left")
    ours = built(mill, texts, tokenizer=str(MODELS / name), special_in_text="text", max_length=8, truncate="start")
    assert ours == [encoding.ids for encoding in oracle.encode_batch(texts)]


def listed(content, **properties):
    return {"content": content, "normalized": False, "special": True} | properties


PLAIN, LLAMA = {"tokenizer_class": "PreTrainedTokenizerFast"}, {"tokenizer_class": "LlamaTokenizer"}
NEW_PIECES = {"2": listed("</s>", rstrip=True), "500": listed("<|im_start|>"), "501": listed("NEW", special=False)}
FOLDERS = {
    "special_tokens_map": (
        TESTDATA / "qwen.json",
        PLAIN | {"eos_token": "<a>"},
        {"special_tokens_map": {"eos_token": {"content": "<b>", "rstrip": True}, "additional_special_tokens": ["<c>"]}},
    ),
    "added_tokens_decoder": (
        TESTDATA / "mistral.json",
        PLAIN | {"image_token": "<a>", "added_tokens_decoder": NEW_PIECES},
        {"special_tokens_map": {"pad_token": "<b>"}},
    ),
    "added_tokens": (TESTDATA / "bert.json", PLAIN | {"eos_token": "<a>"}, {"added_tokens": {"<a>": 501, "NEW": 500}}),
    "bert that keeps case": (
        MODELS / "bert-base-uncased/tokenizer.json",
        {"tokenizer_class": "BertTokenizer", "do_lower_case": False, "strip_accents": True},
        {},
    ),
    "gpt2 with a prefix": (
        MODELS / "gpt2/tokenizer.json",
        {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": True},
        {},
    ),
    "no class heeds the case": (TESTDATA / "bert.json", PLAIN | {"do_lower_case": False}, {}),
    "no class heeds the prefix": (MODELS / "gpt2/tokenizer.json", PLAIN | {"add_prefix_space": True}, {}),
    "llama": (TESTDATA / "llama2.model", LLAMA | {"added_tokens_decoder": NEW_PIECES, "pad_token": "<a>"}, {}),
    "legacy llama": (TESTDATA / "llama2.model", LLAMA | {"legacy": True}, {}),
    "llama without a prefix": (TESTDATA / "llama2.model", LLAMA | {"add_prefix_space": False}, {}),
    "model without a class": (TESTDATA / "llama2.model", PLAIN | {"added_tokens_decoder": NEW_PIECES}, {}),
    "t5": (MODELS / "t5-small/spiece.model", {"tokenizer_class": "T5Tokenizer"}, {}),
}


@pytest.mark.parametrize("case", FOLDERS)
def test_a_folder_gives_the_ids_of_transformers(mill, case):
    model, config, others = FOLDERS[case]
    folder = mill.folder / "tokenizer"
    folder.mkdir()
    shutil.copy(model, folder / f"tokenizer{model.suffix}")
    for name, content in ({"tokenizer_config": config} | others).items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    words = ["<s>", "</s>", "<unk>", "<a>", "<b>", "<c>", "<|im_start|>", "<tool>", "<extra_id_3>", "NEW", "the", "é"]
    r = random.Random(1)
    # A text that begins with a space keeps the ids of sentencepiece, where Llama's class drops that space.
    texts = [r.choice(words) + "".join(r.choices([*words, " ", " ", "\n"], k=r.randrange(6))) for _ in range(500)]
    ours = built(mill, texts, tokenizer=str(folder), special_in_text="token", special_tokens=False)
    assert ours == AutoTokenizer.from_pretrained(folder)(texts, add_special_tokens=False)["input_ids"]


CASED = ["Bert", "ConvBert", "DistilBert", "Electra", "Funnel", "LayoutLM", "Lxmert", "MPNet", "MobileBert", "Splinter"]
BYTE_LEVEL = ["Bart", "Blenderbot", "Bloom", "CodeGen", "Deberta", "GPT2", "GPTNeoX", "Longformer", "Luke", "Roberta"]


@pytest.mark.parametrize("value", [None, False, True])
@pytest.mark.parametrize("name", CASED + BYTE_LEVEL)
def test_a_class_decides_between_the_two_files(mill, name, value):
    model, key = ("bert-base-cased", "do_lower_case") if name in CASED else ("roberta-base", "add_prefix_space")
    folder = mill.folder / "tokenizer"
    folder.mkdir()
    shutil.copy(MODELS / model / "tokenizer.json", folder)
    config = {"tokenizer_class": f"{name}Tokenizer"} | ({} if value is None else {key: value})
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    texts = ["Hello World", "Élan in 東京"]
    ours = built(mill, texts, tokenizer=str(folder), special_tokens=False)
    assert ours == AutoTokenizer.from_pretrained(folder)(texts, add_special_tokens=False)["input_ids"]


def test_a_model_with_other_ids_than_its_folder_is_refused(mill):
    with pytest.raises(AssertionError, match="the folder describes other ids"):
        built(mill, ["a"], tokenizer=str(MODELS / "xlm-roberta-base/sentencepiece.bpe.model"))


def random_pattern(r, depth=0):
    """Each alternative takes a character, since Recordmill refuses to repeat what may be empty."""
    members = ["a", "é", "1", "a-c", r"\w", r"\S", r"\h", r"\p{Lu}", r"\P{Han}", "[:alpha:]", "[:^punct:]", "[^b\n]"]

    def atom():
        lists = ("".join(r.choices(members, k=r.randint(1, 2))) for _ in range(r.randint(1, 2)))
        options = [*"ab1 .", r"\w", r"\W", r"\d", r"\s", "(?i:s|k)", f"[{r.choice(['', '^'])}{'&&'.join(lists)}]"]
        return r.choice(options) if depth == 2 or r.random() < 0.8 else f"(?>{random_pattern(r, depth + 1)})"

    def part():
        if r.random() < 0.3:
            return r.choice(["^", "$", r"\b", r"\B", r"\A", r"\Z", "(?=a)", r"(?!\S)", "(?<=a|1 )", r"(?<!\w)"])
        return atom() + r.choice(["", "?", "*", "+", "*?", "+?", "?+", "++", "{2}", "{,2}", "{1,3}+", "{2}?"])

    def alternative():
        parts = [atom(), *(part() for _ in range(r.randrange(3)))]
        return "".join(r.sample(parts, len(parts)))

    return "|".join(alternative() for _ in range(r.randint(1, 3)))


def test_patterns_mean_what_they_do_in_oniguruma(mill):
    r = random.Random(1)
    texts = ["".join(r.choices("aaabb11  \n.$²éÉSſ\u212a数\U00010d4a", k=r.randint(1, 12))) for _ in range(100)]
    patterns, features, oracles = [random_pattern(r) for _ in range(150)], {}, {}
    for number, pattern in enumerate(patterns):
        t = Tokenizer(models.BPE({c: i for i, c in enumerate(pre_tokenizers.ByteLevel.alphabet())}, []))
        t.normalizer, t.pre_tokenizer = normalizers.Replace(Regex(pattern), "#"), pre_tokenizers.ByteLevel()
        t.save(str(mill.folder / f"{number}.json"))
        features[f"p{number}"] = {"type": "tokens", "from": "text", "tokenizer": f"{number}.json"}
        oracles[f"p{number}"] = pattern, t
    records = cat(mill.build(features, ({"text": text} for text in texts)).folder)
    for key, (pattern, t) in oracles.items():
        assert [record[key] for record in records] == [own.ids for own in t.encode_batch(texts)], pattern


def test_pretraining(recipe):
    texts = dict.fromkeys(article["text"] for article in ARTICLES if len(article["text"]) >= 20)
    stream = [token for ids in families.expected(BPE, list(texts)) for token in [*ids, 0]]
    rows = load(recipe("pretraining"))
    real = [row["tokens"][: np.count_nonzero(row["tokens_segment_ids"])] for row in rows]
    assert sorted(real) == sorted(stream[start : start + 64] for start in range(0, len(stream), 64))
    assert {len(row["tokens"]) for row in rows} == {64}


def test_document_ids(recipe):
    expected = families.expected(BPE, [article["text"] for article in ARTICLES])
    assert load(recipe("document_ids")) == [{"ids": ids} for ids in expected]


def test_classification(recipe):
    oracle = Tokenizer.from_file(str(DATA / "tokenizers/wordpiece/tokenizer.json"))
    oracle.enable_truncation(40)
    oracle.enable_padding(length=40)
    names, encodings = ["earth", "food", "life", "other", "sky"], oracle.encode_batch([a["text"] for a in ARTICLES])
    assert load(recipe("classification")) == [
        {"input_ids": own.ids, "input_ids_mask": own.attention_mask, "label": names.index(article["topic"])}
        for own, article in zip(encodings, ARTICLES, strict=True)
    ]


def test_whole_documents_fill_98_percent_of_the_rows(mill):
    sizes = np.random.default_rng(1).lognormal(4.35, 1, 8000).astype(int).clip(1, 1024)
    assert 120 < sizes.mean() < 136
    mill.write_records({"ids": [number] * int(size)} for number, size in enumerate(sizes))
    dataset = mill.build_spec(
        features={"ids": {"dtype": "int32", "sequence_rank": 1}}, pack={"length": 1024, "method": "whole"}
    )
    assert sizes.sum() / (1024 * len(serialized(dataset.shards()))) >= 0.98
