"""Makes random Jinja templates, and renders templates through the command in interop/render."""

import json
import random
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from harness import ROOT

VARIABLES = {
    "s": ' Straße, ΟΔΟΣ é\n\nit\'s <b>"x"\x1c🙂 ',
    "t": "a,b,,c a",
    "n": 7,
    "big": 10**30,
    "f": 2.5,
    "nothing": None,
    "numbers": [3, -1, 2, 2.0, 0, True],
    "words": ["b", "A", "a", "", "ß c"],
    "d": {"b": 1, "A": [1e22, 1e-7, None, {}, []], "items": "x", "é": {"k": "\x01\x7f\u2028'"}},
    "rows": [
        {"role": "user", "n": 2, "in": {"k": 1}},
        {"role": "Tool", "n": 1},
        {"role": "user", "n": 2, "in": {"k": 0}, "more": None},
    ],
}
# A word after $ stands for a random choice from the list of that name. The lines before a "-" do not lead deeper.
GRAMMAR = {
    "text": r"""
        s; t; 'a'; ''; ' '; ','; "\n"; 'é\x41\u00df\101\q\é'; 'a' "b"; '<&>'; '12'; ' -1_0 '; '1.5e2'; 'x\r\ny\n'
        'ǆa ŉ aΣ'; 'role'; 'n'; 'items'
        -
        $text + $text; $any ~ $any; $text * $small; $text[$slice]; $text[$small]; $any|string; $any|trim; $any|safe
        $any|e; $text|trim($text); $any|upper; $any|lower; $any|title; $any|capitalize; $any|forceescape
        $any|center($int); $any|replace($text, $text); $text|replace($text, $any, $small); $text|indent
        $text|indent($small, $bool, $bool); $text|indent(width='> ', blank=true); $text|truncate($int, $bool, leeway=0)
        $text|reverse; $text|first; $text|last; $list|join; $list|join($text); rows|join(', ', attribute=$key)
        $text.join(words); $text.join($list); $any|tojson; $any|tojson(indent=$small)
        $any|tojson(ensure_ascii=true, sort_keys=$bool); $dict|tojson($bool, '\t'); $any|tojson(separators=(',', ':'))
        $list|tojson(indent=1, separators=[';', '=']); $text.strip(); $text.lstrip($text); $text.rstrip($text)
        $text.upper(); $text.lower(); $text.title(); $text.capitalize(); $text.replace($text, $text)
        $text.replace($text, $text, $small); $text.removeprefix($text); $text.removesuffix($text); $text.zfill($int)
        $text.ljust($int); $text.rjust($int, '*'); $text.center($int, 'é'); '%s' % $any
        '%r|%5s|%-4.2s%%' % ($any, $any, $any); '%d %+05d %x' % ($number, $int, $int); '%(b)s' % $dict
        '%.2f %e %g % 8.3G' % ($number, $number, $number, $number); '%s-%s'|format($any, $any); '%(a)s'|format(a=$any)
        '{} {{{}}}'.format($any, $any); '{1}{0!r}{k}'.format($any, $any, k=$any); '{0.role}{0[n]}'.format($dict)
        '{:>5}|{:*^6}|{:.1}'.format($any, $text, $text)
        '{:04d} {:+.1f} {:b} {:<07}'.format($int, $number, $int, $number)
        """,
    "small": "0; 1; 2; -1; 3; -2",
    "int": """
        n; 0; 1; 2; -3; 12; 0x1F; 1_0
        -
        $int + $int; $int - $int; $int * $int; $int // $int; $int % $int; -$int; $int ** 2; $list|length; $any|count
        $any|int; $text|int(5); $int|abs; $text|wordcount; $text.find($text); $text.rfind($text, $small)
        $text.count($text); $text.count($text, $small, $int); $text.index($text); $list.count($any); $list.index($any)
        $list|sum; $bool + 1
        """,
    "number": """
        f; 0.1; 1e16; -0.0; 2.0; 1.5e-5; n; 123456.789
        -
        $int; $number + $number; $number - $int; $number * $number; $number / $number; $number // $number
        $number % $number; $any|float; $number|round; $number|round(1); $number|round(2, 'floor'); $number|abs
        $number|round(method='ceil'); rows|sum(attribute='n', start=$number); +$number
        """,
    "bool": """
        true; False
        -
        $any == $any; $any != $any; $number < $number; $text >= $text; $list <= $list; $int < $int <= $int
        big > $number; $any in $list; $text in $text; $any not in $dict; not $any; $any is $test; $any is not $test
        $any is eq $any; $int is divisibleby $small; $any is in $list; $any is sameas none; $any is sameas false
        $text.startswith($text); $text.endswith(($text, $text)); $text.startswith($text, $small, $int); $text.isdigit()
        $text.isalpha(); $text.isspace(); $text.isalnum(); $text.islower(); $text.isupper(); $text.isascii()
        $dict == $dict; $list == $list
        """,
    "test": """
        defined; undefined; none; boolean; true; false; integer; float; number; string; mapping; sequence; iterable
        callable; escaped; lower; upper; even; odd; filter; test
        """,
    "key": "'role'; 'n'; 'in.k'; 'more'; 0; 'items'",
    "slice": ":; 1:; :-1; ::-1; $small:$int; $int:$small:$small; ::2; none:$small",
    "list": """
        numbers; words; rows; []; (1, 'a'); (); [[1, 2], [0, 3]]; [('a', 1), ('b', 2)]
        -
        [$any, $any,]; ($any,); $list + $list; $list * $small; $list[$slice]; $any|list; $lazy|list; $lazy|list; $lazy
        $text.split(); $text.split($text); $text.split($text, $small); $text.split(none, $small); $text.rsplit($text, 1)
        $text.rsplit(maxsplit=$small); $text.splitlines(); $text.splitlines(true); $text.partition($text)
        $text.rpartition($text); $dict.items(); $dict.keys(); $dict.values()|list; $dict|dictsort; $list|sort
        $dict|dictsort($bool, reverse=$bool); $dict|dictsort(by='value'); words|sort($bool, $bool); $list.copy()
        rows|sort(attribute='n,role'); rows|sort(true, attribute=$key); range($int)|list
        range($int, $small, $small)|list
        """,
    "lazy": """
        numbers|select; words|reject; d|items
        -
        $list|select('$test'); $list|reject('equalto', $any); $list|select('>', 1); rows|selectattr($key); $any|items
        rows|rejectattr($key, '$test'); rows|selectattr('role', 'in', $any); $list|map('string'); $list|map('trim')
        rows|map(attribute=$key); $list|map(attribute=$key, default=$any); words|map('replace', 'a', $text)
        $any|reverse; $list|unique; words|unique($bool); rows|unique(attribute=$key); $list|batch(2)
        $list|batch(4, $any); $lazy|select
        """,
    "dict": """
        d; {}; rows[0]; {'b': 1}; {1: 'a', 1.0: 'b', none: 2, (1, 2): 3}
        -
        {$text: $any, $any: $any}; dict(a=$any, b=$any); dict($dict, b=2); dict($list); rows[$small]; $dict.copy()
        dict(**$dict); dict.fromkeys(words)
        """,
    "name": "x; y; x; y; n; missing",
    "any": """
        $name; $name; nothing; big; ns.a; $text; $int; $list; $dict; $bool; $number
        -
        $text; $text; $int; $number; $bool; $list; $dict; $any if $any else $any; $any if $bool; $any and $any
        $any or $any; $dict.b; $dict[$text]; $dict.get($text); $dict.get($any, $any); $any.role; $any[$any]; $list.0
        $list|first; $list|last; $lazy|first; $list|min; $list|max; rows|max(attribute='n'); $any|default($any)
        $any|d($any, true); $any + $any; $any * $small; $any|attr('role'); $any.pop is defined; $any.items is defined
        $any['keys'] is defined; $any.count is defined; $any.title is defined; $any.append is defined; mac($any)
        mac(y=$any); mac(*$list)
        """,
    "loop": """
        loop.index; loop.index0; loop.first; loop.last; loop.length; loop.revindex; loop.revindex0; loop.previtem
        loop.nextitem; loop.cycle('a', 'b'); loop.changed(x); loop.depth; loop|length; x
        """,
    "data": "a; ␣; ␣␣; ⏎; ⏎␣␣; b⏎; ␣⏎⏎; é␣; ⇥; ␍⏎; {; }; ⍽",
    "pass": """
        {{ $loop }}; {{ x }}
        -
        $body; $body{{ $loop }}; $pass$pass; {% if $bool %}{% break %}{% endif %}$pass
        {% if $loop %}{% continue %}{% endif %}$pass
        {% set y %}a{% if $loop %}{% break %}{% endif %}{% endset %}{{ y }}
        """,
    "body": """
        $data; $data; {{ $name }}; {{ $any }}; {% set $name = $int %}; {# a #}; {{ ns.a }}
        -
        $body$body; $body$body$body; $data$body$data; {{ $any }}; {% set $name = $any %}; {% set x, y = $any, $any %}
        {% set ns.a = ns.a ~ $any %}; {% set ns.a = $any %}; {% if $any %}$body{% endif %}; {% print $any, $any %}
        {% if $bool %}$body{% elif $any %}$body{% else %}$body{% endif %}; {% for x in $list %}$pass{% endfor %}
        {% for x in $any %}$pass{% else %}$body{% endfor %}; {% for x in $lazy if $any %}$pass{% endfor %}
        {% for x, y in $dict|items if y %}$pass{% endfor %}
        {% for x in numbers if ns.a != x %}{% set ns.a = 2 %}$pass{% endfor %}
        {% for x in [[1, [2]], 3] recursive %}$pass{{ loop(x) if x is iterable }}{% endfor %}
        {% set $name %}$body{% endset %}; {% set x | trim | upper %}$body{% endset %}
        {% filter upper %}$body{% endfilter %}; {% with x = $any, y = x %}$body{% endwith %}
        {% raw %}$data{{ x }}$data{% endraw %}; {% macro own(x, z=n) %}$body{{ z }}{% endmacro %}$body{{ own($any) }}
        {% generation %}$body{% endgeneration %}
        {% macro own() %}{{ varargs }}{{ kwargs }}{% endmacro %}{{ own($any, k=$any) }}
        {% macro around(y) %}[{{ caller(y) }}]{% endmacro %}{% call(x) around($any) %}$body{% endcall %}
        {% set g = $lazy %}{{ g|first }}{{ g|list }}{{ g|list }}{{ not g }}
        {% set c = cycler(1, 2) %}{% set j = joiner() %}{{ j() }}{{ c.next() }}{{ j() }}{{ c.current }}
        """,
}
PREAMBLE = "{% set ns = namespace(a='') %}{% macro mac(x=1, y=2) %}{{ x }}:{{ y }}{% endmacro %}"
SPACES = str.maketrans({"␣": " ", "⏎": "\n", "⇥": "\t", "␍": "\r", "⍽": "\xa0"})
# These are put in as they are, and an expression mostly within parentheses.
BARE = {"test", "slice", "name", "data", "pass", "body", "key"}


