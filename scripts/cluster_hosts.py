"""Trains on a cluster of several hosts, cuts the power of some in mid-job, and compares the model with a local run's.

    sudo .venv/bin/python scripts/cluster_hosts.py trees.mrg text.txt

The arguments go to `treelet-lm train`. Each host is a network namespace, so this needs Linux, root and iproute2,
and the `cluster` extra. The hosts share the disk and a switch of their own, and reach nothing else. The first runs
the scheduler and the command, and each other runs a worker. All of it is removed at the end.
"""

import argparse
import filecmp
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

PORT = 8786
STAGES = {"parsing": "parses/*", "counting": "counts/*", "estimating": "sections"}  # and the working files that show it
TRAIN, DASK = [sys.executable, "-m", "treelet_lm", "train"], [sys.executable, "-m", "dask"]


def ip(command: str) -> None:
    subprocess.run(["ip", *command.split()], check=True)


class Host:
    """A namespace with one cable, whose other end is in the switch's namespace."""

    def __init__(self, number: int, switch: str, cleanup: ExitStack) -> None:
        self.name, self.address = f"{switch}-{number}", f"192.0.2.{number}"  # a range that is set aside for examples
        self.processes: list[subprocess.Popen[bytes]] = []
        ip(f"netns add {self.name}")
        cleanup.callback(ip, f"netns delete {self.name}")
        cleanup.callback(self.kill)
        ip(f"-n {switch} link add port{number} up master switch type veth peer name eth0 netns {self.name}")
        ip(f"-n {self.name} address add {self.address}/24 dev eth0")
        ip(f"-n {self.name} link set eth0 up")
        ip(f"-n {self.name} link set lo up")

    def start(self, command: list[str], folder: Path | None = None) -> subprocess.Popen[bytes]:
        """With a `folder`, it runs there and writes to `log` in it."""
        with ExitStack() as stack:
            log = folder and stack.enter_context(open(folder / "log", "ab"))
            inside = ["ip", "netns", "exec", self.name, *command]
            self.processes.append(subprocess.Popen(inside, cwd=folder, stdout=log, stderr=log, start_new_session=True))
        return self.processes[-1]

    def cut_power(self) -> None:
        """The cable goes first, so that no other host is told that its connections have closed."""
        ip(f"-n {self.name} link set eth0 down")
        self.kill()

    def kill(self) -> None:
        while self.processes:
            process = self.processes.pop()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def start_cluster(workers: int, folder: Path, cleanup: ExitStack) -> list[Host]:
    """The scheduler's host, and then the workers'. Their log is in `folder`."""
    switch = f"treelet-lm-{os.getpid()}"
    ip(f"netns add {switch}")
    cleanup.callback(ip, f"netns delete {switch}")
    ip(f"-n {switch} link add switch up type bridge")
    head, *others = (Host(number, switch, cleanup) for number in range(1, workers + 2))
    scheduler = head.start([*DASK, "scheduler", "--host", head.address, "--port", str(PORT), "--no-dashboard"], folder)
    for host in others:
        flags = ["--host", host.address, "--nthreads", "1", "--local-directory", host.name, "--no-dashboard"]
        host.start([*DASK, "worker", f"tcp://{head.address}:{PORT}", *flags], folder)
    if not wait_for(lambda: (folder / "log").read_text().count("Registered to") >= workers, scheduler, 300):
        sys.exit(f"The cluster did not start:\n{(folder / 'log').read_text()}")
    return [head, *others]


def wait_for(condition: Callable[[], object], process: subprocess.Popen[bytes], seconds: float) -> bool:
    """Whether it came true in time, while the process ran."""
    end = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < end:
        if condition():
            return True
        time.sleep(0.02)
    return False


def has_begun(stage: str, folder: Path) -> bool:
    with suppress(FileNotFoundError):  # the job removes its folders
        return any(folder.glob(f".*.work/{STAGES[stage]}"))
    return False


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    flags.add_argument(
        "--lose", choices=STAGES, action="append", help="a host is lost in this stage; may be repeated (parsing)"
    )
    flags.add_argument("--timeout", type=float, default=3600, help="seconds to wait for each step (%(default)s)")
    own, arguments = flags.parse_known_args()
    stages = [stage for stage in STAGES if stage in (own.lose or ["parsing"])]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the hosts are removed then too
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        subprocess.run([*TRAIN, *arguments, "-o", folder / "local.tlm"], check=True)
        head, *workers = start_cluster(len(stages) + 2, folder, cleanup)
        cluster = f"tcp://{head.address}:{PORT}"
        job = head.start([*TRAIN, *arguments, "-o", str(folder / "cluster.tlm"), "--cluster", cluster])
        for stage, host in zip(stages, workers, strict=False):
            if not wait_for(partial(has_begun, stage, folder), job, own.timeout):
                sys.exit(f"The job was never seen {stage}; give it more trees and text.")
            host.cut_power()
            print(f"Cut the power of {host.address} while the job was {stage}.", flush=True)
        if job.wait(own.timeout):
            sys.exit(f"The job failed. The cluster's log:\n{(folder / 'log').read_text()}")
        if (folder / "log").read_text().count("Remove worker") < len(stages):
            sys.exit("The job never had to wait for a lost host; give it more trees and text.")
        if not filecmp.cmp(folder / "local.tlm", folder / "cluster.tlm", shallow=False):
            sys.exit("The two models differ.")
    print("The cluster's model is the same as the local one, byte for byte.")


if __name__ == "__main__":
    main()
