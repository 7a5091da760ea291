"""Records of all that reaches a window: the text that it shows, and the replies that it gets."""

import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

import httpx

from beliefvine.languages import LOCALES
from scripts import catalogues

TRANSCRIBE = """{
  const NAMES = ["aria-label", "aria-valuetext", "title", "placeholder", "alt", "hx-confirm"];
  const known = new Set();
  new MutationObserver(() => {
    const parts = [...document.querySelectorAll(":not(script, style, noscript)")];
    const texts = parts.flatMap((part) => [
      ...[...part.childNodes].filter((node) => node instanceof Text).map((node) => node.data),
      ...NAMES.map((name) => part.getAttribute(name) ?? ""),
    ]);
    const fresh = texts.filter((text) => !known.has(text) && known.add(text));
    if (fresh.length) transcribe(fresh);
  }).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
}"""


def transcript(page):
    """A set that gains each text of the window, however briefly it is there, read out or shown."""
    texts = set()
    page.expose_function("transcribe", texts.update)
    page.add_init_script(TRANSCRIBE)
    return texts


def words(*texts):
    return set(re.findall(r"[^\W\d_⁰¹²³⁴-⁹]+", " ".join(texts).lower()))


def vocabulary(language):
    """The words of a catalogue's translations."""
    forms = [
        form
        for each in catalogues.read(LOCALES / f"{language}.po")
        if each.id
        for form in (each.string if each.pluralizable else [each.string])
    ]
    return words(*(re.sub(r"\{.*?\}", "", form) for form in forms))


class Relay(ThreadingHTTPServer):
    """A proxy to one site that keeps each reply, as a browser forgets those of a page it left."""

    request_queue_size = 64  # as a page asks for many scripts at once

    def __init__(self, site):
        super().__init__(("127.0.0.1", 0), _Relayed)
        self.site, self.replies = site, []
        self.onward = httpx.HTTPTransport(verify=False)
        self.proxy = {"server": f"http://127.0.0.1:{self.server_port}"}
        Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def handle_error(self, *_):
        """Browsers hang up at will. Any other fault shows in the window."""

    def close(self):
        self.shutdown()
        self.server_close()
        self.onward.close()


class _Relayed(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        path = urlsplit(self.path)._replace(scheme="", netloc="").geturl()
        request = httpx.Request(
            self.command,
            self.server.site.url + path,
            headers=[*dict(self.headers, **{"Accept-Encoding": "identity"}).items()],
            content=self.rfile.read(int(self.headers.get("Content-Length", 0))),
        )
        reply = self.server.onward.handle_request(request)
        reply.read()
        if not path.startswith("/static/"):
            self.server.replies.append(f"{path}\n{reply.headers}\n{reply.text}")
        self.send_response_only(reply.status_code)
        for name, value in reply.headers.multi_items():
            if name not in ("content-length", "transfer-encoding"):
                self.send_header(name, value)
        self.send_header("Content-Length", len(reply.content))
        self.end_headers()
        self.wfile.write(reply.content)

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass
