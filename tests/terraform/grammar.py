"""Makes seeded expressions. Most are well typed, and a few parts are of another type, to provoke conversions."""

import json
import random
import re

# By sort: the forms without parts, and then those in which <sort> stands for an expression.
RULES = {
    "text": (
        [
            *map(
                json.dumps,
                ["", "a", "b", "1", "007", "1.50", "true", "a,b", " a b ", "A-b_c d", "x\ny\n", "a/b.c", "<&>"],
            ),
            *['"e\\u0301"', '"\\u00e9ß"', '"ǆ İ ﬁ"', '"👍🏽"', '"\\u0301"', '"$${a}"', '"%%{"', '"$$"', '"\\r\\n"'],
            *["tostring(null)", "var.server.name", "var.servers[0].port", "var.pair[0]"],
        ],
        """
        "${<any>}" ; "a${<text>}${<number>}" ; " ${~ <text> ~} " ; "%{if <bool>}a%{else} ${<text>}%{endif}" ;
        "%{ for k, v in <list> ~} ${k}=${v} %{~ endfor }" ; <heredoc> ; upper(<text>) ; lower(<text>) ;
        title(<text>) ; strrev(<text>) ; chomp(<text>) ; trimspace(<text>) ; trim(<text>, <text>) ;
        trimprefix(<text>, <text>) ; trimsuffix(<text>, <text>) ; substr(<text>, <small>, <small>) ;
        indent(<small>, <text>) ; join(<text>, <list>) ; replace(<text>, <text>, <text>) ;
        replace(<text>, "/${<pattern>}/", "<$1>") ; format(<verb>, <any>) ; format(<number_verb>, <number>) ;
        tostring(<number>) ; jsonencode(<any>) ; yamlencode(<any>) ; urlencode(<text>) ; base64encode(<text>) ;
        base64decode(base64encode(<text>)) ; md5(<text>) ; basename(<text>) ; dirname(<text>) ; urldecode(<text>) ;
        urldecode(urlencode(<text>)) ; uuidv5(<namespace>, <text>) ; base64gunzip(base64gzip(<text>)) ;
        textencodebase64(<text>, <charset>) ; textdecodebase64(base64encode(<text>), <charset>) ;
        cidrsubnet(<range>, <small>, <small>) ; cidrhost(<range>, <small>) ; formatdate(<date_format>, <time>) ;
        timeadd(<time>, <duration>) ; provider::kubernetes::manifest_encode(<manifest>)
        """,
    ),
    "number": (
        [
            "0",
            "1",
            "2",
            "3",
            "10",
            "-1",
            "0.5",
            "0.1",
            "1.50",
            "1e3",
            "1234567",
            "1e21",
            "tonumber(null)",
            "var.server.port",
        ],
        """
        <number> + <number> ; <number> - <number> ; <number> * <number> ; <number> / <number> ;
        <number> % <number> ; -<number> ; (<number>) ; length(<list>) ; length(<text>) ;
        length(<list>) / length(<text>) ; abs(<number>) ; ceil(<number>) ; floor(<number>) ; signum(<number>) ;
        max(<number>, <number>) ; min(<list>...) ; sum(<list>) ; pow(<small>, <small>) ; tonumber(<text>) ;
        parseint(<text>, 16) ; index(<list>, <any>) ; timecmp(<time>, <time>)
        """,
    ),
    "bool": (
        ["true", "false", "true", "false", "tobool(null)"],
        """
        !<bool> ; <bool> && <bool> ; <bool> || <bool> ; <any> == <any> ; <list> != <list> ; <map> == <map> ;
        <number> < <number> ; <number> >= <number> ; <text> == <text> ; contains(<list>, <any>) ; can(<any>) ;
        alltrue(<list>) ; anytrue(<list>) ; startswith(<text>, <text>) ; strcontains(<text>, <text>) ;
        tobool(<text>) ; cidrcontains(<range>, <range>) ; cidrcontains(<range>, cidrhost(<range>, 1)) ;
        issensitive(<any>)
        """,
    ),
    "list": (
        [
            "[]",
            "[1, 2]",
            '["b", "a", "b"]',
            "tolist([])",
            "var.no_servers",
            "var.servers",
            "var.null_texts",
            "var.pair[1]",
        ],
        """
        [<any>] ; [<text>, <text>] ; [<number>, <number>, <number>] ; [<any>, <any>] ; [<map>, <map>] ;
        tolist(<list>) ; toset(<list>) ; concat(<list>, <list>) ; flatten(<list>) ; distinct(<list>) ;
        compact(<list>) ; reverse(<list>) ; sort(<list>) ; slice(<list>, 0, <small>) ; chunklist(<list>, <small>) ;
        coalescelist(<list>, <list>) ; keys(<map>) ; values(<map>) ; split(<text>, <text>) ; range(<small>) ;
        range(<small>, <small>, <number>) ; <any>[*] ; <list>[*].name ; <list>.*.port ; [for v in <list> : v] ;
        [for k, v in <map> : "${k}${v}" if <bool>] ; setunion(<list>, <list>) ; setintersection(<list>, <list>) ;
        setsubtract(<list>, <list>) ; setproduct(<list>, <list>) ; formatlist(<verb>, <list>) ;
        regexall(<pattern>, <text>) ; matchkeys(<list>, <list>, <list>) ;
        cidrsubnets(<range>, <small>, <small>, <small>) ; csvdecode("a,b\\n${<text>},${<text>}")
        """,
    ),
    "map": (
        [
            "{}",
            "{ a = 1 }",
            '{ a = "x", b = 2 }',
            "var.no_texts",
            "var.groups",
            "var.null_map",
            "var.server",
            "var.servers[1]",
        ],
        """
        { a = <any> } ; { a = <any>, b = <any> } ; { b = <text>, (<text>) = <number> } ;
        { a = <any>, "a" = <any>, a : <any> } ; tomap(<map>) ; merge(<map>, <map>) ; merge(<list>...) ;
        zipmap(["a", "b"], <list>) ; transpose(<map>) ; { for k, v in <map> : k => v if <bool> } ;
        { for v in <list> : v => <any>... }
        """,
    ),
    # Any of these may stand for a value of every sort: <it> is that sort.
    "it": (
        ["null"],
        """
        <bool> ? <it> : <it> ; (<bool> ? <it> : <it>) ; (<bool> ? <it> : <any>) ; coalesce(<it>, <it>) ;
        try(<it>, <it>) ; lookup(<map>, "a", <it>) ; lookup(<map>, "z", <it>) ; element(<list>, <small>) ;
        <list>[0] ; <map>.a ; one(<list>) ; jsondecode(jsonencode(<it>)) ; yamldecode(yamlencode(<it>)) ;
        yamldecode("a: ${<yaml>}").a ; ephemeralasnull(<it>) ;
        provider::kubernetes::manifest_decode("apiVersion: v1\\nkind: A\\nmetadata: {}\\na: ${<yaml>}").a
        """,
    ),
}
YAML_SCALARS = """
    0440 089 0x1F 0o17 0b11 -0x1 1_000 1e3 1.5e+3 .5 1. +1 -0 1:30 1.2.3 y No off ~ Null 2024-06-01 2024-6-1
    2024-06-01T10:00:00Z 2024-06-01T10:00:00.5+02:00 12345678901234567890 9007199254740993 0.00001 1e21 = - -a a:b
    a#b é ...
"""
LONG = "some words that go on and on " * 4
# Sorts that are picked from a list.
CHOICES = {
    "small": ["0", "1", "1", "2", "2", "3", "-1", "0.5"],
    "verb": ['"%s"', '"%v"', '"%#v"', '"%q"', '"%5s|"', '"%-5v|"', '"%.1s"', '"%t"', '"%d"', '"%05s"', '"%[1]v %[1]v"'],
    "number_verb": [
        json.dumps(it) for it in ("%d", "%+05d", "%.2f", "%8.0f", "%g", "%.2g", "%e", "%x", "%v", "%6v", "% d")
    ],
    "pattern": [json.dumps(it) for it in ("a", "(a)|b", "(?P<n>\\w+)", "\\s*", "^.", "(?i)[a-c]+$", "(\\d)\\.?", "")],
    "namespace": ['"dns"', '"url"', '"oid"', '"x500"', '"6ba7b810-9dad-11d1-80b4-00c04fd430c9"', '"a"'],
    "charset": [
        *('"UTF-8"', '"UTF-16"', '"UTF-16LE"', '"utf-16be"', '"ISO-8859-1"', '"latin1"'),
        *('"windows-1252"', '"ISO-8859-15"', '"GBK"'),
    ],
    "range": ['"10.1.0.0/16"', '"10.1.2.3/24"', '"10.0.0.0/30"', '"fd00::/56"', '"0.0.0.0/0"', '"10.1.0.0"'],
    "time": [
        '"2024-02-29T23:59:58Z"',
        '"2001-01-05T03:04:05.678-08:00"',
        '"2024-03-05T00:00:00+00:00"',
        '"2024-01-01"',
    ],
    "duration": ['"1h30m"', '"-25h"', '"1.5s"', '"0"', '"1d"', '"90m1h"', '"500ms"', '"1 hour"'],
    "date_format": ['"YYYY-MM-DD"', '"hh:mm:ss ZZZ"', "\"EEE D MMM 'at' H AA Z\"", '"YYY"'],
    "yaml": [
        *map(json.dumps, YAML_SCALARS.split()),
        *map(
            json.dumps,
            ["|-\n  12", ">\n  a\n  b\n", "!!str 1", "!!float 1", "{b: 1, b: 2}", "{1: a, y: b, 1.5: c}", "[1, ~]"],
        ),
        *map(
            json.dumps,
            ["{b: 2, <<: {b: 1, c: 1}}", "{<<: [{b: 1}, {b: 2}]}", "2024-06-01 10:00:00", "'<<'", "{'<<': {b: 1}}"],
        ),
    ],
    "yaml_text": [
        json.dumps(it)
        for it in (LONG, f"'{LONG}", f"{LONG}\t", "a: b", "a #b", "- a", "it's", "a:", " a", "*a", "a\n b")
    ],
    "key": [
        json.dumps(it) for it in ("a10", "a9", "a09", "a", "B", "_b", "1", "10", "a-b", "a.b", "a1b", "a12", "true", "")
    ],
}
COMPOSITES = {
    "manifest": [
        '{ apiVersion = "v1", kind = "A", metadata = {}, spec = <any> }',
        '{ apiVersion = "v1", kind = "A", metadata = { <key> = <yaml>, <key> = <yaml_text>, <key> = [<text>] } }',
    ],
    "heredoc": [
        "(<<EOT\n a ${<text>}\n  EOT=\nEOT\n)",
        "(<<-EOT\n  EOT\n)",
        "(<<-EOT\n    a\n\n  ${<text>} $${b}\n\t\\n\n  EOT  \n)",
        "(<<-EOT\n  %{ for v in <list> ~}\n    - ${v}\n  %{ endfor ~}\n  EOT\n)",
        "(<<EOT\n${<text>}\nEOT\n)",
    ],
}
SORTS = ["text", "number", "bool", "list", "map"]


