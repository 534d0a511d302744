"""The page and the command line each have a reader for tables. They must agree on every file."""

import random

from api import Api

PLAIN = "alpha,name\n0.5,µ\n2,b\n"
SAVED = [
    *(
        PLAIN.encode(encoding)
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "utf-16-le")
    ),
    *(f"\ufeff{PLAIN}".encode(encoding) for encoding in ("utf-16-be", "utf-32-be")),
    *(PLAIN.replace(",", delimiter).encode() for delimiter in (";", "\t", " | ", "   ")),
    *(PLAIN.replace("\n", end).encode() for end in ("\r\n", "\r", ",,\n,,,\n")),
    *(
        f"{top}\n{PLAIN}".encode()
        for top in ("Sweep", "Sweep, May", "Run:,7", "# alpha,name", "sep=,", "sep=#")
    ),
    *(f"{PLAIN}{end}".encode() for end in (PLAIN, "\x1a", "3\n", "1,2,3\n", "#3,4\n", "# 3,4\n", '"3,4\n')),
    b'"alpha", "name"\r\n" x,""y""\r\nz",5" disk\r\n',
    b",alpha,name\n0,0.5,a\n1,2,b\n",
    b"alpha;name,c\n1;2,3\n",
    b"# alpha name\n0.5 a\n",
    b"alpha\n0,5\n1,5\n",
    b"alpha;b;c\n-1.234,5;1,2;x,y\n1 234,5e3;1,2,3;1,2\n",
    b"alpha\n0,5\n1.234\n",
    b"ALPHA\nAlpha,name\n1,2\n",
    b"alpha,alpha\n1,2\n",
    b"alpha\n\x81\n",
    b"1,2\n3,4\n",
    b"PK\3\4",
    b"",
]
PIECES = [
    "alpha",
    "name",
    "1",
    "0,5",
    "1e3",
    "x y",
    '"',
    '"q,"',
    "#",
    "# ",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\n\n",
]
READ = """async ([bytes, used, encoding]) => {
  const { parseTable, readTableBytes } = await import("/page/table/table.js");
  const reading = readTableBytes(new File([new Uint8Array(bytes)], "t.csv"));
  const options = { encoding, decimalComma: "convert" };
  return reading.then(bytes => parseTable(bytes, "t.csv", used, options)).catch(error => error.message);
}"""


def damaged(seed):
    """A table with a few pieces put in at random."""
    chance = random.Random(seed)
    letters = list(PLAIN.replace(",", chance.choice(",;\t ")))
    for _ in range(chance.randint(1, 4)):
        letters.insert(chance.randint(0, len(letters)), chance.choice(PIECES))
    return "".join(letters).encode()


def read_by_command_line(lab, data, used, encoding):
    """The table, or why it is refused."""
    (lab.folder / "t.csv").write_bytes(data)
    options = ["--table", "t.csv", "--decimal-comma", "convert", "--encoding", encoding]
    done = lab.run("submit", *options, "--", "echo", *(f"{{{name}}}" for name in used), status=None)
    if done.returncode != 0:
        return done.stderr[done.stderr.index("t.csv") :].strip().replace("\\x09", "\t")
    admin, job = Api.as_role(lab, "admin"), f"jobs/{done.stdout.strip()}"
    rows = [pack["values"] for pack in admin.get(f"{job}/packs?details=true").json["items"]]
    return {"columns": admin.get(job).json["columns"], "rows": rows}


def test_the_page_reads_and_refuses_tables_as_the_command_line_does(lab, visitor):
    lab.start_master()
    visitor.page.goto(visitor.origin)
    cases = [(data, used, "") for data in [*SAVED, *map(damaged, range(15))] for used in ([], ["alpha"])]
    cases += [("alpha\nŁódź\n".encode("cp1250"), [], name) for name in ("windows-1250", "utf-8")]
    for data, *how in cases:
        assert visitor.page.evaluate(READ, [list(data), *how]) == read_by_command_line(lab, data, *how), data
