"""Random templates give what Jinja2 gives under transformers, or else an error. SEEDS=FIRST:END tries others."""

import datetime
import os
import warnings

import pytest
from templates import VARIABLES, random_template, renderer
from transformers.utils.chat_template_utils import render_jinja_template

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:6000").split(":")))
MESSAGES = [{"role": "system", "content": ""}]
# What Jinja2 renders may be refused only with one of these.
REFUSALS = ("is not supported", "transformers would mark other text")


@pytest.fixture(scope="module")
def render(tmp_path_factory):
    return renderer(tmp_path_factory.mktemp("command"))


def reference(template):
    """Returns the text and what its generation blocks mark, or None."""
    try:
        with warnings.catch_warnings(action="ignore"):
            marks = "generation" in template
            texts, spans = render_jinja_template(
                [MESSAGES], chat_template=template, return_assistant_tokens_mask=marks, **VARIABLES
            )
    except Exception:
        return None
    marked = {i for start, end in (spans[0] if marks else []) for i in range(start, end)}
    return texts[0], "".join(c for i, c in enumerate(texts[0]) if i in marked)


def request(template, **options):
    loss = "assistant" if "generation" in template else "all"
    return {
        "Options": {"Template": template, "Loss": loss, **options},
        "Variables": VARIABLES,
        "Records": [{"Messages": MESSAGES}],
    }


def outcome(template, result):
    if "error" in result:
        return None
    spans = result["trained"] if "generation" in template else []
    return result["text"], b"".join(result["text"].encode()[span["Start"] : span["End"]] for span in spans).decode()


def test_random_templates(render):
    templates = [random_template(seed) for seed in SEEDS]
    wrong, rendered, refused = [], 0, 0
    for template, [result] in zip(templates, render(map(request, templates)), strict=True):
        theirs, ours = reference(template), outcome(template, result)
        rendered += theirs is not None
        if theirs and any(words in result.get("error", "") for words in REFUSALS):
            refused += 1
        elif ours != theirs:
            wrong.append((template, theirs, result))
    assert sorted(wrong, key=lambda case: len(case[0]))[:5] == []
    assert rendered > len(templates) / 2
    assert refused < rendered / 25


def test_strftime_now(render):
    directives = " ".join(
        "%" + letter for letter in [*"aAbhBpzZYymdejHIMSFDxTXRrcnt%fwu", "-d", "-m", "-H", "-e", "-I"]
    )
    for day in (datetime.datetime(2025, 3, 2), datetime.datetime(2024, 12, 31, 15, 4, 5)):
        [[result]] = render([request(f"{{{{ strftime_now('é {directives}') }}}}", Date=day.isoformat() + "Z")])
        assert result["text"] == day.strftime(f"é {directives}")
