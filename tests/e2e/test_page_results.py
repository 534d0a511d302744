"""Previews of a pack's files on the page, and the table of a job's results."""

import re

from playwright.sync_api import expect

SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{0}" onload="localStorage.ran = 1">
<script>localStorage.ran = 1</script><rect width="100%" height="100%" fill="#f00"/></svg>"""
FIRST_PIXEL = "canvas => [...canvas.getContext('2d').getImageData(0, 0, 1, 1).data]"


def test_previews_are_bounded_and_run_nothing(grid, visitor):
    files = {
        "a.csv": 'Fit;\r\n;\r\nname;value\r\n"x;""µ""";0,5\r\n'.encode("utf-16"),
        "b.json": b'{"fit": {"slope": 2}, "note": "<b>bold</b>"}',
        "c.svg": SVG.format(20).encode(),
        "d.html": b"<script>localStorage.ran = 1</script>",
        "huge.svg": SVG.format(30_000).encode(),
        "long.tsv": b"n\tsquare\n" + b"".join(b"%d\t%d\n" % (n, n * n) for n in range(50_000)),
        "raw.dat": bytes(range(256)),
        "torn.png": b"no picture",
    }
    (grid.folder / "made").mkdir()
    for name, content in files.items():
        (grid.folder / "made" / name).write_bytes(content)
    job = grid.submit("--input", "made", "--collect", "*.*", "--", "sh", "-c", "cp made/* .")
    visitor.log_in()
    visitor.open(f"jobs/{job}")
    expect(visitor.field("Preview of a.csv").get_by_role("cell")).to_have_text(['x;"µ"', "0,5"])
    cells = visitor.field("Preview of b.json").get_by_role("cell")
    expect(cells).to_have_text(["fit.slope", "2", "note", "<b>bold</b>"])
    assert visitor.field("c.svg").evaluate(FIRST_PIXEL) == [255, 0, 0, 255]
    expect(visitor.field("Preview of d.html")).to_have_text(files["d.html"].decode())
    for name, shown in {
        "huge.svg": "too large for a preview",
        "long.tsv": "999801These are the first 100 rows.*Only the first 128 KiB",
        "raw.dat": "neither text nor a picture",
        "torn.png": "cannot read this as a picture",
    }.items():
        visitor.card("Output").get_by_role("row").filter(has_text=name).get_by_text("Preview").click()
        expect(visitor.page.get_by_role("dialog")).to_contain_text(re.compile(shown, re.DOTALL))
        visitor.button("Close").click()
    assert visitor.page.evaluate("localStorage.ran") is None
    expect(visitor.card("Output")).to_contain_text(re.compile("of processor time.*iB of memory at its peak"))


def test_the_table_of_results_downloads_as_fetch_merges_it(grid, visitor):
    notes = ["=1+1", "-1e+5", "+a b", "constructor", *(f"row {number}" for number in range(5, 23))]
    (grid.folder / "notes.csv").write_text("\n".join(["note", *notes]))
    script = """[ {index} != 2 ] || exit 1
    echo '{"twice": '$((2 * {index}))', "text": "a,\\"b\\""}' > fit.json
    [ {index} != 22 ] || echo '{"constructor": 1}' > fit.json"""
    job = grid.submit(
        "--table", "notes.csv", "--collect", "fit.json", "--retries", 0, "--", "sh", "-c", script
    )
    grid.run("wait", job, status=1)
    visitor.log_in()
    visitor.open(f"jobs/{job}")
    table = visitor.card("Table of results")
    expect(table.get_by_role("row").nth(3).get_by_role("cell")).to_have_text(
        ["3", "+a b", "6", 'a,"b"', "done"]
    )
    table.get_by_role("button", name="Next").click()
    expect(table.get_by_role("row")).to_have_count(3)
    saved = visitor.download(visitor.button("Download as CSV")).read_text()
    assert "1,'=1+1,2," in saved
    assert saved == grid.run("fetch", job, "--merge", "fit.json", status=None).stdout
    visitor.field("File to read").fill("absent.csv")
    expect(table).to_contain_text("has no file absent.csv")
