import os
import signal
import subprocess
import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tinygrad_edu.cli import main
from tinygrad_edu.lab import export
from tinygrad_edu.lab.server import Server

JSON = {"Content-Type": "application/json"}


def status(url, method, path, headers=None):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=20)
    connection.request(method, path, '{"do": "start"}' if method == "POST" else None, headers or {})
    with connection.getresponse() as response:
        assert not response.getheader("Access-Control-Allow-Origin")
        response.read()
    connection.close()
    return response.status


def test_it_answers_only_its_own_page_under_its_own_names(served):
    port = urlsplit(served).port
    assert served == f"http://127.0.0.1:{port}/"
    for name in f"127.0.0.1:{port}", f"localhost:{port}", "localhost:9000":  # as with ssh -L
        assert status(served, "GET", "/", {"Host": name}) == 200
        assert (
            status(served, "POST", "/message", JSON | {"Host": name, "Origin": f"http://{name}"})
            == 200
        )
    for name in f"example.test:{port}", f"localhost.example.test:{port}", "":
        assert status(served, "GET", "/", {"Host": name}) == 403
        assert (
            status(served, "POST", "/message", JSON | {"Host": name, "Origin": f"http://{name}"})
            == 403
        )
    for origin in "http://example.test", "null", "http://127.0.0.1:1":
        assert status(served, "POST", "/message", JSON | {"Origin": origin}) == 403
    for path in "/server.py", "/../setup.cfg", "/assets/lab.js", "/message":
        assert status(served, "GET", path) == 404
    assert status(served, "POST", "/message", {"Content-Type": "text/plain"}) == 415
    for length in "999999999", "-1":
        assert status(served, "POST", "/message", JSON | {"Content-Length": length}) == 413


def test_a_hubs_proxy_gets_in_by_its_public_url_and_no_other_site_does():
    with Server(0, public_url="https://hub.example.test/user/a/proxy/8350") as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, hub = f"http://127.0.0.1:{server.server_address[1]}/", "hub.example.test"
        for host, path in (hub, "/message"), ("localhost:8350", "/user/a/proxy/8350/message"):
            for origin, expected in (f"https://{hub}", 200), ("https://other.example.test", 403):
                headers = JSON | {"Host": host, "Origin": origin}
                assert status(url, "POST", path, headers) == expected
        server.shutdown()


def test_the_export_finds_a_pip_where_the_environment_has_none(monkeypatch):
    monkeypatch.setattr(export, "find_spec", lambda name: None)
    monkeypatch.setattr(export.shutil, "which", {"uv": "/bin/uv"}.get)
    assert export.pip_command() == ["/bin/uv", "tool", "run", "pip"]


def test_a_busy_or_impossible_port_is_named(served, capsys):
    port = urlsplit(served).port
    assert main(["lab", "--no-open", "--port", str(port)]) == main(["lab", "--port", "70000"]) == 2
    busy, impossible = capsys.readouterr().err.splitlines()
    assert f"port {port}: it is in use" in busy and "from 0 to 65535" in impossible


@pytest.mark.skipif(os.name == "nt", reason="Windows has no way to send Ctrl-C to one process")
def test_ctrl_c_stops_it_cleanly_while_a_tab_is_connected(serving):
    with serving() as (process, url):
        connection = HTTPConnection(urlsplit(url).netloc)
        connection.request("GET", "/")
        assert connection.getresponse().status == 200
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=20)
        connection.close()
    assert (process.returncode, err) == (0, "") and out.endswith("The lab has stopped.\n")


def test_an_export_overwrites_no_other_page_and_names_what_it_lacks(tmp_path, monkeypatch, capsys):
    (tmp_path / "index.html").write_text("<title>My course</title>")
    monkeypatch.setenv("PATH", "")
    assert (
        main(["lab", "--export", str(tmp_path)])
        == main(["lab", "--export", str(tmp_path / "lab")])
        == 2
    )
    taken, no_npm = capsys.readouterr().err.splitlines()
    assert "is not a lab" in taken and "npm" in no_npm
    assert [path.read_text() for path in tmp_path.iterdir()] == ["<title>My course</title>"]


def test_a_runtime_that_is_not_the_pinned_file_is_refused(tmp_path, monkeypatch):
    def fetch_another(command, cwd, **options):
        with open(os.path.join(cwd, "pyodide-314.0.8.tgz"), "w") as file:
            file.write("something else")
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr(export.shutil, "which", lambda name: name)
    monkeypatch.setattr(export.subprocess, "run", fetch_another)
    with pytest.raises(RuntimeError, match="SHA-256 differs"):
        export.export(tmp_path)
    assert list(tmp_path.iterdir()) == []
