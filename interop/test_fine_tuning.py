"""The layouts of fine-tuning equal what transformers and Grain make of the same records."""

import csv
import json
import random
from collections import Counter

import grain
import numpy as np
import pytest
from harness import ROOT, cat
from loading import load
from samples import DATA, jsonl
from tokenizers.decoders import ByteLevel
from transformers import PreTrainedTokenizerFast

MODELS = ROOT / "build/models"
BPE = PreTrainedTokenizerFast.from_pretrained(DATA / "tokenizers/bpe")
WORDS = ["a", "the", "Zürich", "unbelievable", "don't", "3.14", "東京", "🙂", "New York", "x" * 30, "(so)"]


def file(model):
    return str(MODELS / model / "tokenizer.json")


def reference(model, **options):
    return PreTrainedTokenizerFast(tokenizer_file=file(model), **options)


def sentences(seed, count=60):
    r = random.Random(seed)
    return [r.choices(WORDS, k=r.randint(1, 9)) for _ in range(count)]


def tokens(model, **keys):
    return {"t": {"type": "tokens", "from": "a", "tokenizer": str(MODELS / model)} | keys}


@pytest.mark.parametrize("model", ["bert-base-uncased", "roberta-base", "xlm-roberta-base", "t5-small", "gpt2"])
@pytest.mark.parametrize("side", ["end", "start"])
@pytest.mark.parametrize("length", [15, 16])
def test_pairs(mill, model, side, length):
    records = [{"a": " ".join(a), "b": " ".join(b)} for a, b in zip(sentences(1), sentences(2), strict=True)]
    ours = cat(mill.build(tokens(model, pair="b", max_length=length, truncate=side, pad=0), records).folder)
    theirs = reference(model, truncation_side={"end": "right", "start": "left"}[side])
    theirs.pad_token_id = 0
    settings = {"truncation": True, "padding": "max_length", "max_length": length, "return_token_type_ids": True}
    for record, own in zip(records, ours, strict=True):
        want = theirs(record["a"], record["b"], **settings)
        assert own == {"t": want["input_ids"], "t_mask": want["attention_mask"], "t_type_ids": want["token_type_ids"]}


def word_ids(encoding):
    return [-1 if word is None else word for word in encoding.word_ids()]


@pytest.mark.parametrize("model", ["bert-base-uncased", "roberta-base", "xlm-roberta-base", "t5-small"])
@pytest.mark.parametrize("is_pair", [False, True])
def test_words(mill, model, is_pair):
    records = [{"a": a, "b": b} for a, b in zip(sentences(3), sentences(4), strict=True)]
    keys = {"pair": "b"} if is_pair else {}
    ours = cat(mill.build(tokens(model, words=True, max_length=20, **keys), records).folder)
    theirs = reference(model)
    for record, own in zip(records, ours, strict=True):
        texts = [record["a"], record["b"]] if is_pair else [record["a"]]
        want = theirs(*texts, is_split_into_words=True, truncation=True, max_length=20)
        assert (own["t"], own["t_word_ids"]) == (want["input_ids"], word_ids(want))


def completed(tokenizer, prompt, completion):
    """Gives the ids of both together, with 0 for those that end within the prompt."""
    found = tokenizer(prompt + completion, return_offsets_mapping=True, add_special_tokens=False)
    return found["input_ids"], [int(end > len(prompt)) for _, end in found["offset_mapping"]]


@pytest.mark.parametrize("model", ["bert-base-uncased", "gpt2", "xlm-roberta-base", "SmolLM2-135M-Instruct"])
def test_prompt_and_completion(mill, model):
    r, texts = random.Random(5), [" ".join(words) + " end" for words in sentences(5)]
    records = [{"p": text[:cut], "a": text[cut:]} for text in texts for cut in [r.randrange(len(text))]]
    ours = cat(mill.build(tokens(model, prompt="p", special_tokens=False), records).folder)
    theirs = reference(model)
    assert [(own["t"], own["t_loss_mask"]) for own in ours] == [completed(theirs, r["p"], r["a"]) for r in records]


