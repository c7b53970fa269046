"""A body as files and fields. Small files wait in memory, and large ones in temporary files."""

from collections.abc import AsyncIterator, Collection
from tempfile import SpooledTemporaryFile

from anyio import to_thread
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.datastructures import FormData, UploadFile

from app import limits
from app.api.bodies import SizeLimit
from app.errors import Invalid, TooLarge

IN_MEMORY = 4 * 2**20
"""How much of one request waits in memory."""
TEXT_LIMIT = SizeLimit(limits.FORM_TEXT_BYTES, "The text in the form", "Send fewer tags or less metadata.")
HOW_TO_SEND = "Send the form as `curl -F file=@photo.jpg` does."


class Form:
    """`fields` are the names that may come with the files, which are all named `file`."""

    def __init__(self, fields: Collection[str] = (), most_files: int = 1) -> None:
        self.files: list[UploadFile] = []
        self._known_fields = fields
        self._most_files = most_files
        self._texts: list[tuple[str, bytearray]] = []
        self._text_bytes = 0
        self._received = 0
        self._header_name = bytearray()
        self._header_value = bytearray()
        self._disposition = b""
        self._part: UploadFile | bytearray | None = None

    @property
    def fields(self) -> FormData:
        return FormData([(name, _decoded(text)) for name, text in self._texts])

    async def receive(self, body: AsyncIterator[bytes], content_type: str = "") -> None:
        """A body that is not multipart counts as one file, unless it is empty."""
        is_multipart = content_type.lower().startswith("multipart/form-data")
        try:
            write = self._parser(content_type).write if is_multipart else self._write_bare
            async for chunk in body:
                self._received += len(chunk)
                if self._received <= IN_MEMORY:
                    write(chunk)
                else:
                    await to_thread.run_sync(write, chunk)
        except FormParserError:
            raise Invalid(f"The form is not valid multipart data. {HOW_TO_SEND}") from None
        if self._part is not None:
            raise Invalid(f"The form ends in the middle of a part. {HOW_TO_SEND}")
        for file in self.files:
            file.file.seek(0)

    async def close(self) -> None:
        for file in self.files:
            await file.close()

    def _write_bare(self, chunk: bytes) -> None:
        _append(self.files[0] if self.files else self._new_file(None), chunk)

    def _parser(self, content_type: str) -> MultipartParser:
        boundary = parse_options_header(content_type)[1].get(b"boundary")
        if not boundary:
            raise Invalid(f"The form's content type has no boundary. {HOW_TO_SEND}")
        return MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._header_name.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._header_value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin_part,
                "on_part_data": lambda data, start, end: self._continue_part(data[start:end]),
                "on_part_end": self._end_part,
            },
        )

    def _end_header(self) -> None:
        if self._header_name.lower() == b"content-disposition":
            self._disposition = bytes(self._header_value)
        self._header_name.clear()
        self._header_value.clear()

    def _begin_part(self) -> None:
        options = parse_options_header(self._disposition)[1]
        name = _decoded(options.get(b"name", b""))
        if name != "file" and name not in self._known_fields:
            known = ", ".join(["file", *self._known_fields])
            raise Invalid(
                f"The form field {name[:60]!r} is not known. Send {known}; options go in the query string."
            )
        if (b"filename" in options) != (name == "file"):
            raise Invalid(f"Only `file` is a file with a name, and the rest is text. {HOW_TO_SEND}")
        if name == "file":
            self._part = self._new_file(_decoded(options[b"filename"]))
        else:
            self._part = self._new_text(name)

    def _continue_part(self, data: bytes) -> None:
        if isinstance(self._part, UploadFile):
            _append(self._part, data)
        elif self._part is not None:
            self._text_bytes += len(data)
            TEXT_LIMIT.require(self._text_bytes)
            self._part.extend(data)

    def _end_part(self) -> None:
        self._part = None
        self._disposition = b""

    def _new_file(self, name: str | None) -> UploadFile:
        if len(self.files) == self._most_files:
            raise TooLarge(f"There are too many files. POST /images/batch takes up to {limits.BATCH_FILES}.")
        in_memory = IN_MEMORY if self._most_files == 1 else IN_MEMORY // 64
        file = UploadFile(SpooledTemporaryFile(in_memory), size=0, filename=name)  # type: ignore[arg-type]  # noqa: SIM115
        self.files.append(file)
        return file

    def _new_text(self, name: str) -> bytearray:
        if len(self._texts) == limits.TAGS + len(self._known_fields):
            raise TooLarge(f"The form has too many fields. Send at most {limits.TAGS} tags.")
        text = bytearray()
        self._texts.append((name, text))
        return text


def _append(file: UploadFile, data: bytes) -> None:
    file.file.write(data)
    file.size = file.file.tell()


def _decoded(text: bytes | bytearray) -> str:
    """Forms name no encoding, and old Windows programs do not send UTF-8."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("latin-1")
