"""The page's form for a new job."""

import os
import random
import shlex
import shutil
import subprocess

from api import Api
from phantom import Phantom
from playwright.sync_api import expect

BLOB_BYTES = 16 << 20


def open_form(visitor):
    visitor.log_in()
    visitor.open("submit")


def complaint_at(visitor, label):
    return visitor.page.locator(".field", has=visitor.field(label)).get_by_role("alert")


def test_a_script_runs_for_each_row_of_a_table_with_its_own_files(grid, visitor):
    (grid.folder / "show.sh").write_text('#!/bin/sh\necho "$1" "$(ls data)" "$GREETING" | tee out.txt\n')
    (grid.folder / "data").mkdir()
    for name in ("a b", "µ"):
        (grid.folder / "data" / f"{name}.dat").write_text(name)
    (grid.folder / "sweep.csv").write_text("Sweep;\r\n;\r\nalpha;set\r\n0,5;a b\r\n2;µ\r\n", "utf-8-sig")
    visitor.expected_errors = "status of 400"  # The master refuses the decimal comma.
    open_form(visitor)
    visitor.choose("Choose files", grid.folder / "show.sh")
    visitor.choose("Choose a folder", grid.folder / "data")
    visitor.field("Command (required)").fill("./show.sh 'alpha is {alpha}'")
    expect(visitor.field("Words").get_by_role("listitem")).to_have_text(["./show.sh", "alpha is {alpha}"])
    visitor.field("Packs").select_option("table")
    visitor.choose("Choose a table", grid.folder / "sweep.csv")
    expect(visitor.card("The command")).to_contain_text("line 4: '0,5' in column 'alpha'")
    visitor.field("Decimal commas").select_option("convert")
    expect(visitor.row("a b").get_by_role("cell")).to_have_text(["0.5", "a b"])
    visitor.field("Files for single packs").fill("data/{Set}.dat")
    visitor.field("Optional files").fill("absent")
    visitor.field("Files to bring back").fill("out.txt")
    visitor.field("Variables").fill("GREETING=a=b")
    job = visitor.submit()
    visitor.sees_state("done")
    assert grid.run("logs", job, 1).stdout == "alpha is 0.5 a b.dat a=b\n"
    visitor.button("Pack 2").click()
    expect(visitor.field("stdout")).to_contain_text("alpha is 2 µ.dat")
    collected = visitor.download(visitor.card("Output").get_by_role("button", name="Download", exact=True))
    assert collected.read_text() == "alpha is 2 µ.dat a=b\n"


def test_a_mistake_is_shown_beside_its_field_and_nothing_typed_is_lost(lab, visitor):
    lab.start_master()
    visitor.expected_errors = "status of 400"
    open_form(visitor)
    visitor.field("Packs").select_option("array")
    visitor.field("Numbers").fill("1-3")
    visitor.field("Command (required)").fill("true")
    visitor.page.get_by_text("Job options").click()
    for label, wrong, complaint, right in (
        ("Command (required)", "ls | wc", "sh -c", "true"),
        ("Memory", "lots", "512M", "1.5G"),
        ("Numbers", "9-1", "9-1", "1-3"),
        ("Cores", "0", "from 1 to", "2"),
        ("Software archive", "env.tar.gz", "add it under Files", ""),
        ("Files there", "/data/scan.h5", "no shared folder", ""),
    ):
        visitor.field(label).fill(wrong)
        visitor.button("Submit the job").click()
        expect(complaint_at(visitor, label)).to_contain_text(complaint)
        expect(visitor.field(label)).to_be_focused()
        visitor.field(label).fill(right)
    visitor.open("jobs")
    visitor.open("submit")
    assert lab.ask("show", visitor.submit())["packs"]["total"] == 3
    visitor.open("submit")
    expect(visitor.field("Command (required)")).to_have_value("true")
    visitor.button("Clear the form").click()
    expect(visitor.field("Command (required)")).to_be_empty()


def test_an_upload_that_broke_off_goes_on_where_it_was(grid, visitor):
    data = random.Random(1).randbytes(BLOB_BYTES + 1000)
    (grid.folder / "big.bin").write_bytes(data)
    (grid.folder / "head.bin").write_bytes(data[:BLOB_BYTES])
    grid.submit("--input", "head.bin", "--", "true")
    sent = []

    def lose_the_first(route):
        sent.append(route.request.url)
        route.abort() if len(sent) == 1 else route.continue_()

    visitor.expected_errors = "net::ERR_"
    visitor.page.route("**/blobs/*", lose_the_first)
    open_form(visitor)
    visitor.choose("Choose files", grid.folder / "big.bin")
    visitor.field("Command (required)").fill(shlex.join(["cmp", "big.bin", str(grid.folder / "big.bin")]))
    visitor.submit()
    visitor.sees_state("done")
    assert len(sent) == 2
    assert sent[0] == sent[1]