def expression(rng, sort, depth):
    """A random expression of the type `sort`, nested at most `depth` deep."""
    if sort in CHOICES:
        return rng.choice(CHOICES[sort])
    if sort == "any" or (sort in SORTS and rng.random() < 0.04):
        sort = rng.choice(SORTS)
    if sort in COMPOSITES:
        form = rng.choice(COMPOSITES[sort])
    else:
        simple, compound = RULES["it" if rng.random() < (0.3 if depth > 0 else 0.04) else sort]
        form = rng.choice([it.strip() for it in compound.split(" ;")] if depth > 0 else simple)

    def part(found):
        if found[1] not in (*RULES, *CHOICES, *COMPOSITES, "any"):
            return found[0]
        return expression(rng, sort if found[1] == "it" else found[1], rng.randrange(depth) if depth > 0 else 0)

    return re.sub(r"<(\w+)>", part, form)


def expressions(seed, count):
    rng = random.Random(seed)
    found = {}
    while len(found) < count:
        made = expression(rng, "any", rng.choice([1, 2, 2, 3, 3, 4]))
        # Beside a list of numbers, a value shows its type where JSON would not.
        found[made if rng.random() < 0.8 else f"false ? [{made}] : [{expression(rng, 'any', 1)}]"] = None
    return list(found)
