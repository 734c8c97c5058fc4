"""The recipes that clean text."""

import json

from harness import ROOT, cat
from tokenizers import Tokenizer, decoders


def test_quality(recipe):
    assert [record["id"] for record in cat(recipe("quality"))] == [1, 2, 4, 7, 8, 9]


def test_web_text(recipe):
    tokenizer = Tokenizer.from_file(str(ROOT / "examples/data/tokenizers/bpe/tokenizer.json"))
    tokenizer.decoder = decoders.ByteLevel()
    folder = recipe("web_text", "--shuffle=false")
    text = tokenizer.decode([token for row in cat(folder) for token in row["tokens"]])
    assert "Bread needs" in text and "<email>" in text and "The wheel turned" in text
    assert not any(gone in text for gone in ("BREAD NEEDS", "example.com", "seven trays", "best shoes", "Sign in"))
    assert json.loads((folder / "manifest.json").read_text())["duplicates"] == 1
