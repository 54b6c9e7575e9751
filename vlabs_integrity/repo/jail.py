"""A program that confines itself and becomes a task's interpreter. Its one argument is its settings, in JSON.

Inside there are the system's programs, the interpreter, and a copy-on-write view of the tree. All writes go to memory.
With no tree it sees every file, and can change none: that is how an interpreter is asked where its own files are.
"""

import json
import os
import sys
from typing import Any

from vlabs_integrity.sandbox.inside import mounts, seccomp
from vlabs_integrity.sandbox.inside.confinement import drop_privileges
from vlabs_integrity.sandbox.inside.libc import die_with_parent
from vlabs_integrity.sandbox.inside.mounts import STAGE
from vlabs_integrity.sandbox.loopback import start_loopback

_NEW_PROCESSES, _NEW_IPC = 0x20000000, 0x8000000
_NO_SETUID_DEVICES_OR_PROGRAMS, _READ_ONLY = 0b1110, 1
_SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"]
_ETC = ("alternatives", "group", "ld.so.cache", "localtime", "mime.types", "passwd", "ssl/certs")
_DEVICES = ("null", "zero", "random", "urandom")
_OWN_FILES = {"/etc/hosts": "127.0.0.1 localhost\n"}
_OWN_LINKS = {"/dev/fd": "/proc/self/fd"} | {
    f"/dev/{name}": f"/proc/self/fd/{number}" for number, name in enumerate(("stdin", "stdout", "stderr"))
}


def main() -> None:
    """Run the command of the settings, confined, and exit as it does."""
    settings = json.loads(sys.argv[1])
    try:
        die_with_parent()
        mounts.enter_namespace()
        mounts.unshare(mounts.NEW_NETWORK | _NEW_PROCESSES | _NEW_IPC)
        if child := os.fork():
            sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        if settings["tree"]:
            _enter_root(settings)
        else:
            mounts.make_read_only("/")
        drop_privileges()
        if not settings["tree"]:
            seccomp.Filter.without_sockets().apply()
        seccomp.Filter.for_grader(allows_sockets=True).apply()
        die_with_parent()
    except OSError as error:
        sys.exit(f"it can't be confined here ({error}). That needs Linux 5.12 with user namespaces, or an image")
    os.execv(settings["command"][0], settings["command"])


def _enter_root(settings: dict[str, Any]) -> None:
    start_loopback()
    mounts.mount("tmpfs", STAGE, 0, "tmpfs", f"size={settings['memory']},nr_inodes=200000,mode=755")
    for folder in ("/tmp", "/var/tmp", "/dev/shm", "/proc", "/etc"):
        os.makedirs(STAGE + folder)
    for path in filter(os.path.exists, [*_SYSTEM, *(f"/etc/{name}" for name in _ETC), *settings["readable"]]):
        mounts.bind(path)
        mounts.make_read_only(STAGE + os.path.realpath(path))
    for name in _DEVICES:
        mounts.bind(f"/dev/{name}")
        mounts.make_read_only(f"{STAGE}/dev/{name}")
    for path, text in _OWN_FILES.items():
        with open(STAGE + path, "w") as file:
            file.write(text)
    for path, target in _OWN_LINKS.items():
        os.symlink(target, STAGE + path)
    for number, layers in enumerate(sorted(settings["writable"], key=lambda layers: len(layers[-1]))):
        if layers[-1] == settings["tree"]:
            _hide_neighbours(settings)
        _overlay(f"{STAGE}/proc/{number}", layers)
    if settings["hides_history"] and os.path.isdir(history := f"{STAGE}{settings['tree']}/.git"):
        mounts.mount("tmpfs", history, _READ_ONLY, "tmpfs")
    for alias in settings["aliases"]:
        if not os.path.lexists(STAGE + alias):
            os.makedirs(os.path.dirname(STAGE + alias), exist_ok=True)
            os.symlink(settings["tree"], STAGE + alias)
    # Read-only, since its settings obey the user id alone. It also covers the overlays' own folders.
    mounts.mount("proc", f"{STAGE}/proc", _READ_ONLY | _NO_SETUID_DEVICES_OR_PROGRAMS, "proc")
    os.chroot(STAGE)
    os.chdir(settings["tree"])


def _hide_neighbours(settings: dict[str, Any]) -> None:
    """Cover the folder around a tree that lies among the interpreter's files, since its fix may lie there too."""
    around = os.path.dirname(settings["tree"])
    needed = [os.path.realpath(path) for path in (*_SYSTEM, *settings["readable"])]
    others = [path for path in needed if not _is_in(path, settings["tree"])]
    if any(_is_in(around, path) for path in others) and not any(_is_in(path, around) for path in others):
        mounts.mount("tmpfs", STAGE + around, 0, "tmpfs", "size=1m")


def _is_in(path: str, folder: str) -> bool:
    return os.path.commonpath([path, folder]) == folder


def _overlay(scratch: str, layers: list[str]) -> None:
    """Show the last of these folders at its own path, under the others, with writes going to `scratch`."""
    for folder in (f"{scratch}/upper", f"{scratch}/work", STAGE + layers[-1]):
        os.makedirs(folder, exist_ok=True)
    # By descriptor, since a path may hold the commas and colons that separate the options.
    lower = ":".join(f"/proc/self/fd/{os.open(layer, os.O_PATH)}" for layer in layers)
    options = f"lowerdir={lower},upperdir={scratch}/upper,workdir={scratch}/work,userxattr"
    mounts.mount("overlay", STAGE + layers[-1], 0, "overlay", options)
