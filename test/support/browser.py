"""Runs a script against a page in a real headless browser: any Chromium or Firefox on PATH, with no driver."""

import contextlib
import http.server
import json
import os
import queue
import shutil
import signal
import subprocess
import threading
from pathlib import Path

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "firefox")
HARNESS = """<!DOCTYPE html><link rel="icon" href="data:,"><iframe src="/page" width="1200" height="900"></iframe>
<script>
const answer = (result) => fetch("/", { method: "POST", body: JSON.stringify(result) });
const probe = async (window, document) => { %s };
onload = () => probe(frames[0], frames[0].document)
  .then((value) => answer({ value }), (e) => answer({ error: `${e}` }));
</script>"""


def in_browser(page, script, folder):
    """Return what `script`, the body of an async function of `window` and `document`, returns for the HTML `page`."""
    answers = queue.Queue()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write((page if self.path == "/page" else HARNESS % script).encode())

        def do_POST(self):
            answers.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    log = folder / "browser.log"
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, log.open("w") as output:
        command = [*_command(folder / "profile"), f"http://127.0.0.1:{server.server_port}/"]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = subprocess.Popen(
            command, stdout=output, stderr=output, env=_environment(command[0]), start_new_session=True
        )
        try:
            answer = answers.get(timeout=90)
        except queue.Empty:
            answer = {"error": f"{command[0]} gave no answer: {log.read_text()[-2000:]}"}
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(browser.pid, signal.SIGKILL)
            browser.wait()
            server.shutdown()
    assert "error" not in answer, answer["error"]
    return answer["value"]


def _environment(program):
    """conda-forge's Firefox does not find the libraries of its own environment by itself."""
    prefix = Path(program).parent.parent
    return os.environ | {"LD_LIBRARY_PATH": str(prefix / "lib") if (prefix / "conda-meta").is_dir() else ""}


def _command(profile):
    """Neither browser can look up a host name, so nothing leaves the machine."""
    program = os.environ.get("TEST_BROWSER") or next(filter(None, map(shutil.which, BROWSERS)), None)
    assert program, f"the report's test needs one of {', '.join(BROWSERS)} on PATH, or its path in TEST_BROWSER"
    profile.mkdir()
    if "firefox" in os.path.basename(program):
        (profile / "user.js").write_text('user_pref("network.dns.disabled", true);\n')
        return [program, "--headless", "--no-remote", "--profile", str(profile)]
    quiet = ("gpu", "quic", "background-networking", "component-update", "sync", "dev-shm-usage")
    return [
        program,
        "--headless",
        "--no-first-run",
        f"--user-data-dir={profile}",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        *(f"--disable-{feature}" for feature in quiet),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),  # it does not start as root otherwise
    ]
