"""Seeded files of values and chart folders, in the odd forms that helm may or may not read."""

import json

WORDS = """
y N yes Off TRUE tRue ~ null Null 0 -0 007 089 0o17 0O17 0x1F 0X1f -0x1F 0b11 0B1 1_000 _1 1_ +12 1. .5 -.5 ._5 .5_0 1e3
1E+3 1.5e3 1e999 12e03 1.10 9007199254740993 18446744073709551616 1:30 2001-12-14 = << 2001-12-14T21:59:43Z - -- -a a:b
a#b a,b a?b ?a :a a] 100m 1.2.3 + . 0x 0xG e3 é $HOME %a a% -.inf.
"""
SCALARS = [
    *WORDS.split(),
    *('""', "''", '"y"', "'it''s'", r'"it\'s"', r'"a\tb\x41\u00e9"', r'"\/"', r'"\ "', r'"\N\_"'),
    *("!!str 12", "!!int '12'", "!!float 1", "!!bool y", "!!binary aGk=", "!Ref name", "!Ref", "! 12", "!!null ~"),
    *("&own a", "&own", "*word", "*base", "a # note", '"a"# note', "'a'#note"),
    *('"a\n  b"', "a\n    b", "a\tb", "a\u0085", "a\u2028b", '"a\u2028b"', "a\u00a0"),
]
KEYS = [*"abcde", "y", "on", "1", "0x1F", "1.5", "2.0", '"a"', "'b c'", "a b", "*word", "*word ", "a.b", "-a", "é"]
HEADERS = ["|", "|-", "|+", ">", ">-", ">+", "|2", "| # note", "|#note"]
PATTERNS = [
    *("*.txt", "*.[Dd]ump", "[a-c]*", "[^a-c]*.txt", "[!a].txt", "?.txt", "{a,b}.txt", r"\[a\].txt", "é*", "*a*", ".*"),
    *("/a.txt", "files/", "/files", "files/*", "files/*/a.txt", "*/a.txt", "deep", "deep/", "a.txt/", "files/deep/"),
    *("# a.txt", " a.txt ", "a#b", "charts/*/files", "templates/_*", "*.prov", "", "./a.txt"),
]
NAMES = [
    "a.txt",
    "b.txt",
    "d.txt",
    "!.txt",
    "[a].txt",
    "{a,b}.txt",
    "x.dump",
    "x.Dump",
    ".hidden",
    "a#b",
    "é.md",
    "x.prov",
]
FOLDERS = ["", "files/", "files/deep/", "deep/", ".git/", "charts/part/", "charts/part/files/", "charts/_old/", "crds/"]


def _flow(rng, depth):
    """A YAML node in flow style."""
    if depth == 0 or rng.random() < 0.5:
        return rng.choice([scalar for scalar in SCALARS if "#" not in scalar])
    members = [_flow(rng, depth - 1) for _member in range(rng.randint(0, 2))]
    if rng.random() < 0.5:
        return f"[{', '.join(members)}{rng.choice(['', ',', ' '])}]"
    return f"{{{', '.join(f'{rng.choice(KEYS)}: {member}' for member in members)}}}"


def _node(rng, indent, depth):
    """What follows the colon of a key, or the dash of an item, that stands at `indent`."""
    inner = indent + "  "
    match rng.choice(["scalar"] * 4 + ["flow", "text"] + ["mapping", "list"] * (depth > 0)):
        case "scalar":
            return f" {rng.choice(SCALARS)}".replace("\n", f"\n{indent}")
        case "flow":
            return f" {_flow(rng, 2)}{rng.choice(['', '#note'])}"
        case "text":
            lines = "".join(f"\n{inner}{rng.choice(['one', '  more', '', '# two', 'end  '])}" for _line in range(2))
            return f"{rng.choice([' ', ' ', chr(10) + indent])}{rng.choice(HEADERS)}\n{inner}first{lines}"
        case "list":
            level = rng.choice([indent, inner])
            return "".join(f"\n{level}-{_node(rng, level, depth - 1)}" for _item in range(rng.randint(1, 2)))
    return f"\n{_mapping(rng, inner, depth - 1)}"


def _mapping(rng, indent, depth):
    def entry():
        if rng.random() < 0.15:
            return f"{indent}<<: {rng.choice(['*base', '{a: 5, c: 6}', '[*base, {b: 7, d: 8}]'])}"
        return f"{indent}{rng.choice(KEYS)}:{_node(rng, indent, depth)}"

    return "\n".join(entry() for _entry in range(rng.randint(1, 3)))


def values_file(rng):
    """The bytes of a file of values."""
    text = "word: &word c\nbase: &base {a: 1, b: 2}\n" + _mapping(rng, "", 2)
    before = rng.choice([""] * 6 + ["---\n", "\ufeff", "# note\n---\n", "---\n---\n", "%YAML 1.1\n---\n"])
    after = rng.choice(["\n"] * 4 + ["", "", "\n\n", "\n...\n", "\n---\nlater: 1\nbase: {c: 3}\n", "\n--- # note\n"])
    return (before + text + after).replace("\n", rng.choice(["\n"] * 4 + ["\r\n"])).encode()


def chart_folder(rng):
    """The files to add to a chart, by their paths."""
    files = {rng.choice(FOLDERS) + rng.choice(NAMES): rng.choice(["text", "", "\ufefftext\r\n"]) for _file in range(14)}
    rules = rng.sample(PATTERNS, rng.randint(1, 4))
    metadata = [
        "apiVersion: v2\nname: web\nversion: 1.0.0",
        *rng.sample(["appVersion: 1.10", "icon: ''", "own: field", "deprecated: false", "keywords: [a, 1, 'b\tc']"], 2),
        rng.choice(["description: >\n  Two\n  lines \u200d", "annotations: {a: 1.0, b: y}", "Home: a.test"]),
        rng.choice(
            ["maintainers: [{name: team, own: field}]", "dependencies: [{name: part, version: '*', alias: a}]", ""]
        ),
    ]
    return files | {
        ".helmignore": rng.choice(["\n", "\r\n"]).join(rules),
        "Chart.yaml": "\n".join(metadata),
        "values.yaml": rng.choice(
            ["", "greeting: |\n  hi", "global: {a: 1}\npart: {b: null, global: {a: 2}}\nc: {d: null}"]
        ),
        "charts/part/Chart.yaml": json.dumps({"apiVersion": "v2", "name": "part", "version": "1.0.0"}),
        "charts/part/values.yaml": "b: 1\ne: 2\nglobal: {f: 3}",
        "charts/.DS_Store": "attributes",
        "templates/.draft.yaml": "{{",
    }
