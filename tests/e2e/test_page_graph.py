"""The graph of jobs on the page."""

from playwright.sync_api import expect


def test_a_stream_of_chained_jobs_is_drawn_wide_and_narrow(lab, visitor):
    lab.start_master()
    (lab.folder / "in").mkdir()
    for number in range(12):
        (lab.folder / f"in/<b>{number:02}").write_text("data")
    calibration = lab.submit("--name", "calibrate", "--", "true")
    watch = ["watch", "in", "--once", "--settle", "0s", "--input", f"job:{calibration}"]
    lab.run(*watch, "--", "cat", "--then", "--", "ls")
    lab.run("cancel", 2)

    visitor.log_in()
    visitor.open(f"jobs/{calibration}")
    graph = visitor.card("Graph of jobs")
    expect(graph.get_by_role("listitem")).to_contain_text(
        ["calibrate", "11 waiting · 1 cancelled", "1 failed"]
    )
    expect(visitor.card("Watched folder")).to_be_hidden()
    graph.get_by_role("button", name="12 jobs").last.click()
    graph.get_by_role("link", name="#3 ls <b>00").click()

    expect(graph.get_by_role("link")).to_have_text(["calibrate", "cat <b>00"])
    stream = visitor.card("Watched folder")
    expect(stream.get_by_role("row")).to_have_count(11)
    stream.get_by_label("State").select_option("failed")
    expect(stream.get_by_role("cell")).to_have_text(["<b>00", "#2 cancelled", "#3 failed"])

    visitor.page.set_viewport_size({"width": 360, "height": 700})
    expect(graph.locator(".downwards")).to_be_visible()
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= 360
