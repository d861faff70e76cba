"""A webhook receiver with faults of its own, which must still hear of every result."""

import threading
import time
from collections import Counter
from itertools import count

from google.protobuf.json_format import ParseDict

from cardhall.v1.game_pb2 import Outcome
from cardhall_engine.table import Table
from tests.harness.receiver import HANG, Receiver

FIGURES = ("results delivered", "webhooks refused", "receiver hangs", "receiver restarts")
_OUTAGE = 1.5
_PATIENCE = 120


class FaultyReceiver(Receiver):
    """Refuses one attempt in five. In every hundred, it hangs once and restarts once."""

    def __init__(self):
        super().__init__()
        self.flags += "--webhook-types", "game.finished"
        self.counts = Counter()
        self._numbers = count(1)
        self._outage = None
        self.answer = self._misbehave

    def __exit__(self, *_):
        self._calm_down()
        super().__exit__()

    def check(self, histories, report):
        """Call it while the workers still run, with the stored games read."""
        self._calm_down()
        ends = time.monotonic() + _PATIENCE
        for history in histories:
            outcome = Table.decode(history.state).outcome if history.state else None
            while outcome and not self.taken(history.game_id) and time.monotonic() < ends:
                time.sleep(0.05)
            bodies = self.taken(history.game_id)
            told = [ParseDict(body["data"]["outcome"], Outcome()) for body in bodies]
            if outcome and not told:
                report.note(history, [("undelivered", "no webhook told of its result")])
            if any(each != outcome for each in told):
                report.note(history, [("disagreement", "a webhook told of another result")])
            self.counts["results delivered"] += bool(told)
        report.counts += self.counts

    def _misbehave(self, _):
        number = next(self._numbers)
        if number % 100 == 3:
            self.counts["receiver hangs"] += 1
            return HANG  # Until the restart.
        if number % 100 == 11 and not (self._outage and self._outage.is_alive()):
            self.counts["receiver restarts"] += 1
            self._outage = threading.Thread(target=self._restart)
            self._outage.start()
        if number % 5 == 0:
            self.counts["webhooks refused"] += 1
            return 500
        return 204

    def _restart(self):
        self.stop()
        time.sleep(_OUTAGE)
        self.start()

    def _calm_down(self):
        self.heal()
        if self._outage:
            self._outage.join()
