from agent_hosts import Host, read, say


def test_a_file_that_the_host_reads_reaches_the_model(host: Host) -> None:
    (host.project / "note.txt").write_text("the kettle is on\n")
    run = host.run([read("note.txt"), say("all finished")])
    assert run.status == 0, run.stderr
    assert ["the kettle is on" in request.text for request in run.requests] == [False, True]
    assert "all finished" in run.stdout