def test_alpaca(recipe):
    for task, own in zip(
        json.loads((DATA / "instructions/tasks.json").read_text()), load(recipe("alpaca")), strict=True
    ):
        given = f"\n\n### Input:\n{task['input']}" if task["input"] else ""
        ids, mask = completed(BPE, f"### Instruction:\n{task['instruction']}{given}\n\n### Response:\n", task["output"])
        assert own == {"tokens": [*ids, BPE.pad_token_id], "tokens_loss_mask": [*mask, 1]}


def chatted(messages, first_trained=0):
    """Gives transformers' ids and mask, from a template that marks the assistant's turns from some message on."""
    template = (
        "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' }}"
        "{% if m.role == 'assistant' and loop.index0 >= first %}"
        "{% generation %}{{ m.content }}<|im_end|>{% endgeneration %}"
        "{% else %}{{ m.content }}<|im_end|>{% endif %}{{ '\\n' }}{% endfor %}"
    )
    settings = {"return_dict": True, "return_assistant_tokens_mask": True, "first": first_trained}
    found = BPE.apply_chat_template(messages, chat_template=template, **settings)
    assert found["input_ids"] == BPE.apply_chat_template(messages, return_dict=True)["input_ids"]
    return found["input_ids"], found["assistant_masks"]


def test_dpo(recipe):
    for pair, own in zip(jsonl(DATA / "preferences/pairs.jsonl"), load(recipe("dpo")), strict=True):
        for key in ("chosen", "rejected"):
            assert (own[key], own[key + "_loss_mask"]) == chatted(pair["prompt"] + pair[key], len(pair["prompt"]))


def test_sharegpt(recipe):
    roles, found = {"human": "user", "gpt": "assistant", "system": "system"}, []
    for row in load(recipe("sharegpt")):
        segments = np.array(row["tokens_segment_ids"])
        for segment in range(1, segments.max() + 1):
            found.append(
                tuple(np.array(row[key])[segments == segment].tolist() for key in ("tokens", "tokens_loss_mask"))
            )
    chats = [chat["conversations"] for chat in jsonl(DATA / "dialogues/dialogues.jsonl")]
    want = [chatted([{"role": roles[m["from"]], "content": m["value"]} for m in chat]) for chat in chats]
    assert sorted(found) == sorted(want)


def test_last_turn_and_generation_prompt(mill):
    messages = jsonl(DATA / "tutoring/conversations.jsonl")[0]["messages"]
    feature = {"type": "tokens", "tokenizer": str(DATA / "tokenizers/bpe"), "from": "m"}
    chats = {"last": {"loss": "last_turn"}, "all": {"loss": "all"}, "open": {"generation_prompt": True}}
    (own,) = cat(mill.build({name: feature | {"chat": chat} for name, chat in chats.items()}, [{"m": messages}]).folder)
    ids, mask = chatted(messages, len(messages) - 1)
    prompted = BPE.apply_chat_template(messages, add_generation_prompt=True, return_dict=True)["input_ids"]
    assert own == {"last": ids, "last_loss_mask": mask, "all": ids, "all_loss_mask": [1] * len(ids), "open": prompted}


def test_token_classification(recipe):
    theirs = PreTrainedTokenizerFast(
        tokenizer_file=str(DATA / "tokenizers/wordpiece/tokenizer.json"), pad_token="[PAD]"
    )
    names = ["O", "B-PLACE", "I-PLACE", "B-DAY"]
    built = load(recipe("token_classification"))
    for sentence, own in zip(jsonl(DATA / "entities/sentences.jsonl"), built, strict=True):
        want = theirs(sentence["words"], is_split_into_words=True, truncation=True, padding="max_length", max_length=32)
        labels = [-100] * 32
        for word in set(want.word_ids()) - {None}:
            labels[want.word_to_tokens(word).start] = names.index(sentence["tags"][word])
        assert own == {
            "tokens": want["input_ids"],
            "tokens_mask": want["attention_mask"],
            "tokens_word_ids": word_ids(want),
            "labels": labels,
        }


