"""The service under a prefix, behind a real nginx."""

import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from app.settings import Settings
from tests.support.browser import expect_drawn, expect_round, mark, require, results
from tests.support.pictures import photo
from tests.support.servers import Client, eventually, free_port, refusal, serving

KEY = "the-full-key-of-this-test"
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {
        listen 127.0.0.1:%(port)s;
        location %(prefix)s/ { proxy_pass %(upstream)s; }
    }
}
"""


@contextmanager
def nginx(folder, prefix, upstream):
    require(NGINX, "nginx is not installed, so serving behind a proxy cannot be tested.")
    port = free_port()
    (folder / "nginx.conf").write_text(CONFIGURATION % {"port": port, "prefix": prefix, "upstream": upstream})

    def is_listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            eventually(is_listening)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


@pytest.fixture(
    scope="module",
    params=[("/tools/lookalike", ""), ("/images", "/")],
    ids=["prefix passed on", "prefix taken off and named like a route"],
)
def proxied(request, tmp_path_factory):
    """A client of the proxy, with the prefix in its base address."""
    prefix, slash = request.param  # nginx takes the prefix off when its upstream ends in a slash
    folder = tmp_path_factory.mktemp("proxy")
    with (
        serving(Settings(data=folder / "data", api_key=KEY, root_path=prefix)) as service,
        nginx(folder, prefix, f"http://127.0.0.1:{service.base_url.port}{slash}") as site,
        Client(site + prefix, headers={"authorization": f"Bearer {KEY}"}) as client,
    ):
        assert service.get("/health").is_success
        assert service.get(f"{prefix}/health").is_success
        client.add_photos(range(1, 5))
        client.site, client.prefix = site, prefix
        yield client


def test_every_address_in_a_reply_works_through_the_proxy_without_the_key(proxied):
    image = proxied.call("GET", "/images/1")
    addresses = [address for name, address in image.items() if name.endswith("_url")]
    with Client(proxied.site) as stranger:
        assert all(stranger.get(address).headers["content-type"] == "image/jpeg" for address in addresses)
        assert stranger.get(image["file_url"]).content == photo(1)
        assert refusal(stranger.get(f"{proxied.prefix}/images/1"))[0] == 401
    assert proxied.total() == 4
    assert proxied.call("GET", "/openapi.json")["servers"] == [{"url": proxied.prefix}]
    assert f" {proxied.prefix}/docs" in refusal(proxied.get("/web/nothing.js"))[1]


def test_the_page_and_the_reference_work_through_the_proxy(proxied, page, visit):
    page.refusals.add(401)
    visit(proxied, "search?id=1")
    expect_drawn(page.locator("form img"))
    page.get_by_label("Key", exact=True).fill(KEY)
    page.keyboard.press("Enter")
    expect_drawn(results(page).first.locator("img"))
    expect_drawn(page.locator(".brand img"))
    mark(page, 0, "Good")
    expect_round(page, 1)

    page.goto(f"{proxied.site}{proxied.prefix}/docs")
    expect(page.get_by_text("/query", exact=True).first).to_be_visible()
