"""Writes classes.txt and oniguruma/properties.txt in internal/rules/tokenizer: how tokenizers sees each code point.

Its parts use several versions of Unicode, none of them Go's, so the classes are found by asking it.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

from tokenizers import Regex, normalizers, pre_tokenizers

CHARACTERS = [chr(point) for point in range(0x110000) if not 0xD800 <= point < 0xE000]
# The library takes quadratic time on some long texts.
CHUNKS = [CHARACTERS[start : start + 256] for start in range(0, len(CHARACTERS), 256)]
PATH = Path(__file__).resolve().parent.parent / "internal/rules/tokenizer/classes.txt"
PROPERTIES_PATH = PATH.parent / "oniguruma/properties.txt"
HEADER = "# Written by interop/character_classes.py."
PROPERTIES = """
    Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl Zp Cc Cf Co
    Alpha Upper Lower Space Ideographic Emoji Emoji_Presentation Emoji_Modifier Extended_Pictographic
    Common Inherited Latin Greek Cyrillic Armenian Georgian Hebrew Arabic Syriac Thaana Ethiopic Tifinagh
    Devanagari Bengali Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam Sinhala Thai Lao Tibetan Myanmar Khmer
    Mongolian Han Hiragana Katakana Hangul Bopomofo Yi
"""


def removed_by(change: Callable[[str], str]) -> set[str]:
    return {character for chunk in CHUNKS for character in set(chunk) - set(change("".join(chunk)))}


def matching(pattern: str) -> set[str]:
    return removed_by(normalizers.Replace(Regex(pattern), "").normalize_str)


def pieces(splitter: pre_tokenizers.PreTokenizer) -> list[str]:
    """Splits all the characters, with a letter between each two."""
    return [piece for chunk in CHUNKS for piece, _ in splitter.pre_tokenize_str("a" + "a".join(chunk) + "a")]


def alone(splitter: pre_tokenizers.PreTokenizer) -> set[str]:
    return {piece for piece in pieces(splitter) if len(piece) == 1} - {"a"}


def each(normalizer: normalizers.Normalizer, before: str = "") -> dict[str, str]:
    """Maps each character that is changed, after the given text, to the result."""
    results = ((character, normalizer.normalize_str(before + character)) for character in CHARACTERS)
    return {character: result for character, result in results if result != before + character}


def ranges(characters: Iterable[str]) -> str:
    points = set(map(ord, characters))
    firsts, lasts = (sorted(point for point in points if point + step not in points) for step in (-1, 1))
    return " ".join(f"{first:x}-{last:x}" for first, last in zip(firsts, lasts, strict=True))


def text() -> str:
    def bert(clean: bool = False, accents: bool = False) -> normalizers.Normalizer:
        return normalizers.BertNormalizer(clean, False, accents, False)

    spaces = matching(r"\s")
    classes = {
        "letter": matching(r"\p{L}"),
        "number": matching(r"\p{N}"),
        "space": spaces,
        "word": set(CHARACTERS) - spaces - alone(pre_tokenizers.Whitespace()),
        "digit": alone(pre_tokenizers.Digits(True)),
        "punctuation": alone(pre_tokenizers.Punctuation()),
        "control": removed_by(bert(clean=True).normalize_str) - spaces | set("\v\f\x85"),
        "accent": {character for character, result in each(bert(accents=True)).items() if not result},
        "mark": removed_by(normalizers.StripAccents().normalize_str),
        # U+0345 has the highest combining class, so any other moves in front of it.
        "normalizable": {*each(normalizers.NFKD(), "a\u0345"), "\u0345"},
    }
    lower = each(normalizers.Lowercase())
    pairs = " ".join(f"{ord(upper):x}-{ord(result):x}" for upper, result in lower.items() if len(result) == 1)
    lines = [f"{name} {ranges(characters)}" for name, characters in classes.items()]
    return "\n".join([HEADER, *lines, f"lower {pairs}", ""])


def properties() -> str:
    lines = [name + " " + ranges(matching(rf"\p{{{name}}}")) for name in PROPERTIES.split()]
    return "\n".join([HEADER, *lines, ""])


if __name__ == "__main__":
    PATH.write_text(text())
    PROPERTIES_PATH.write_text(properties())
