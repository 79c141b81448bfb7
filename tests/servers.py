"""A real sshd and a real Slurm cluster on loopback, each in a folder of its own."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

SYSTEM_PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"


def wait_for(condition, what, timeout=60):
    deadline = time.monotonic() + timeout
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


@contextmanager
def reserved_port():
    """A port that a server can listen on, and that Linux gives to nobody else."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def elsewhere(folder, hidden):
    """Variables under which a program finds an empty folder at `hidden`."""
    library, empty = folder / "elsewhere.so", folder / "empty"
    source = Path(__file__).parent / "standin" / "elsewhere.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    empty.mkdir(0o755)
    return {"LD_PRELOAD": library, "ELSEWHERE_FROM": hidden, "ELSEWHERE_TO": empty}


@contextmanager
def daemon(log, program, *arguments, env=None):
    path = shutil.which(program, path=SYSTEM_PATH)
    assert path, f"{program} is missing: see scripts/packages/all.txt"
    with log.open("a") as out:
        process = subprocess.Popen(
            [path, *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=out,
            env=env,
        )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


@contextmanager
def sshd():
    """Gives an ssh configuration file, in which the host is called `far`."""
    with tempfile.TemporaryDirectory(prefix="sshd-") as name, reserved_port() as port:
        folder = Path(name)
        for key in ("host", "user"):
            keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f"]
            subprocess.run([*keygen, folder / key], check=True)
        host_key = (folder / "host.pub").read_text()
        (folder / "known").write_text(f"[127.0.0.1]:{port} {host_key}")
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\n"
            f"AuthorizedKeysFile {folder}/user.pub\nPidFile none\nStrictModes no\n"
            "PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
        )
        (folder / "config").write_text(
            f"Host far\nHostName 127.0.0.1\nPort {port}\nIdentityFile {folder}/user\n"
            f"IdentitiesOnly yes\nUserKnownHostsFile {folder}/known\n"
            "KexAlgorithms curve25519-sha256\n"
        )
        # Root's sshd needs an empty /run/sshd, which only its service makes.
        env = elsewhere(folder, "/run/sshd")
        log = folder / "log"
        with daemon(log, "sshd", "-D", "-e", "-f", folder / "sshd_config", env=env):
            wait_for(lambda: "listening" in log.read_text(), "sshd")
            yield folder / "config"


class Slurm:
    """Nodes n1, n2... of one processor each, in `main`, which `urgent` pre-empts."""

    def __init__(self, folder, nodes):
        self.folder = folder
        self.nodes = [f"n{i + 1}" for i in range(nodes)]
        self.env = {"SLURM_CONF": str(folder / "slurm.conf")}

    def configure(self, control, ports):
        folder, user = self.folder, getpass.getuser()
        host = socket.gethostname().split(".")[0]
        lines = [
            "ClusterName=test",
            f"SlurmctldHost={host}(127.0.0.1)",
            f"SlurmctldPort={control}",
            "CommunicationParameters=NoInAddrAny,NoCtldInAddrAny",
            f"SlurmUser={user}",
            f"SlurmdUser={user}",
            f"AuthInfo=socket={folder}/munge",
            f"StateSaveLocation={folder}/state",
            f"SlurmdSpoolDir={folder}/%n",
            f"SlurmctldPidFile={folder}/control.pid",
            f"SlurmdPidFile={folder}/%n.pid",
            "ProctrackType=proctrack/linuxproc",
            "TaskPlugin=task/none",
            "MpiDefault=none",
            "MailProg=/bin/true",
            "SelectType=select/linear",
            "SlurmdParameters=config_overrides",
            "SchedulerParameters=sched_interval=1,sched_min_interval=0",
            "ReturnToService=2",
            "PreemptType=preempt/partition_prio",
            "PreemptMode=CANCEL",
            *(
                f"NodeName={node} NodeHostname={host} NodeAddr=127.0.0.1 Port={port}"
                for node, port in zip(self.nodes, ports, strict=True)
            ),
            "PartitionName=main Nodes=ALL Default=YES",
            "PartitionName=urgent Nodes=ALL PriorityTier=2",
        ]
        (folder / "slurm.conf").write_text("\n".join(lines) + "\n")
        # The default plugin wants systemd; this one touches nothing unless used.
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        for name in ("state", *self.nodes):
            (folder / name).mkdir()
        (folder / "key").touch(0o600)
        (folder / "key").write_bytes(os.urandom(128))

    def ask(self, *argv):
        env = {**os.environ, **self.env}
        done = subprocess.run(
            argv, env=env, capture_output=True, text=True, check=False
        )
        return done.stdout.split()

    def jobs(self, states="PENDING,CONFIGURING,RUNNING"):
        return self.ask("squeue", "-h", "-o", "%i", "-t", states)

    def is_idle(self):
        return self.ask("sinfo", "-hN", "-pmain", "-o%T") == ["idle"] * len(self.nodes)


@contextmanager
def slurm(nodes):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        cluster = Slurm(folder, nodes)
        ports = [stack.enter_context(reserved_port()) for _ in range(1 + nodes)]
        cluster.configure(ports[0], ports[1:])
        log, env = folder / "log", {**os.environ, **cluster.env}
        munge = [f"--key-file={folder}/key", f"--socket={folder}/munge"]
        munge += [f"--pid-file={folder}/munge.pid", f"--seed-file={folder}/seed"]
        stack.enter_context(daemon(log, "munged", "--foreground", "--force", *munge))
        wait_for((folder / "munge").exists, "munged")
        stack.enter_context(daemon(log, "slurmctld", "-D", env=env))
        for node in cluster.nodes:
            stack.enter_context(daemon(log, "slurmd", "-D", "-N", node, env=env))
        try:
            wait_for(cluster.is_idle, "Slurm's nodes")
        except AssertionError as error:
            raise AssertionError(log.read_text()) from error
        try:
            yield cluster
        finally:
            cluster.ask("scancel", "--partition=main")
            wait_for(cluster.is_idle, "Slurm's jobs to end")
