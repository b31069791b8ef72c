"""Several machines made of namespaces, each with a name, a boot and clocks of its own."""

import pathlib
import shutil
import subprocess

import pytest

from harness import PROGRAMS, run

# How far each machine's time of day is off, in milliseconds.
HOSTS = {"ash": 0, "birch": 1700, "cedar": -900}

NAMESPACES = "--net --mount --uts --pid".split()

# Stands in for ssh.
AGENT = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
host=$1
shift
exec nsenter --target "$(cat {root}/$host.pid)" --net --uts --ipc --mount --time --wd="$PWD" \\
    env LD_PRELOAD={wrong_clock} WRONG_MS="$(cat {root}/$host.wrong)" sh -c "$*"
"""

SLURM = """
ClusterName=test
SlurmctldHost=head
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
TmpFS=/dev/shm
MailProg=/bin/true
StateSaveLocation={root}/state
SlurmdSpoolDir={root}/spool-%n
SlurmctldPidFile={root}/slurmctld.pid
SlurmdPidFile={root}/slurmd-%n.pid
SlurmctldLogFile={root}/slurmctld.log
SlurmdLogFile={root}/slurmd-%n.log
NodeName={hosts} CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""


class Cluster:
    """All its processes end with it, since they share a PID namespace."""

    def __init__(self, root, wrong_clock):
        allowed = run("unshare", *NAMESPACES, "--time", "--fork", "true", status=None)
        if allowed.returncode or not shutil.which("ip"):
            pytest.skip("needs iproute2 and the right to make namespaces")
        self.root, self.agent, self.env = root, root / "agent", {}
        self.agent.write_text(AGENT.format(root=root, wrong_clock=wrong_clock))
        self.agent.chmod(0o755)
        for host, wrong_ms in HOSTS.items():
            (root / f"{host}.wrong").write_text(str(wrong_ms))
        command = ["unshare", *NAMESPACES, "--kill-child", "--mount-proc"]
        self.keeper = subprocess.Popen(
            [*command, PROGRAMS / "cluster/hosts.sh", *HOSTS],
            cwd=root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.keeper.stdout.readline() == b"up\n"
        pid = self.keeper.pid
        self.first_pid = pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().strip()

    def close(self):
        self.keeper.stdin.close()
        self.keeper.wait(30)

    def prefix(self):
        """Put before a command, it runs that on the head machine."""
        where = f"--wdns={pathlib.Path.cwd()}"
        settings = [f"{name}={value}" for name, value in self.env.items()]
        return ["nsenter", "--target", self.first_pid, *NAMESPACES, where, "env", *settings]

    def start_slurm(self):
        if not all(map(shutil.which, ["slurmctld", "slurmd", "srun"])):
            pytest.skip("needs Slurm, which `make test-cluster` installs")
        (self.root / "slurm.conf").write_text(SLURM.format(root=self.root, hosts=",".join(HOSTS)))
        self.env["SLURM_CONF"] = self.root / "slurm.conf"
        run(*self.prefix(), "slurmctld")
        for host in HOSTS:
            run(*self.prefix(), self.agent, host, "slurmd")
