"""A two-node Slurm cluster that lives in one folder and listens on loopback only."""

import contextlib
import getpass
import ipaddress
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

NODES = ("first", "second")
PATIENCE_SECONDS = 180

CONFIGURATION = """\
ClusterName=tracemill
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=first NodeHostname={host} NodeAddr={address} Port={ports[1]} CPUs=1
NodeName=second NodeHostname={host} NodeAddr={address} Port={ports[2]} CPUs=1
PartitionName=all Nodes=first,second Default=YES State=UP
"""


class CannotStart(Exception):
    """Slurm does not run on this machine."""


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.3)


def own_loopback_address() -> str:
    """The daemons listen on the address of the machine's name, which must be out of reach."""
    name = socket.gethostname()
    with contextlib.suppress(socket.gaierror):
        address = socket.gethostbyname(name)
        if ipaddress.ip_address(address).is_loopback:
            return address
    raise CannotStart(f"the host name {name} does not resolve to a loopback address")


def free_ports(address: str, count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(socket.socket()) for _ in range(count)]
        for listener in listeners:
            listener.bind((address, 0))
        ports = [listener.getsockname()[1] for listener in listeners]
    return ports


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.daemons: list[subprocess.Popen[bytes]] = []
        # Nothing of a real cluster's settings may reach these commands.
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("SLURM", "SBATCH", "SQUEUE", "SCANCEL", "SINFO"))
        }
        self.environment["SLURM_CONF"] = str(folder / "slurm.conf")
        self.environment["PATH"] += ":/usr/sbin"

    def run(self, *command: str) -> str:
        return subprocess.run(
            command, env=self.environment, check=True, text=True, stdout=subprocess.PIPE,
            timeout=PATIENCE_SECONDS,
        ).stdout

    def start(self) -> None:
        for program in ("munged", "slurmctld", "slurmd", "sbatch"):
            if not shutil.which(program, path=self.environment["PATH"]):
                raise CannotStart(f"{program} is not installed")
        host, address = socket.gethostname().split(".")[0], own_loopback_address()
        (self.folder / "slurm.conf").write_text(CONFIGURATION.format(
            host=host, address=address, ports=free_ports(address, 3), user=getpass.getuser(),
            folder=self.folder))
        key = self.folder / "munge.key"
        key.touch(mode=0o600)
        key.write_bytes(os.urandom(128))

        self.spawn("munged", "--foreground", f"--key-file={key}",
                   *(f"--{name}={self.folder}/munge.{name}"
                     for name in ("socket", "pid-file", "seed-file")))
        self.wait_for_daemons((self.folder / "munge.socket").exists, "munged listens")
        self.spawn("slurmctld", "-D")
        for node in NODES:
            self.spawn("slurmd", "-D", "-N", node)
        self.wait_for_daemons(
            lambda: self.run("sinfo", "-hN", "-o%T").split() == ["idle"] * len(NODES),
            "both nodes are idle")

    def spawn(self, *command: str) -> None:
        with open(self.folder / "daemons.log", "ab") as log:
            self.daemons.append(subprocess.Popen(
                command, env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log))

    def wait_for_daemons(self, condition: Callable[[], bool], what: str) -> None:
        def is_ready() -> bool:
            if any(daemon.poll() is not None for daemon in self.daemons):
                raise ChildProcessError("a daemon ended")
            return condition()

        try:
            wait_until(is_ready, what)
        except (OSError, subprocess.SubprocessError) as error:
            raise CannotStart(f"{error}\n{(self.folder / 'daemons.log').read_text()}") from error

    def wait_for_empty_queue(self) -> None:
        wait_until(lambda: not self.run("squeue", "-h"), "the queue is empty")

    def cancel_jobs(self) -> None:
        """Jobs would outlive the daemons."""
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            self.run("scancel", "--partition=all")
            self.wait_for_empty_queue()

    def stop(self) -> None:
        for daemon in reversed(self.daemons):
            daemon.terminate()
            try:
                daemon.wait(timeout=10)
            except subprocess.TimeoutExpired:
                daemon.kill()
                daemon.wait()


@contextlib.contextmanager
def private_slurm(folder: Path) -> Iterator[Cluster]:
    cluster = Cluster(folder)
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(cluster.stop)
        cluster.start()
        cleanup.callback(cluster.cancel_jobs)
        yield cluster
