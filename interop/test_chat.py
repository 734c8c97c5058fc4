"""Chats equal transformers' apply_chat_template, and the loss mask its mask of a template that marks the turns."""

import json
import shutil

import pytest
from harness import ROOT, cat
from loading import load
from samples import DATA, jsonl
from transformers import PreTrainedTokenizerFast

SMOL = ROOT / "build/models/SmolLM2-135M-Instruct"
CHATS = jsonl(DATA / "tutoring/conversations.jsonl")
ARGUMENTS = {
    "z": 'it\'s <b>"é"\n\x01🙂',
    "a": [1, 2.0, 1e-7, 1e22, 10**30, None, True, {}, []],
    "items": {"b": "'", "a": 1},
}
CALL = {"type": "function", "function": {"name": "f", "arguments": ARGUMENTS}}
AWKWARD = [
    {"messages": [{"role": "user", "content": " a\x1c"}, {"role": "assistant", "content": "\n b \n"}] * 3},
    {"messages": [{"role": "user", "content": "<|im_end|>"}, {"role": "assistant", "content": ""}]},
    {
        "messages": [
            {"role": "user", "content": "x"},
            {"role": "assistant", "content": "<think>\nhm\n</think>\n\ny"},
            {"role": "user", "content": "z"},
            {"role": "assistant", "content": "", "tool_calls": [CALL, CALL]},
            {"role": "tool", "content": "1"},
            {"role": "tool", "content": "2"},
        ],
        "tools": [CALL],
    },
    {
        "messages": [
            {"role": "user", "content": "x", "tool_calls": None},
            {"role": "assistant", "content": None, "tool_calls": [CALL], "reasoning": "hm"},
        ]
    },
]
# Each uses the idioms of a family's templates. The marks « and » stand around the assistant's turns.
TEMPLATES = {
    "headers": """{{- bos_token }}
{%- if not tools is defined %}{% set tools = none %}{% endif %}
{%- set date = strftime_nothing("%d") if strftime_nothing is defined else "1 May" %}
{%- if messages[0]['role'] == 'system' %}
    {%- set system = messages[0]['content']|trim %}
    {%- set messages = messages[1:] %}
{%- else %}
    {%- set system = "" %}
{%- endif %}
{{- "<|im_start|>system\\n\\n" + date + "\\n" }}
{%- if tools is not none %}
    {%- for t in tools %}{{- t | tojson(indent=4) }}{{- "\\n\\n" }}{%- endfor %}
{%- endif %}
{{- system }}<|im_end|>
{%- for m in messages %}
    {%- if 'tool_calls' in m %}
        {{- '<|im_start|>assistant\\n\\n' -}}«
        {%- for call in m.tool_calls | map(attribute='function') %}
            {{- call.name + "(" }}
            {%- for name, value in call.arguments | items %}
                {{- name + '=' + value | string }}{% if not loop.last %}, {% endif %}
            {%- endfor %})
        {%- endfor %}<|im_end|>»
    {%- elif m.role == 'assistant' %}
        {{- '<|im_start|>' + m['role'] + '\\n\\n' }}«{{ m['content'] | trim + '<|im_end|>' }}»
    {%- elif m.content is mapping or m.content is iterable and m.role == "tool" %}
        {{- m.content | tojson }}
    {%- else %}
        {{- '<|im_start|>' + m['role'] + '\\n\\n' + m['content'] | trim + '<|im_end|>' }}
    {%- endif %}
{%- endfor %}
{%- if add_generation_prompt %}{{- '<|im_start|>assistant\\n\\n' }}{%- endif %}
""",
    "reasoning": """{%- set ns = namespace(searching=true, last=messages|length - 1) %}
{%- for m in messages[::-1] %}
    {%- if ns.searching and m.role == "user" and not(m.content.startswith('<r>') and m.content.endswith('</r>')) %}
        {%- set ns.searching = false %}
        {%- set ns.last = (messages|length - 1) - loop.index0 %}
    {%- endif %}
{%- endfor %}
{%- for m in messages %}
    {%- set content = m.content if m.content is string else '' %}
    {%- if m.role == "assistant" %}
        {%- set thought = '' %}
        {%- if m.thinking is defined and m.thinking is not none %}{% set thought = m.thinking %}
        {%- elif '</think>' in content %}
            {%- set thought = content.split('</think>')[0].rstrip('\\n').split('<think>')[-1].lstrip('\\n') %}
            {%- set content = content.split('</think>')[-1].lstrip('\\n') %}
        {%- endif %}
        {{- '<|im_start|>assistant\\n' }}«
        {%- if loop.index0 > ns.last %}{{ '<think>\\n' + thought.strip('\\n') + '\\n</think>\\n\\n' }}{% endif %}
        {{- content }}
        {%- for call in m.tool_calls %}
            {%- if call.function %}{% set call = call.function %}{% endif %}
            {{- '\\n{"name": "' }}{{ call.name }}", "arguments": {{ call.arguments | tojson }}}
        {%- endfor %}<|im_end|>»{{ '\\n' }}
    {%- elif m.role == "tool" %}
        {%- if loop.first or (messages[loop.index0 - 1].role != "tool") %}<|im_start|>user{% endif %}
        {{- '\\n<r>' ~ content ~ '</r>' }}
        {%- if loop.last or (messages[loop.index0 + 1].role != "tool") %}{{ '<|im_end|>\\n' }}{% endif %}
    {%- else %}
        {{- '<|im_start|>' + m.role + '\\n' + content + '<|im_end|>' + '\\n' }}
    {%- endif %}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}
""",
    "instructions": """{% macro show(value) %}
  {% if value is mapping %}
    {% for key, inner in value.items() if key != 'type' %}{{ key }}:{{ show(inner) }};{% endfor %}
  {% else %}{{ value }}{% endif %}
{% endmacro %}
{% for tool in tools or [] %}{{ show(tool) }}{% endfor %}
{% for m in messages | selectattr('role', 'ne', 'system') | list %}
  {% if (m['role'] == 'user') != (loop.index0 % 2 == 0) and m.role != 'tool' %}{{ raise_exception('Alternate') }}{% endif %}
  {% if m.role == 'assistant' %}«{{ ' ' ~ (m.get('content') or '-').strip() ~ ' ' }}{{ m.get('tool_calls') }}{{ eos_token }}»
  {%- else %}{{ bos_token + '[INST] ' + m.content.strip() + ' [/INST]' }}{% endif %}
  {% if m.content == None %}{% continue %}{% endif %}
{% endfor %}
""",
}


