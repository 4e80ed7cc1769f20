"""Runs pyghmi's fakebmc on a free loopback port, and prints its address."""

from pyghmi.cmd.fakebmc import FakeBmc
from pyghmi.ipmi.bmc import Bmc


class LoopbackBmc(FakeBmc):
    def __init__(self) -> None:
        # FakeBmc's own constructor listens on every interface.
        Bmc.__init__(self, {"admin": "password"}, port=0, address="127.0.0.1")
        self.powerstate: str = "off"


bmc: LoopbackBmc = LoopbackBmc()
bmc.port = bmc.serversocket.getsockname()[1]
print("%s:%d" % bmc.serversocket.getsockname()[:2], flush=True)
bmc.listen()
