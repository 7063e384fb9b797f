"""Run a command as `accelerate launch` would, in two CPU processes that meet on loopback."""

import os
import socket
import subprocess
import sys


def in_two_processes(*arguments):
    """Their exit statuses and standard outputs."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "CUDA_VISIBLE_DEVICES": ""}
    shared |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "OMP_NUM_THREADS": "1"}
    shared["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    started = [
        subprocess.Popen(
            [sys.executable, "-m", "evenhand", *map(str, arguments)],
            env=os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank},
            stdout=subprocess.PIPE,
        )
        for rank in "01"
    ]
    try:
        outputs = [each.communicate(timeout=600)[0] for each in started]
    finally:
        for each in started:
            each.kill()
    return [each.returncode for each in started], outputs
