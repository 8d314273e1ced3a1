#!/usr/bin/env python3
"""A replicated log for `ackcheck test -- python3 log.py`.

Server 1 is always the primary, and it acknowledges a record once every backup has it.
With --no-sync it leaves its writes in the page cache, which an outage finds out.
"""

import base64
import json
import struct
import sys
import zlib

PRIMARY, RESEND_TIMER, RESEND_US = 1, 0, 2_000_000
ENTRY = struct.Struct(">qI")  # a value, and its checksum
SYNCS = "--no-sync" not in sys.argv


def checksum(value):
    return zlib.crc32(struct.pack(">q", value))


class Server:
    """One life of a server. Each method takes an event and yields effects."""

    def start(self, ev):
        self.id, self.backups = ev["id"], range(PRIMARY + 1, ev["servers"] + 1)
        self.log = []
        data = base64.b64decode(ev["files"].get("log", ""))
        for value, check in ENTRY.iter_unpack(data[: len(data) - len(data) % ENTRY.size]):
            if check != checksum(value):
                break  # A power loss tore it, so nobody was told of it.
            self.log.append(value)
        yield {"do": "truncate", "file": "log", "size": len(self.log) * ENTRY.size}
        yield from self.sync()  # A kill leaves writes in the page cache.

        # The rest is the primary's.
        self.held = {}  # the length of each backup's log
        self.committed = 0
        self.waiting = []  # the calls of the last records of the log
        if self.id == PRIMARY:
            yield from self.timer(ev)

    def timer(self, _):
        for backup in self.behind():
            start = self.held.get(backup, len(self.log))
            yield {"do": "send", "to": backup, "message": {"start": start, "values": self.log[start:]}}
        if self.behind():
            yield {"do": "set-timer", "timer": RESEND_TIMER, "after_us": RESEND_US}

    def message(self, ev):
        start, values = ev["message"]["start"], ev["message"]["values"]
        if start <= len(self.log):
            yield from self.store(values[len(self.log) - start :])
        if self.id != PRIMARY:
            # The answer has whatever the primary may have lost.
            start = min(start + len(values), len(self.log))
            yield {"do": "send", "to": PRIMARY, "message": {"start": start, "values": self.log[start:]}}
            return
        self.held[ev["from"]] = start + len(values)
        if self.serving():
            self.committed = max(self.committed, min(self.held.values()))
        while self.waiting and len(self.log) - len(self.waiting) < self.committed:
            yield {"do": "acknowledge", "offset": len(self.log) - len(self.waiting), "call": self.waiting.pop(0)}

    def append(self, ev):
        if not self.serving():
            yield {"do": "redirect", "call": ev["call"], "to": PRIMARY}
            return
        self.waiting.append(ev["call"])
        yield from self.store([ev["value"]])
        yield from self.timer(ev)

    def read(self, ev):
        if not self.serving():
            yield {"do": "redirect", "call": ev["call"], "to": PRIMARY}
            return
        yield {"do": "return", "call": ev["call"], "records": [[i, self.log[i]] for i in range(ev["offset"], self.committed)]}

    def disconnected(self, _):
        return []  # The timer sends again whatever was lost.

    def serving(self):
        """The primary serves nobody until it has heard from every backup."""
        return self.id == PRIMARY and len(self.held) == len(self.backups)

    def behind(self):
        return [backup for backup in self.backups if self.held.get(backup) != len(self.log)]

    def store(self, values):
        if values:
            data = b"".join(ENTRY.pack(value, checksum(value)) for value in values)
            yield {"do": "write", "file": "log", "offset": len(self.log) * ENTRY.size, "data": base64.b64encode(data).decode()}
            self.log += values
            yield from self.sync()

    def sync(self):
        if SYNCS:
            yield {"do": "sync", "file": "log"}


def main():
    server = None
    for line in sys.stdin:
        ev = json.loads(line)
        if ev["event"] == "hello":
            answer = {"protocol": 1, "name": "python log", "hazards": {"crash_points": True, "torn_writes": True}}
        else:
            if ev["event"] == "start":
                server = Server()  # The process is used again, and must forget all that it knew.
            answer = list(getattr(server, ev["event"])(ev))
        sys.stdout.write(json.dumps(answer) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
