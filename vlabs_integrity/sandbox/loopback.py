"""The one interface that a new network namespace has."""

import fcntl
import socket
import struct

_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def start_loopback() -> None:
    """Let the namespace's processes reach each other, as tests and graders may need to."""
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
