"""A path behind a URL, whose answers can be believed.

fsspec answers from old listings, and takes a failed request for "no such file". Here each question goes to the store,
is asked again after a passing fault, and ends in the store's answer or a `StoreError`.
"""

import errno
import hashlib
import os
from collections.abc import Callable, Iterator
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, Any, Self, TypeVar, cast

from fsspec import get_filesystem_class
from fsspec.config import conf
from upath.extensions import ProxyUPath

from .errors import StoreError
from .locations import HASH_STAMP, Entry
from .remote_files import RemoteReader, RemoteWriter
from .store_faults import patiently, s3_code_of

T = TypeVar("T")
Facts = dict[str, Any]  # fsspec's, of one file or folder

SILENT_SECONDS = 60.0  # after which a web server is given up on
_PIECE_BYTES = 1 << 22
_WEB_PROTOCOLS = ("http", "https")
_S3_PROTOCOLS = ("s3", "s3a")
_BUCKET_PROTOCOLS = (*_S3_PROTOCOLS, "gs", "gcs", "az", "abfs", "abfss")
_WEAK_ETAG = "W/"  # it may stay the same while the bytes change (RFC 9110, section 8.8.1)


class RemotePath(ProxyUPath):
    @classmethod
    def at(cls, url: str) -> Self:
        options = {}
        protocol = url.partition(":")[0].lower()
        if protocol in _WEB_PROTOCOLS and not any("timeout" in conf.get(web, {}) for web in _WEB_PROTOCOLS):
            from aiohttp import ClientTimeout

            # Its default limits a whole download, however well that goes.
            options["timeout"] = ClientTimeout(sock_connect=SILENT_SECONDS, sock_read=SILENT_SECONDS)
        path = cls(url, **options)
        get_filesystem_class(path.protocol)  # raises if its library is missing
        return path

    @property
    def is_on_web(self) -> bool:
        return self.protocol in _WEB_PROTOCOLS

    @property
    def is_in_bucket(self) -> bool:
        return self.protocol in _BUCKET_PROTOCOLS

    def entry(self) -> Entry | None:
        try:
            facts = self._facts()
        except FileNotFoundError:
            return None
        return self._entry_with(facts)

    def entries(self) -> list[Entry]:
        """A folder's, in the order of their names, from one listing."""
        folder = self.path.rstrip("/") + "/"
        try:
            listing = self._ask(lambda: self.fs.ls(folder if self.is_on_web else self.path, detail=True))
        except FileNotFoundError as error:
            if self._lacks_bucket(error):
                raise StoreError(str(self), "there is no such bucket", may_pass=False) from None
            return []
        entries = []
        for facts in listing:
            name = facts["name"].lstrip("/").removeprefix(folder.lstrip("/")).rstrip("/")
            is_itself = facts["name"].strip("/") == folder.strip("/")
            is_other_page = self.is_on_web and name.startswith(
                ("?", "#")
            )  # such as a link that sorts the index
            if not (is_itself or is_other_page or "/" in name or name in (".", "..")):
                entries.append((self / name)._entry_with(facts))
        return sorted(entries, key=lambda entry: entry.path.name)

    def size_and_stamp(self) -> tuple[int, str]:
        """Only an ETag proves that a file is unchanged: a time may be coarse, or be set by whoever copies the file."""
        facts = self._facts()
        if self._is_folder(facts):
            return 0, ""
        return _size_and_etag(facts) or self._ask(self._size_and_hash)

    def exists(self, *, follow_symlinks: bool = True) -> bool:
        return self.entry() is not None

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        entry = self.entry()
        return entry is not None and entry.is_folder

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        entry = self.entry()
        return entry is not None and entry.is_file

    def iterdir(self) -> Iterator[Self]:
        return (cast(Self, entry.path) for entry in self.entries())

    def open(self, mode: str = "rb") -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        if mode == "wb":
            return RemoteWriter(self)
        assert mode == "rb"
        return RemoteReader(self, "readahead")

    def open_exactly(self) -> Any:
        return RemoteReader(self, "none")

    def read_bytes(self) -> bytes:
        return cast(bytes, self._ask(lambda: self.fs.cat_file(self.path)))

    def write_bytes(self, data: bytes) -> int:
        self._ask(lambda: self.fs.pipe_file(self.path, data))
        return len(data)

    def unlink(self, missing_ok: bool = False) -> None:
        if not missing_ok or self.exists():
            self._ask(lambda: self.fs.rm_file(self.path))

    def copy(self, target: Any, **options: Any) -> Any:
        """Within its store, so that no fault can leave half a copy."""
        if self.is_in_bucket:
            target._ask(lambda: self.fs.cp_file(self.path, target.path))
        else:
            with self._ask(self.download) as content:
                target.upload(content)
        return target

    def open_in_store(self, cache_type: str) -> Any:
        """fsspec's own file. One try."""
        self.fs.invalidate_cache()
        return self.fs.open(self.path, "rb", cache_type=cache_type)

    def download(self) -> IO[bytes]:
        """The content, in a temporary file. One try."""
        content = TemporaryFile()  # noqa: SIM115 (the caller closes it)
        try:
            content.writelines(self._pieces())
        except BaseException:
            content.close()
            raise
        return content

    def upload(self, content: IO[bytes]) -> None:
        def send() -> None:
            content.seek(0)
            with cast(IO[bytes], self.fs.open(self.path, "wb")) as file:
                copyfileobj(content, file)

        self._ask(send)

    def _ask(self, request: Callable[[], T]) -> T:
        def afresh() -> T:
            self.fs.invalidate_cache()
            return request()

        try:
            return patiently(str(self), afresh)
        except FileNotFoundError as error:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(self)) from error

    def _facts(self) -> Facts:
        return self._ask(lambda: self.fs.info(self.path))

    def _entry_with(self, facts: Facts) -> Entry:
        is_folder = self._is_folder(facts)
        return Entry(cast(Any, self), is_folder, not is_folder, size_and_stamp=_size_and_etag(facts))

    def _is_folder(self, facts: Facts) -> bool:
        if "url" in facts and self.is_on_web:  # after redirects
            return facts["url"].endswith("/") and facts.get("mimetype") == "text/html"
        return facts["type"] == "directory"

    def _lacks_bucket(self, error: FileNotFoundError) -> bool:
        if (
            self.protocol in _S3_PROTOCOLS
        ):  # a login may be allowed a prefix, and no question about its bucket
            return s3_code_of(error) == "NoSuchBucket"
        return self.is_in_bucket and not self.with_segments(self.anchor).exists()

    def _pieces(self) -> Iterator[bytes]:
        options = {"block_size": 0} if self.is_on_web else {}  # in one request, which needs no ranges
        with cast(IO[bytes], self.fs.open(self.path, "rb", **options)) as file:
            while piece := file.read(_PIECE_BYTES):
                yield piece

    def _size_and_hash(self) -> tuple[int, str]:
        digest = hashlib.sha256()
        size = 0
        for piece in self._pieces():
            digest.update(piece)
            size += len(piece)
        return size, HASH_STAMP + digest.hexdigest()


def _size_and_etag(facts: Facts) -> tuple[int, str] | None:
    etag = facts.get("ETag") or facts.get("etag")
    if not etag or etag.startswith(_WEAK_ETAG) or facts.get("size") is None:
        return None
    bare = etag.strip('"')  # some stores quote it in one answer and not in another
    return facts["size"], f'"{bare}"'
