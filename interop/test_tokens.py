"""Token ids equal those of tokenizers and sentencepiece."""

import families
import numpy as np
import pytest
import tensorflow as tf
from harness import ROOT
from loading import load, serialized
from samples import DATA, jsonl
from tokenizers import Tokenizer

MODELS = ROOT / "build/models"
PUBLISHED = [
    *(f"{name}/tokenizer.json" for name in ["gpt2", "roberta-base", "bert-base-uncased", "t5-small"]),
    *(f"{name}/tokenizer.json" for name in ["xlm-roberta-base", "SmolLM2-135M-Instruct"]),
    "t5-small/spiece.model",
    "xlm-roberta-base/sentencepiece.bpe.model",
]
TESTDATA = ROOT / "internal/rules/tokenizer/testdata"
TRAINED = [path.name for path in sorted(TESTDATA.glob("*")) if path.stem != "expected"]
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
    path = (trained if name in TRAINED else MODELS) / name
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
