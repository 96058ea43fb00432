"""The editor's socket, without a page."""

import itertools
import json
from contextlib import contextmanager

from websockets.sync.client import connect


class Client:
    def __init__(self, connection):
        self.connection, self.numbers, self.told = connection, itertools.count(1), {}

    def send(self, request, /, **arguments):
        self.connection.send(json.dumps([number := next(self.numbers), request, arguments]))
        return number

    def until(self, topic, is_wanted=lambda message: True):
        while True:
            content = self.connection.recv(120)
            heard, message = json.loads(content[4 : 4 + int.from_bytes(content[:4], "little")])
            self.told[heard] = message
            if heard == topic and is_wanted(message):
                return message

    def ask(self, request, /, **arguments):
        return self.until(f"answer {self.send(request, **arguments)}")

    def settle(self):
        number = self.send("probe", x=0, y=0)
        self.until("activity", lambda now: now["isIdle"] and now["request"] == number)


@contextmanager
def talking(address, **options):
    address = f"{address.replace('http', 'ws')}socket"
    with connect(address, proxy=None, max_size=None, max_queue=None, **options) as connection:
        yield Client(connection)