def test_packing_with_a_length_and_a_filling_for_each_feature(mill):
    r, lengths = random.Random(6), {"inputs": 24, "labels": 8}
    records = [{"inputs": [n] * r.randint(1, 12), "labels": [n] * r.randint(1, 5)} for n in range(1, 300)]
    mill.write_records(records)
    features = {name: {"dtype": "int32", "sequence_rank": 1} for name in lengths}
    pack = {"length": lengths, "method": "whole", "fill": {"labels": -100}}
    rows = load(mill.build_spec(features=features, pack=pack).folder)

    def packed(chosen, bins):
        source = grain.MapDataset.source([{key: np.array(v) for key, v in record.items()} for record in chosen])
        settings = {"length_struct": lengths, "padding_struct": {"inputs": 0, "labels": -100}, "shuffle_bins": False}
        found = grain.experimental.FirstFitPackIterDataset(source.to_iter_dataset(), num_packing_bins=bins, **settings)
        return [{key: value.tolist() for key, value in row.items()} for row in found]

    members = [list(dict.fromkeys(n for n in row["inputs"] if n)) for row in rows]
    assert sorted(n for row in members for n in row) == list(range(1, 300))
    assert rows == [row for numbers in members for row in packed([records[n - 1] for n in numbers], 1)]
    assert len(rows) <= 1.05 * len(packed(records, 128))


def test_chat_layouts(recipe):
    roles = {"human": "user", "gpt": "assistant", "system": "system"}
    want = [("tutoring", own["tokens"], own["tokens_loss_mask"]) for own in load(recipe("chat_tuning"))]
    for chat in jsonl(DATA / "dialogues/dialogues.jsonl"):
        messages = [{"role": roles[m["from"]], "content": m["value"]} for m in chat["conversations"]]
        want.append(("dialogues", *chatted(messages)))
    for task in json.loads((DATA / "instructions/tasks.json").read_text()):
        question = "\n\n".join(filter(None, [task["instruction"], task["input"]]))
        messages = [{"role": "user", "content": question}, {"role": "assistant", "content": task["output"]}]
        want.append(("instructions", *chatted(messages)))
    got = [(own["source"], own["tokens"], own["tokens_loss_mask"]) for own in cat(recipe("chat_layouts"))]
    assert sorted(got) == sorted(want)


def test_mixture(recipe):
    folder = recipe("mixture", "--shuffle=false")
    with (DATA / "mixture/books.csv").open() as books, (DATA / "mixture/faq.tsv").open() as faq:
        texts = {
            "web": {r["text"] for r in jsonl(DATA / "articles/articles.jsonl") if len(r["text"]) >= 20},
            "books": {r["content"] for r in csv.DictReader(books)},
            "faq": {r["q"] + "\n" + r["a"] for r in csv.DictReader(faq, delimiter="\t")},
        }
    ids = [t for row in load(folder) for t, s in zip(row["tokens"], row["tokens_segment_ids"], strict=True) if s]
    uses = Counter(ByteLevel().decode(BPE.convert_ids_to_tokens(ids)).split("<|endoftext|>")[:-1])
    size = {text: len(BPE(text)["input_ids"]) + 1 for own in texts.values() for text in own}
    assert set(uses) <= set(size) and max(uses.values()) == 2
    counted = json.loads((folder / "manifest.json").read_text())["sources"]
    for name, share in {"web": 0.7, "books": 0.2, "faq": 0.1}.items():
        tokens = sum(size[text] * uses[text] for text in texts[name])
        assert counted[name]["tokens"] == tokens
        assert abs(tokens - share * len(ids)) <= max(size.values())
