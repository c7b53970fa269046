"""The most that a request may bring, and the longest that anything waits. Each is stated in docs/operations.md."""

FILE_BYTES = 256 * 2**20
BATCH_BYTES = 2 * 2**30
BATCH_FILES = 1000
FORM_TEXT_BYTES = 2 * 2**20
JSON_BYTES = 16 * 2**20
READER_JSON_BYTES = 2**20
JSON_CONTAINERS = 500_000
PATCHES = 10_000

HEADERS = 100
HEADER_BYTES = 128 * 2**10
PIPELINED_REQUESTS = 100
IDLE_CONNECTIONS = 1000

IDLE_SECONDS = 75  # longer than most clients and proxies keep an idle connection
SILENT_SECONDS = 60
SLOWEST_BYTES_PER_SECOND = 1000
EDIT_WAIT_SECONDS = 5
UPLOAD_WAIT_SECONDS = 120  # a few large batches may keep every thread busy for that long
HEALTH_SECONDS = 3
STOP_SECONDS = 58  # a minute, less the time that a signal takes to reach a worker

NAME_LENGTH = 600
KEY_LENGTH = 512
TAG_LENGTH = 256
TAGS = 1000
METADATA_BYTES = 64 * 2**10
METADATA_DEPTH = 16

PAGE = 1000
OFFSET = 100_000
FILTERS = 32
TEXT_LENGTH = 1000
COLORS = 32
QUERY_EXAMPLES = 100
READ_ONLY_SESSION_BYTES = 128 * 2**20
MARKS = 20_000
CLASSES = 100
EXAMPLES = 5000