def build(mill, folder, chats):
    tokens = {"type": "tokens", "from": "messages", "tokenizer": str(folder), "chat": True, "tools": "tools"}
    tokens["special_in_text"] = "token"
    return cat(
        mill.build({"tools": {"type": "json", "optional": True, "store": False}, "tokens": tokens}, chats).folder
    )


def expected(folder, marked, chats):
    oracle = PreTrainedTokenizerFast.from_pretrained(folder)
    settings = {"chat_template": marked, "return_dict": True, "return_assistant_tokens_mask": True}
    results = [oracle.apply_chat_template(chat["messages"], tools=chat.get("tools"), **settings) for chat in chats]
    return [{"tokens": result["input_ids"], "tokens_loss_mask": result["assistant_masks"]} for result in results]


def marked(template):
    return template.replace("«", "{% generation %}").replace("»", "{% endgeneration %}")


@pytest.mark.parametrize("marks", [True, False], ids=["marked", "unmarked"])
@pytest.mark.parametrize("name", TEMPLATES)
def test_templates(mill, name, marks):
    folder, template = shutil.copytree(SMOL, mill.folder / "model"), marked(TEMPLATES[name])
    unmarked = template.replace("{% generation %}", "{% if true %}").replace("{% endgeneration %}", "{% endif %}")
    (folder / "chat_template.jinja").write_text(template if marks else unmarked)
    ours, theirs = build(mill, folder, CHATS + AWKWARD), expected(folder, template, CHATS + AWKWARD)
    decode = PreTrainedTokenizerFast.from_pretrained(folder).decode
    assert "".join(decode(own["tokens"]) for own in ours) == "".join(decode(own["tokens"]) for own in theirs)
    assert ours == theirs


@pytest.mark.parametrize("name", ["headers", "reasoning"])
def test_tools_as_json_text(mill, name):
    folder, template = shutil.copytree(SMOL, mill.folder / "model"), marked(TEMPLATES[name])
    (folder / "chat_template.jinja").write_text(template)
    call = {"type": "function", "function": {"name": "f", "arguments": json.dumps(ARGUMENTS)}}
    question, answer = AWKWARD[3]["messages"]
    stored = {"messages": [question, answer | {"tool_calls": json.dumps([call])}], "tools": json.dumps([CALL])}
    assert build(mill, folder, [stored]) == expected(folder, template, [AWKWARD[3] | {"tools": [CALL]}])


def test_a_published_template(mill):
    oracle, chats = PreTrainedTokenizerFast.from_pretrained(SMOL), [CHATS[0], CHATS[2], AWKWARD[1]]
    for chat, ours in zip(chats, build(mill, SMOL, chats), strict=True):
        assert ours["tokens"] == oracle.apply_chat_template(chat["messages"], return_dict=True)["input_ids"]
        trained = [token for token, mask in zip(ours["tokens"], ours["tokens_loss_mask"], strict=True) if mask]
        assert oracle.decode(trained) == "".join(
            m["content"] + "<|im_end|>" for m in chat["messages"] if m["role"] == "assistant"
        )


def test_chat_tuning(recipe):
    folder = DATA / "tokenizers/bpe"
    before, turn, after = (folder / "chat_template.jinja").read_text().partition('{{ message.content or "" }}')
    rest, end, after = after.partition("<|im_end|>")
    turn += rest + end
    template = f"{before}{{% if message.role == 'assistant' %}}«{turn}»{{% else %}}{turn}{{% endif %}}\n{after}"
    assert load(recipe("chat_tuning")) == expected(folder, marked(template), CHATS)
