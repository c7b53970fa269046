"""Clients that misbehave, on bare sockets."""

import http.client
import json
import socket


def connect(client, receive_buffer=None):
    connection = socket.socket()
    if receive_buffer:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
    connection.settimeout(60)
    connection.connect((client.base_url.host, client.base_url.port))
    return connection


def begin_upload(client, length, path="/images"):
    """A request whose body has not been sent yet."""
    connection = connect(client)
    connection.sendall(
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode()
    )
    return connection


def begin_download(client, path):
    """A request whose reply has begun, and is then left unread."""
    connection = connect(client, receive_buffer=4096)
    connection.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    assert connection.recv(12) == b"HTTP/1.1 200"
    return connection


def read_problem(connection):
    with http.client.HTTPResponse(connection) as reply:
        reply.begin()
        assert reply.headers["content-type"] == "application/problem+json"
        return json.load(reply)


def read_until_closed(connection):
    received = bytearray()
    try:
        while piece := connection.recv(2**16):
            received += piece
    except ConnectionResetError:
        pass
    return bytes(received)


def in_flight(client):
    """How many requests the service is working on, apart from this one."""
    lines = client.get("/metrics").text.splitlines()
    line = next(line for line in lines if line.startswith("lookalike_requests_in_flight"))
    return float(line.split()[1]) - 1
