"""The page and Python have the master read their tables, and so get what the command line does."""

import pytest
import traygrid
from api import Api

SAVED = [
    (b"Sweep;\r\n;\r\nalpha;name\r\n0,5;a\r\n", ""),
    (b"# alpha name\n0.5 a\n", ""),
    ("alpha\nŁódź\n".encode("cp1250"), "windows-1250"),
    ("alpha\tname\r\n1\tµ\r\n".encode("utf-16"), "utf-16"),
]


def rows_of(lab, job):
    packs = Api.as_role(lab, "admin").get(f"jobs/{job}/packs?details=true").json["items"]
    return [pack["values"] for pack in packs]


def test_python_reads_and_refuses_tables_as_the_command_line_does(lab):
    lab.start_master()
    client, table = traygrid.connect(lab.invite_file("admin")), lab.folder / "t.csv"
    for content, encoding in SAVED:
        table.write_bytes(content)
        typed = lab.submit(
            "--table", table, "--decimal-comma", "convert", "--encoding", encoding, "--", "echo", "{alpha}"
        )
        called = client.submit(["echo", "{alpha}"], table=table, decimal_comma="convert", encoding=encoding)
        assert rows_of(lab, called.id) == rows_of(lab, typed) != []

    assert "--encoding" in lab.run("submit", "--table", table, "--", "true", status=2).stderr
    with pytest.raises(traygrid.BadInput, match=r"t\.csv is not plain text in UTF-8.*encoding"):
        client.submit(["true"], table=table)
    with pytest.raises(traygrid.BadInput, match="No such file"):
        client.submit(["true"], table="absent.csv")
