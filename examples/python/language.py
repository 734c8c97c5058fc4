"""Tells the language of each text."""

from typing import Any

from py3langid.langid import MODEL_FILE, LanguageIdentifier

CLASSIFIER = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def identify(columns: dict[str, Any]) -> dict[str, Any]:
    languages, scores = zip(*map(CLASSIFIER.classify, columns["text"]), strict=True)
    return {"language": languages, "score": scores}