def choices(lines: str) -> list[str]:
    return [choice for line in lines.split("\n") for choice in line.strip().split("; ") if choice]


RULES = {name: [choices(part) for part in text.split("        -\n")] for name, text in GRAMMAR.items()}


def expand(chance: random.Random, rule: str, depth: int) -> str:
    goes_deeper = depth > 0 and chance.random() < 0.8
    first, *rest = chance.choice(RULES[rule][-1 if goes_deeper else 0]).split("$")
    text = first
    for piece in rest:
        inner = max((name for name in RULES if piece.startswith(name)), key=len)
        text += expand(chance, inner, depth - 1) + piece[len(inner) :]
    return text if rule in BARE or chance.random() < 0.1 else f"({text})"


def with_signs(chance: random.Random, template: str) -> str:
    """Gives some tags a sign that controls white space."""
    for symbol, signed in {"{% ": "{%@ ", " %}": " @%}", "{{ ": "{{@ ", "{# ": "{#@ ", " #}": " @#}"}.items():
        first, *rest = template.split(symbol)
        template = first + "".join(signed.replace("@", chance.choice(["", "", "", "-", "+"])) + piece for piece in rest)
    return template.replace("raw +%}", "raw %}").replace(" }}", chance.choice([" }}", " -}}"]))


def random_template(seed: int) -> str:
    chance = random.Random(seed)
    if seed % 2:
        return PREAMBLE + "{{ " + expand(chance, "any", chance.randint(2, 4)) + " }}"
    return PREAMBLE + with_signs(chance, expand(chance, "body", chance.randint(2, 4))).translate(SPACES)


def renderer(folder: Path) -> Callable[[Iterable[Any]], list[Any]]:
    """Builds the command, and returns what takes its requests and gives its results."""
    command = folder / "render"
    subprocess.run(["go", "build", "-o", command, "./interop/render"], cwd=ROOT, check=True)

    def render(requests: Iterable[Any]) -> list[Any]:
        lines = "".join(json.dumps(request) + "\n" for request in requests)
        done = subprocess.run([command], input=lines, capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.split("\n") if line]

    return render
