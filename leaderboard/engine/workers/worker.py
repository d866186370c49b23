"""A worker process: reads pickled calls from its parent, and answers each."""

import os
import pickle
import queue
import signal
import sys
import threading
from typing import BinaryIO

from leaderboard.errors import ModelError


def serve() -> None:
    """Answer requests until the parent closes the pipe or dies."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What an adapter prints goes to standard error, and what it reads is empty.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout = sys.stderr
    if os.name == "posix":
        # A forked child that held the pipe open would hide this worker's death from the parent.
        os.register_at_fork(after_in_child=lambda: os.dup2(0, replies.fileno()))
    sys.path[:] = pickle.load(requests)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    while True:
        function, args = pickle.loads(inbox.get())
        try:
            reply = function(*args)
        except ModelError as error:
            reply = error
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()


def _listen(requests: BinaryIO, inbox: "queue.SimpleQueue[bytes]") -> None:
    """Reads in a thread of its own, so that the parent's death ends the worker even in mid-fit."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        if os.name == "posix":
            os.killpg(0, signal.SIGKILL)  # the worker leads its own group, with any processes that an adapter started
        os._exit(0)


if __name__ == "__main__":
    serve()
