"""The example that the chapter prints, built as its first lines say."""

import os
import random
import subprocess
from pathlib import Path

import pytest

from bench import lab
from harness import connect, eventually, stream

SOURCE = Path(__file__).parents[1] / "examples" / "first_server.cpp"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    program, toolchain = (
        tmp_path_factory.mktemp("first") / "server",
        os.environ["RINGSIDE_TOOLCHAIN_DIR"],
    )
    places = [f"-I{toolchain}/include", f"-L{toolchain}/lib", "-fsanitize=address,undefined"]
    lab.output_of("g++", "-std=c++20", *places, str(SOURCE), "-luring", "-o", str(program))
    with subprocess.Popen([program], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield lab.Server(process, {"first": int(process.stdout.readline().split(":")[1])})
            assert process.poll() is None
        finally:
            process.kill()


def test_a_long_stream_comes_back_exact_to_a_slow_reader(server):
    data = random.Random(1).randbytes(8 << 20)
    with connect(server.port, buffer_bytes=4096) as client:
        assert stream(client, data, lambda: 1 << 20, lambda: 1000) == data


def test_it_serves_more_connections_than_its_queue_has_entries_and_closes_them(server):
    descriptors = Path(f"/proc/{server.process.pid}/fd")
    command = lab.load_command(server.port, conns=700, duration_s=0.3)
    assert '"errors":0' in lab.output_of(*command)
    eventually(lambda: len(list(descriptors.iterdir())) < 10)
