import subprocess
import sys
from pathlib import Path

from tests.support.servers import serving

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_generated_requests_get_no_500_and_no_reply_outside_the_schema(service, tmp_path):
    service.add_photos(range(12), tag="shoes", metadata='{"price": 9}')
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        str(service.base_url.join("/openapi.json")),
    ]
    options = [
        "--seed=1",
        "--max-examples=12",
        f"--checks={CHECKS}",
        "--phases=examples,coverage,fuzzing",
        "--no-color",
    ]
    options += [
        "--suppress-health-check=all",
        "--generation-database=none",
        "--exclude-operation-id=delete_image",
        "--exclude-operation-id=put_model",  # It would download a model.
    ]
    done = subprocess.run([*command, *options], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout[-6000:]


def test_operations_have_plain_unique_ids_and_typed_replies(sqlite_settings):
    with serving(sqlite_settings) as service:
        schema = service.call("GET", "/openapi.json")
    operations = [operation for path in schema["paths"].values() for operation in path.values()]
    names = [operation["operationId"] for operation in operations]
    assert len(set(names)) == len(names)
    assert {"add_image", "query", "give_feedback"} <= set(names)
    for path in ("/query", "/sessions", "/feedback"):
        body = schema["paths"][path]["post"]["requestBody"]["content"]["application/json"]["schema"]
        assert schema["components"]["schemas"][body["$ref"].rpartition("/")[2]]["properties"]
    for operation in operations:
        for status, reply in operation["responses"].items():
            assert status == "204" or all(body["schema"] for body in reply["content"].values()), operation[
                "operationId"
            ]
