"""The --config files of master and worker."""

import pytest
from lab import wait_until


def test_a_config_file_is_read_as_toml(lab):
    (lab.folder / "master.toml").write_text(
        f"""# A comment, with = and "quotes".
data = "grid#2, \\u00e9 = \\"new\\""  # Another.
'listen' = '127.0.0.1:{lab.port}'
max_connections = 1_000
share = []
url = [
  "https://127.0.0.1:{lab.port}",  # The first.
  '''https://[::1]:{lab.port}''',
]
"""
    )
    lab.start("master", "traygrid-master", "--config", "master.toml")
    wait_until(lambda: "is serving" in lab.log("master"), "the master", 10)
    assert f"at https://127.0.0.1:{lab.port} or https://[::1]:{lab.port}\n" in lab.log("master")
    assert (lab.folder / 'grid#2, é = "new"' / "admin.invite").exists()


@pytest.mark.parametrize("program", ["traygrid-master", "traygrid-worker"])
def test_a_mistake_in_a_config_file_is_named_with_its_line(lab, program):
    for line, cause in [
        ("data = /srv/grid", "needs quotes"),
        ('data = "/srv/grid', "not TOML"),
        ('data = "C:\\temp"', "backslashes"),
        ('data = ["a", "b"]', "one value"),
        ("data = 2024-01-01", "text in quotes"),
        ('share = "again"', "redefine"),
        ('dada = "a"', "no option 'dada'"),
        ('sandbox = "of"', "--sandbox"),
        ("[master]", "not under [master]"),
        ("[=", "not TOML"),
    ]:
        (lab.folder / "bad.toml").write_text(f'share = "/usr"\n\n{line}\n')
        said = lab.run("--config", "bad.toml", program=program, status=2, under=["timeout", 10]).stderr
        assert "bad.toml line 3" in said and cause in said, said
