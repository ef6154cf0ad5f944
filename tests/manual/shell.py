"""A bash session that keeps its variables and background jobs from one command to the next."""

import os
import select
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile

TIMEOUT_SECONDS = 300


class Shell:
    def __init__(self, home):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self.process = subprocess.Popen(
            ["bash", "-o", "pipefail"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"HOME": str(home), "PATH": path},
            start_new_session=True,
        )

    def run(self, command):
        """Return a command's exit status, output and error output. This process follows it into any other folder."""
        with NamedTemporaryFile("r") as output, NamedTemporaryFile("r") as errors:
            self.process.stdin.write(
                f'{{ {command}\n}} </dev/null >"{output.name}" 2>"{errors.name}"\necho $? "$PWD"\n'
            )
            self.process.stdin.flush()
            has_ended, _, _ = select.select([self.process.stdout], [], [], TIMEOUT_SECONDS)
            assert has_ended, f"`{command}` did not end."
            status, folder = self.process.stdout.readline().rstrip("\n").split(" ", 1)
            os.chdir(folder)
            return int(status), output.read(), errors.read()

    def close(self):
        """End the shell and every server that it started."""
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