def test_software_checkpoints_and_shared_files_reach_the_pack(lab, visitor):
    share = lab.folder / "share"
    (share / "bin").mkdir(parents=True)
    (share / "scan.txt").write_text("read in place\n")
    (share / "bin/greet").write_text('#!/bin/sh\ncat "$1"\n')
    os.chmod(share / "bin/greet", 0o755)
    archive = shutil.make_archive(lab.folder / "env", "gztar", share, "bin")
    lab.start_master()
    lab.start_worker("w1", "--cpus", 1, "--backends", "serial", "--share", share)
    open_form(visitor)
    visitor.choose("Choose files", archive)
    visitor.page.get_by_text("Job options").click()
    for label, text in {
        "Command (required)": "greet scan.txt",
        "Software archive": "env.tar.gz",
        "Checkpoint files": "*.cpt",
        "Checkpoint interval": "1h30m",
        "Shared folders": str(share),
        "Files there": str(share / "scan.txt"),
    }.items():
        visitor.field(label).fill(text)
    with visitor.page.expect_request("**/api/v1/jobs") as request:
        job = visitor.submit()
    sent = request.value.post_data_json
    assert (sent["checkpoint"], sent["checkpoint_interval"]) == (["*.cpt"], 5400)
    visitor.sees_state("done")
    assert Api.as_role(lab, "admin").get(f"jobs/{job}/packs/1/stdout").body == b"read in place\n"


def test_a_command_from_a_windows_laptop_runs_on_a_grid_of_linux(grid, visitor):
    laptop = {"userAgent": "Mozilla/5.0 (Windows NT 10.0; Win64; x64)"}
    visitor.page.context.new_cdp_session(visitor.page).send("Emulation.setUserAgentOverride", laptop)
    open_form(visitor)
    visitor.field("Command (required)").fill("true")
    visitor.submit()
    visitor.sees_state("done")


def test_a_line_splits_into_the_words_that_a_shell_would_make(lab, visitor):
    lab.start_master()
    visitor.page.goto(visitor.origin)
    lines = [r"a  'b c' d\ e", r"""'' "" x""y""", r""" "a\"b\\c\d" 'e\f' """, "a \\\n b\\\nc", "'|' \\; é😀"]
    split = "lines => import('/page/text/words.js').then(({ splitWords }) => lines.map(splitWords))"
    for line, words in zip(lines, visitor.page.evaluate(split, lines), strict=True):
        printed = subprocess.check_output(["sh", "-c", f"printf '%s\\0' {line}"], text=True)
        assert words == printed.split("\0")[:-1]


def test_an_app_reads_several_scans_on_a_share_and_writes_there(lab, visitor):
    share = lab.folder / "share"
    share.mkdir()
    for name in ("a.h5", "b.h5"):
        Phantom(columns=32, rows=2, views=45, center=16).save_scan(share / name)
    lab.start_master()
    lab.start_worker("w1", "--cpus", 1, "--backends", "serial", "--share", f"{share}:rw")
    open_form(visitor)
    visitor.page.get_by_role("radio", name="fbp").check()
    visitor.field("Scan (required)").fill(f"{share}/a.h5\n{share}/b.h5")
    visitor.page.get_by_text("Job options").click()
    visitor.field("Shared folders").fill(f"{share}:rw")
    visitor.field("Output folder").fill(f"{share}/out")
    visitor.submit()
    visitor.sees_state("done")
    expect(visitor.card("Results")).to_contain_text(f"Written to {share}/out/b/volume.mrc")
    assert (share / "out/a/volume.mrc").stat().st_size == 1024 + 4 * 32 * 32 * 2


def test_a_dropped_folder_keeps_its_layout(grid, visitor):
    (grid.folder / "data/deep").mkdir(parents=True)
    for number in range(120):  # A browser lists a hundred at a time.
        (grid.folder / f"data/deep/{number}").write_text("x")
    open_form(visitor)
    zone = visitor.page.get_by_text("Drop files and folders here")
    zone.scroll_into_view_if_needed()
    box = zone.bounding_box()
    drag = {"items": [], "files": [str(grid.folder / "data")], "dragOperationsMask": 1}
    session = visitor.page.context.new_cdp_session(visitor.page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": box["x"], "y": box["y"], "data": drag})
    expect(visitor.card("Files")).to_contain_text("120 files")
    visitor.field("Command (required)").fill("sh -c 'cat data/deep/* | wc -c'")
    visitor.submit()
    expect(visitor.field("stdout")).to_contain_text("120")
