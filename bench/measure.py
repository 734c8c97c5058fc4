"""Runs a command and prints its seconds, peak memory, exit code and user time: measure.py SECONDS BYTES COMMAND...

Linux counts a parent's memory in its child's peak, so the parent must be this small process.
"""

import os
import resource
import signal
import sys
import time


def main(allowed: str, cap: str, *command: str) -> None:
    if int(cap):
        resource.setrlimit(resource.RLIMIT_DATA, (int(cap), int(cap)))
    began = time.perf_counter()
    pid = os.posix_spawn(command[0], command, os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
    signal.signal(signal.SIGALRM, lambda *_: os.kill(pid, signal.SIGKILL))
    signal.alarm(int(allowed))
    _, status, usage = os.wait4(pid, 0)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(time.perf_counter() - began, peak / 2**20, os.waitstatus_to_exitcode(status), usage.ru_utime)


if __name__ == "__main__":
    main(*sys.argv[1:])
