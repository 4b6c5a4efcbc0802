"""Remote stores on loopback that fail when told to: moto as S3, and the standard library's web server."""

import os
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock, Thread
from time import sleep

from support import environment_restored

S3_STATUSES = {"ExpiredToken": 400, "AccessDenied": 403, "InternalError": 500, "SlowDown": 503}


class Faults:
    """Which of the coming requests fail, and how."""

    def __init__(self):
        self._lock = Lock()
        self.plan(None)

    def plan(self, fault, after=0, times=1, only=lambda request: True):
        """A request is known as in "GET /bucket/key?query"."""
        self.requests = []
        self.met = 0
        self._fault = fault
        self._failing = range(after, after + times)
        self._only = only

    def next_for(self, request):
        with self._lock:
            if not self._only(request):
                return None
            self.requests.append(request)
            if self._fault is None or len(self.requests) - 1 not in self._failing:
                return None
            self.met += 1
            return self._fault


@contextmanager
def s3_store():
    """Gives an s3fs client with a bucket named `bucket`, and its server's faults."""
    import s3fs
    from moto.server import DomainDispatcherApplication, create_backend_app
    from werkzeug.serving import WSGIRequestHandler, make_server

    faults = Faults()
    moto = DomainDispatcherApplication(create_backend_app)

    def app(environ, start_response):
        fault = faults.next_for(f"{environ['REQUEST_METHOD']} {environ['RAW_URI']}")
        if fault is None:
            return moto(environ, start_response)
        environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
        if fault == "drop":
            environ["werkzeug.socket"].shutdown(2)
            raise ConnectionError
        start_response(f"{S3_STATUSES[fault]} Fault", [("Content-Type", "application/xml")])
        return [f"<Error><Code>{fault}</Code><Message>As planned.</Message></Error>".encode()]

    class Quiet(WSGIRequestHandler):
        def log(self, *arguments):
            pass

    server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=Quiet)
    with environment_restored(), _serving(server):
        os.environ.update(
            AWS_ENDPOINT_URL=f"http://127.0.0.1:{server.port}",
            AWS_ACCESS_KEY_ID="test",
            AWS_SECRET_ACCESS_KEY="test",
            AWS_EC2_METADATA_DISABLED="true",
            AWS_MAX_ATTEMPTS="1",  # or botocore would hide a single fault
            NO_PROXY="127.0.0.1",
        )
        s3fs.S3FileSystem.clear_instance_cache()
        store = s3fs.S3FileSystem()
        store.mkdirs("bucket", exist_ok=True)
        try:
            yield store, faults
        finally:
            faults.plan(None)
            store.rm("bucket", recursive=True)  # moto keeps its buckets for the whole process
            s3fs.S3FileSystem.clear_instance_cache()  # they hold this server's address


@contextmanager
def web_server(folder):
    """Gives its URL, its faults, and headers to add or, with None, to hold back. It sends no ETag and no ranges."""
    faults = Faults()
    headers = {}

    class Handler(SimpleHTTPRequestHandler):
        def send_head(self):
            self.fault = faults.next_for(f"{self.command} {self.path}")
            if self.fault in (None, "cut"):
                return super().send_head()
            if self.fault == "stall":
                sleep(0.5)
            elif self.fault != "drop":
                self.send_error(self.fault)
            return None

        def copyfile(self, source, output):
            content = source.read()
            output.write(content[: len(content) // 2] if self.fault == "cut" else content)

        def send_header(self, name, value):
            if name not in headers:
                super().send_header(name, value)

        def end_headers(self):
            for name, value in headers.items():
                if value is not None:
                    super().send_header(name, value)
            super().end_headers()

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
    server.handle_error = lambda *arguments: None  # a client hangs up once it has enough
    with _serving(server):
        yield f"http://127.0.0.1:{server.server_port}", faults, headers


@contextmanager
def _serving(server):
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
