"""Types a line and a Tab at a real interactive shell, and prints the completed line.

usage: type_at_shell.py SETUP LINE SHELL...
"""
import os
import pty
import sys
import time

setup, line, *shell = sys.argv[1:]
pid, terminal = pty.fork()
if pid == 0:
    os.execvp(shell[0], shell)
os.set_blocking(terminal, False)


def wait_for(name):
    deadline = time.time() + 60
    while not (os.path.exists(name) and os.path.getsize(name)):
        if time.time() > deadline:
            sys.exit(f"the shell never wrote {name}")
        try:
            os.read(terminal, 65536)
        except BlockingIOError:
            time.sleep(0.02)


for stale in ("ready", "typed"):
    if os.path.exists(stale):
        os.remove(stale)
os.write(terminal, f"{setup}; echo yes >ready\n".encode())
wait_for("ready")
# Control-A goes to the start of the line, which then prints itself.
os.write(terminal, f"{line}\t\x01echo >typed \n".encode())
wait_for("typed")
os.kill(pid, 9)
with open("typed") as typed:
    print(typed.read().strip())
